def model(dbt, session):
    return dbt.ref("revenue").project("customer_id, revenue * 2 as score")
