import re
from pathlib import Path

import pytest

from tests.support.observations import inputs

MANUAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()


@pytest.fixture
def package(write, tmp_path, monkeypatch):
    """The manual's example, laid out as an installer leaves it."""
    write("site/lineal_copies.py", re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1])
    write(
        "site/lineal_copies-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: lineal-copies\nVersion: 1\n"
    )
    entries = "[lineal.sources]\ncopies = lineal_copies:observe\nbroken = no_such_module:observe\n"
    write("site/lineal_copies-1.dist-info/entry_points.txt", entries)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))


def test_a_package_adds_a_source(package, lineal, store, write):
    good = write("good.csv", "source,target\ns3://in/a.csv,s3://out/a.csv\n")
    lineal("ingest", "copies", good)
    assert inputs(store)["s3://out/a.csv"] == ["s3://in/a.csv"]

    good.write_text("source,target\n")
    failed = lineal("ingest", "copies", good, write("bad.csv", "a,b\n1,2\n"), status=2)
    assert "The source copies (lineal_copies:observe) failed with KeyError" in failed.stderr
    assert inputs(store)["s3://out/a.csv"] == ["s3://in/a.csv"]
