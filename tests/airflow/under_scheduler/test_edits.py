def test_an_edit_retires_what_the_old_code_did(ran, airflow, data):
    lineage = ran("edited")
    tables = ("main.from_constant", "main.from_include", "main.by_task")

    def written():
        datasets = lineage.datasets().items()
        return {name for name, dataset in datasets if name.startswith(tables) and dataset.inputs}

    assert written() == {f"{table}_v1" for table in tables}
    for path in (data / "dags" / "edited.py", data / "dags" / "sql" / "included.sql"):
        path.write_text("\n" + path.read_text().replace("_v1", "_v2"))
    airflow.parse()
    airflow.run("edited")

    assert written() == {f"{table}_v2" for table in tables}
    before, after = lineage.tries("edited.untouched")
    assert (before.dag_version, after.dag_version) == ("1", "2")
    assert before.code_id == after.code_id
