-- The day's totals, for {{ ds }}
create table totals as
select customer, sum({{ params.measure }}) as total
from orders
where day <= '{{ macros.ds_add(ds, 1) }}' and id > {{ ti.xcom_pull(task_ids='python') }}
group by customer
