"""Requests for every route in the OpenAPI document, made from the names of its parameters."""

from itertools import product
from typing import NamedTuple

from sqlalchemy import select

from lineal.store.ids import public_id
from lineal.store.tables import columns, datasets
from tests.access.company import YESTERDAY

_HIDDEN = ["secret_stage", "secret2_stage.email", "secrt2_stage", "secret2_stage.secrt_pay"]
_NAMES = ["mart", "mart.email", "raw", "raw.x", "email", *_HIDDEN]
_DAGS = ["open", "secret", "secret2", "secrt2"]
_VALUES = {
    "name": _NAMES,
    "dataset": _NAMES,
    "q": ["e", "sec", "email", "stage"],
    "dag": _DAGS,
    "dag_id": _DAGS,
    "key": ["pull-1", "secret-pull", "secrt-pull", "secret2-pull", "secrt2-pull"],
    "owner": ["finance", "secrt_owner", "secrt_team"],
    "column": ["email"],
    "tags": ["pii"],
    "env": ["other"],
    "as_of": [YESTERDAY],
}
_SUBJECTS = {"name", "dataset", "q", "dag", "key", "owner", "column", "id"}
"""Parameters that say what is asked about. The others say how."""
_MIGRATIONS = (
    "raw drop column x",
    "mart drop column email",
    "secret_stage drop email",
    "secrt2_stage drop a",
)


class Asked(NamedTuple):
    method: str
    path: str
    query: dict
    body: object = None

    def send(self, client, **options):
        return client.request(self.method, self.path, params=self.query, json=self.body, **options)


def ids_by_name(store):
    """Of every dataset and column."""
    own = select(datasets.c.label + "." + columns.c.name, columns.c.id)
    own = own.join(datasets, datasets.c.id == columns.c.dataset_id)
    with store.read() as connection:
        rows = connection.execute(own.union(select(datasets.c.label, datasets.c.id)))
        return {name: public_id(key) for name, key in rows}


def operations(document):
    return [
        (method.upper(), path, operation)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]


def all_requests(document, ids):
    chosen = [ids[name] for name in ("mart", "raw", "secret_stage", "secret_stage.email")]
    values = _VALUES | {"id": chosen, "dataset_id": chosen}
    for method, path, operation in operations(document):
        bodies = _bodies(ids)[path.removeprefix("/api/v1")] if "requestBody" in operation else [None]
        for given, body in product(_parameters(operation.get("parameters", []), values), bodies):
            query = {name: value for name, value in given.items() if f"{{{name}}}" not in path}
            yield Asked(method, path.format(**given), query, body)


def _parameters(parameters, values):
    """Each subject plainly, and the first two with each option."""
    choices = {each["name"]: values.get(each["name"]) or _choices(each["schema"]) for each in parameters}
    needed = [each["name"] for each in parameters if each["required"]]
    bases = [dict(zip(needed, each, strict=True)) for each in product(*(choices[name] for name in needed))]
    optional = [{name: value} for name in choices if name not in needed for value in choices[name]]
    subjects = [*bases, *(bases[0] | each for each in optional if _SUBJECTS.issuperset(each))]
    options = [each for each in optional if _SUBJECTS.isdisjoint(each)]
    return [*subjects, *(subject | option for subject, option in product(subjects[:2], options))]


def _choices(schema):
    return [True] if schema.get("type") == "boolean" else schema.get("enum", [])


def _bodies(ids):
    """A new route that takes a body has to be given one here."""
    return {
        "/changes": [{"key": "new", "diff": {"changes": [], "affected": [], "unknown": [], "owners": []}}],
        "/change/acknowledge": [{"revision": 99}],
        "/check": [{"columns": [{"name": "other", "type": "int"}]}],
        "/diff": [
            {},
            *({"migration": {"sql": f"alter table {each}", "dialect": "postgres"}} for each in _MIGRATIONS),
        ],
        "/privacy/holdings": [{"dataset_ids": [*ids.values()]}],
        "/schema/compare": [
            {"before": before, "after": {}}
            for before in ({"as_of": YESTERDAY}, {"tables": []}, {"environment": "other"})
        ],
    }
