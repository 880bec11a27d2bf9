from lineal.model.observation import Column, ColumnMapping, ColumnNote, DatasetRef, Description
from lineal.sources.openlineage_datasets import read_datasets

NAMESPACE = "postgres://db:5432"
ORDERS, TOTALS = (DatasetRef(NAMESPACE, ("shop", "public", name)) for name in ("orders", "totals"))


def dataset(name, **facets):
    return {"namespace": NAMESPACE, "name": f"shop.public.{name}", "facets": facets}


def source(column, *transformations):
    kinds = [dict(zip(("type", "subtype"), each.split(), strict=True)) for each in transformations]
    return {"namespace": NAMESPACE, "name": "shop.public.orders", "field": column, "transformations": kinds}


def test_column_lineage():
    lineage = {
        "fields": {
            "total": {"inputFields": [source("amount", "DIRECT AGGREGATION", "INDIRECT CONDITIONAL")]},
            "id": {"inputFields": [source("id")], "transformationType": "IDENTITY"},
        },
        "dataset": [source("state", "INDIRECT FILTER")],
    }
    facts = read_datasets([dataset("orders")], [dataset("totals", columnLineage=lineage)])
    assert (facts.inputs, facts.outputs, facts.reports) == ([ORDERS], [TOTALS], [])
    assert facts.mappings == [
        ColumnMapping(ORDERS, "amount", TOTALS, "total", "direct", "aggregation"),
        ColumnMapping(ORDERS, "amount", TOTALS, "total", "indirect", "conditional"),
        ColumnMapping(ORDERS, "id", TOTALS, "id", "direct", "identity"),
        ColumnMapping(ORDERS, "state", TOTALS, None, "indirect", "filter"),
    ]


def test_schema_rows_and_description():
    totals = dataset(
        "totals",
        schema={"fields": [{"name": "email", "type": "text", "description": "Contact"}, {"name": "total"}]},
        documentation={"description": "By customer"},
        ownership={"owners": [{"name": "team:sales"}]},
        tags={"tags": [{"key": "tier", "value": "gold"}, {"key": "pii", "value": "true", "field": "email"}]},
    )
    (report,) = read_datasets(
        [], [{**totals, "outputFacets": {"outputStatistics": {"rowCount": 0}}}], "r"
    ).reports
    assert (report.ref, report.run, report.rows_written) == (TOTALS, "r", 0)
    assert report.columns == [Column("email", "text"), Column("total")]
    assert report.description == Description(
        text="By customer",
        owners=["team:sales"],
        tags=["tier:gold"],
        columns=[ColumnNote("email", "Contact", ["pii"])],
    )


def test_path_with_a_table_symlink_is_that_table_in_column_lineage_too():
    path = {"namespace": "s3://lake", "name": "warehouse/orders"}
    links = {"identifiers": [{"namespace": NAMESPACE, "name": "shop.public.orders", "type": "TABLE"}]}
    lineage = {"fields": {"id": {"inputFields": [{**path, "field": "id"}]}}}
    facts = read_datasets(
        [{**path, "facets": {"symlinks": links}}], [dataset("totals", columnLineage=lineage)]
    )
    assert facts.inputs == [facts.mappings[0].source] == [ORDERS]


def test_deleted_and_null_facets_say_nothing():
    deleted = dataset("totals", schema={"_deleted": True, "fields": [{"name": "id"}]}, columnLineage=None)
    facts = read_datasets([{**dataset("orders"), "facets": None}], [deleted])
    assert (facts.reports, facts.mappings) == ([], [])
