"""Saves a home in the current format, for later releases to open.

Run `python -m tests.operations.stored_format.make` when a release brings a new format.
"""

import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from lineal.emit import deliver
from lineal.ingest.inbox import claim_inbox, leave_events
from lineal.settings import Settings
from lineal.sources.openlineage.events import check_event
from lineal.store.database import Store
from lineal.store.tables import REVISION
from tests.operations.pipeline import history
from tests.support.observations import WAREHOUSE, store_all

SOURCE = {"namespace": WAREHOUSE, "name": "shop.public.t"}
COLUMNS = {"fields": {"x": {"inputFields": [{**SOURCE, "field": "x"}]}}}
EVENT = {
    "eventType": "COMPLETE",
    "eventTime": "2026-01-01T00:00:00Z",
    "producer": "https://example.com/spark",
    "run": {"runId": "0192d0a0-0000-7000-8000-000000000001"},
    "job": {"namespace": "spark", "name": "report"},
    "inputs": [SOURCE],
    "outputs": [{"namespace": WAREHOUSE, "name": "shop.public.report", "facets": {"columnLineage": COLUMNS}}],
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Store(Settings(Path(folder))) as store:
            claim_inbox(store)
            store_all(store, *history()[:4])
            for observation in history()[4:]:
                deliver(observation, store.settings)
            leave_events(store, [check_event(EVENT)], None)
        with tarfile.open(Path(__file__).with_name(f"{REVISION}.tar.xz"), "w:xz") as archive:
            for path in Path(folder).iterdir():
                archive.add(path, path.name)
