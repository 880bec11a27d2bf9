"""What a scan of a warehouse needs to know from the store."""

from collections.abc import Callable

from sqlalchemy import select

from lineal.analysis.lens import Lens
from lineal.analysis.privacy import tagged_columns
from lineal.ingest.ids import scope_id_of
from lineal.ingest.names import dataset_of
from lineal.model.observation import DatasetRef
from lineal.model.onlookers import WAREHOUSE
from lineal.store.ids import column_id
from lineal.store.tables import scopes


def scanned_schemas(lens: Lens, key_of: Callable[[str], str]) -> set[str]:
    """The schemas that were scanned before, of the database whose scopes have these keys."""
    found = set()
    for scope_id, name in lens.connection.execute(
        select(scopes.c.id, scopes.c.name).where(scopes.c.source == WAREHOUSE)
    ):
        # The name is `database.schema`, and either may hold a dot.
        endings = [name.split(".", dots)[-1] for dots in range(name.count(".") + 1)]
        found |= {each for each in endings if scope_id_of(key_of(each), lens.environment) == scope_id}
    return found


def untagged(lens: Lens) -> Callable[[DatasetRef, str], bool]:
    """Tells the columns that personal data does not reach, even through a gap in lineage."""
    tagged = tagged_columns(lens)

    def is_untagged(ref: DatasetRef, column: str) -> bool:
        dataset = dataset_of(ref)
        return column_id(dataset.id, dataset.column_name(column)) not in tagged

    return is_untagged
