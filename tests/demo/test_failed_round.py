"""A round that cannot succeed ends with the place to look."""

from pathlib import Path

import pytest

from airflow_plugin.demo.errors import DemoError
from airflow_plugin.demo.launcher import Demo


def test_a_failed_dag_names_its_logs(tmp_path):
    with Demo(tmp_path / "the shop's home") as demo:
        demo.start()
        demo.shop.application.unlink()
        with pytest.raises(DemoError, match="The DAG shop_load failed") as raised:
            demo.run_round()
    logs = Path(str(raised.value).rpartition(" logs in ")[2])
    assert "no such table: orders" in (logs / "task_id=load_orders" / "attempt=1.log").read_text()
