-- The application's next release: coupons, fractional discounts and a clearer name for the country.

alter table customers rename column country to country_code;

-- SQLite changes a column's type by rebuilding the table.
create table new_orders (
    id integer primary key,
    customer_id integer not null references customers (id),
    status text not null,
    total_cents integer not null,
    discount_percent real not null,
    ordered_at timestamp not null,
    updated_at timestamp not null,
    coupon_code text
);
insert into new_orders select *, null from orders;
drop table orders;
alter table new_orders rename to orders;

insert into orders (customer_id, status, total_cents, discount_percent, ordered_at, updated_at, coupon_code)
select id, 'paid', 2400 + id * 310, 12.5, datetime('now'), datetime('now'), 'WELCOME'
from customers
where id % 6 = 1;
