"""What a side of `lineal schema compare` means. A database is read here, never by the API server."""

from lineal.model.schemas import SchemaSide, TableKind, TableSchema
from lineal.sources.warehouse.database import database_named
from lineal.sources.warehouse.inventory import Table, read_inventory


def side_named(text: str) -> SchemaSide:
    if "://" in text or text.startswith("connection:"):
        inventory = read_inventory(database_named(text.removeprefix("connection:")))
        return SchemaSide(
            tables=[*map(_schema_of, inventory.tables)],
            instance=inventory.instance,
            database=inventory.database,
        )
    environment, at, time = text.partition("@")
    if not at and (text[:1].isdigit() or text.lower() == "now"):
        environment, time = "", text
    return SchemaSide(environment=environment or None, as_of=time if time and time.lower() != "now" else None)


def _schema_of(table: Table) -> TableSchema:
    described = table.description
    kind: TableKind = (
        "view" if described.type == "view" else "materialized view" if table.definition else "table"
    )
    return TableSchema(
        instance=table.ref.instance,
        parts=table.ref.parts,
        kind=kind,
        columns={column.name: column.type for column in table.columns or ()},
        primary_key=described.primary_key,
        refers_to=[key.target.parts for key in described.foreign_keys],
        definition=table.definition,
    )
