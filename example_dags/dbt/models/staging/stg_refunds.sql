select
    id as refund_id,
    order_id,
    {{ from_cents('amount_cents') }} as amount,
    refunded_at
from {{ source('app', 'refunds') }}
