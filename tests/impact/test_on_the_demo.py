"""The impact of a change in the application, on the lineage that the demo captured."""


def test_renaming_a_column_reaches_every_table_task_and_dashboard(demo):
    question = {"name": "orders.total_cents", "change": "rename"}
    impact = demo.airflow.client.get("/lineal/api/v1/impact", params=question).json()
    found = {each["name"].rpartition("/")[2]: each for each in impact["affected"]}
    assert {name: (each["effect"], each["hops"]) for name, each in found.items()}.items() >= {
        "shop_load.load_orders": ("breaks", 1),
        "warehouse.raw.app_orders": ("breaks", 1),
        "shop_transform.dbt_build": ("blocked", 2),
        "warehouse.staging.stg_orders": ("blocked", 2),
        "warehouse.marts.fct_orders": ("blocked", 3),
        "warehouse.marts.daily_sales": ("blocked", 4),
        "warehouse.marts.dim_customers": ("blocked", 4),
        "shop_export.export_regional_sales": ("blocked", 5),
        "regional_sales.csv": ("blocked", 5),
        "Customer retention": ("blocked", 5),
        "Weekly sales": ("blocked", 5),
    }.items()
    assert not [name for name in found if "refunds" in name or name.endswith("stg_customers")]
    assert [owner.partition("@")[0] for owner in found["Weekly sales"]["owners"]] == ["finance"]
    assert impact["unknown"] == []
