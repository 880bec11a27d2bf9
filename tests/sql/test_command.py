import pytest


def test_json_has_full_names_from_a_windows_file(lineal, tmp_path):
    file, schema = tmp_path / "load.sql", tmp_path / "schema.json"
    file.write_bytes(b'\xef\xbb\xbfcreate view v as\r\nselect * from orders where "Total" > 0;\r\n')
    schema.write_text('{"shop.raw.orders": {"id": "int", "Total": "numeric"}}')
    (entry,) = lineal("sql", file, "--dialect", "postgres", "--schema", schema, "--json")
    assert (entry["target"], entry["inputs"]) == ("v", ["shop.raw.orders"])
    assert entry["columns"]["id"]["direct"] == ["shop.raw.orders.id"]
    assert entry["indirect"] == entry["references"] == ["shop.raw.orders.Total"]


def test_people_see_sources_and_gaps(lineal, tmp_path):
    (tmp_path / "q.sql").write_text('select *, a as "[bold]" from t')
    shown = lineal("sql", tmp_path / "q.sql", "--dialect", "duckdb").stdout
    assert all(part in shown for part in ("[bold]", "t.a", "no schema for t"))


@pytest.mark.parametrize(("dialect", "message"), [("postgre", "postgres"), ("duckdb", "cannot be read")])
def test_bad_input_is_explained(lineal, tmp_path, dialect, message):
    assert message in lineal("sql", tmp_path / "missing.sql", "--dialect", dialect, status=2).stderr
