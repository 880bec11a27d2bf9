delete from totals where day = '{{ run_id }}';
insert into totals select '{{ run_id }}', customer, sum(amount) from orders group by customer
