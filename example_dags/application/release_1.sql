-- The shop application's SQLite database, with four weeks of made-up trade.

create table customers (
    id integer primary key,
    email text not null unique,
    full_name text not null,
    country text not null,
    signed_up_at timestamp not null
);

create table orders (
    id integer primary key,
    customer_id integer not null references customers (id),
    status text not null,
    total_cents integer not null,
    discount_percent integer not null,
    ordered_at timestamp not null,
    updated_at timestamp not null
);

create table refunds (
    id integer primary key,
    order_id integer not null references orders (id),
    amount_cents integer not null,
    refunded_at timestamp not null
);

with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 24)
insert into customers
select
    n,
    'customer' || n || '@example.com',
    'Customer ' || n,
    substr('DEFRGBUSCAJP', n % 6 * 2 + 1, 2),
    datetime('now', (-30 - 3 * n) || ' days')
from numbers;

with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 84)
insert into orders
select
    n,
    n * n % 23 + 1,
    case when n % 11 = 0 then 'cancelled' when n > 78 then 'paid' else 'shipped' end,
    1500 + n * 3767 % 18000,
    n % 4 * 5,
    datetime('now', (8 * n - 700) || ' hours'),
    datetime('now', (8 * n - 699) || ' hours')
from numbers;

insert into refunds (order_id, amount_cents, refunded_at)
select id, total_cents / 2, updated_at from orders where id % 9 = 0 and status = 'shipped';
