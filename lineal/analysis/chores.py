"""The chores that every server does."""

from lineal.analysis.coverage import coverage
from lineal.analysis.lens import Lens
from lineal.ingest.background import Chore
from lineal.ingest.retention import DAY, prune
from lineal.store.database import Store


def _record_coverage(store: Store) -> None:
    with store.write() as connection:
        coverage(Lens(connection, store.settings.environment), record=True)


CHORES = [Chore("record coverage", DAY, _record_coverage), Chore("prune old runs", DAY, prune)]
