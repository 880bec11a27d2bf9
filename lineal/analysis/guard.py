"""Compares a table's schema with its declaration, its contract and what its consumers read."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlalchemy import select

from lineal.analysis.declarations import declared
from lineal.analysis.facts import DatasetFacts, describe
from lineal.analysis.impact import ProposedChange, assess
from lineal.analysis.lens import Lens
from lineal.analysis.patterns import AnnotationIndex
from lineal.analysis.readers import Readers
from lineal.analysis.runs import last_runs
from lineal.analysis.walk import Place
from lineal.errors import InputError
from lineal.model import identity
from lineal.model.guard import Basis, Difference, Expectation, ExpectedColumn, LiveSchema, SchemaCheck
from lineal.model.impact import ChangeKind
from lineal.sql.names import normalise_column
from lineal.sql.types import canonical_type
from lineal.store.ids import column_id, public_id
from lineal.store.schema_history import load_histories
from lineal.store.tables import runs, spans

Schema = dict[str, str | None]
_LADDERS = (
    ("tinyint", "smallint", "int", "bigint", "hugeint", "decimal", "double"),
    ("real", "double"),
    ("char", "varchar", "text", "varchar"),
)
"""What reads a type can read any later one."""


class Guard:
    def __init__(self, lens: Lens, dataset_id: int) -> None:
        self._lens = lens
        self._fact: DatasetFacts = describe(lens, [dataset_id])[dataset_id]
        history = load_histories(lens.connection, [dataset_id], lens.environment)[dataset_id]
        self._columns_at = cache(history.columns_at)
        self._dialect = identity.dialect_of(self._fact.instance) or ""
        self._readers = Readers(lens)
        self._ran_at = self._when_consumers_ran()
        self._before = self._schema_known_to(self._ran_at)

    def expectation(self) -> Expectation:
        fact = self._fact
        return Expectation(
            dataset=fact.name, id=public_id(fact.id), instance=fact.instance, columns=self._expected({})
        )

    def check(self, live: LiveSchema | None) -> SchemaCheck:
        """Check a schema that was just read, or else the latest stored one."""
        found = self._spelled_as_stored(live) if live else self._columns_at(self._lens.as_of)
        if found is None:
            raise InputError(f"No schema of {self._fact.name} is stored. Give its database's URL with --url.")
        expected = self._expected(found)
        differences = self._differences({column.name: column for column in expected}, found)
        self._add_consumers(differences)
        return SchemaCheck(
            dataset=self._fact.name,
            id=public_id(self._fact.id),
            passed=not any(each.breaking for each in differences),
            live=live is not None,
            expected=expected,
            differences=sorted(differences, key=lambda each: not each.breaking),
        )

    def _consumers(self, claim_ids: Iterable[int]) -> set[int]:
        return {self._readers.claims[claim_id].job_id for claim_id in claim_ids} - self._fact.writers

    def _when_consumers_ran(self) -> dict[int, float]:
        """Each one's last success, or else when its code was read. A test that passes settles nothing."""
        self._readers.load([self._fact.id], ())
        job_ids = self._consumers(
            claim_id
            for claim_id in self._readers.of_dataset[self._fact.id]
            if not self._readers.claims[claim_id].is_test
        )
        query = (
            select(spans.c.job_id, spans.c.valid_from).where(self._lens.holds).order_by(spans.c.valid_from)
        )
        successes = last_runs(self._lens, job_ids, runs.c.state == "success", runs.c.executed)
        read_at = dict(self._lens.fetch(query, spans.c.job_id, job_ids))
        return read_at | {job_id: run.ended_at or run.at for job_id, run in successes.items()}

    def _schema_known_to(self, job_ids: Iterable[int]) -> Schema:
        """What the latest of these ran on. The latest schema would not do: the load has just stored it."""
        moments = (self._ran_at[job_id] for job_id in job_ids if job_id in self._ran_at)
        return self._columns_at(max(moments, default=self._lens.as_of)) or {}

    def _expected(self, found: Schema) -> list[ExpectedColumn]:
        """For each column a declaration beats the contract, and that beats the consumers."""
        expected = {
            name: ExpectedColumn(name=name, type=self._schema_known_to(readers).get(name), basis="consumers")
            for key, name in self._readers.columns_of(self._fact.id).items()
            if (readers := self._consumers(self._readers.of_column[key]))
        }
        # People do not write names in the database's letter case.
        spellings = {name.lower(): name for name in (*self._before, *found, *expected)}
        for basis, stated in self._stated_schemas():
            for written, type_ in stated.items():
                name = written if written in found else spellings.get(written.lower(), written)
                if type_ or name not in expected or expected[name].basis == "consumers":
                    expected[name] = ExpectedColumn(name=name, type=type_, basis=basis)
        return list(expected.values())

    def _stated_schemas(self) -> list[tuple[Basis, Schema]]:
        """The weakest first."""
        contract = {each["name"]: each.get("type") for each in self._fact.description.get("contract", ())}
        index = AnnotationIndex(each for each in declared(self._lens).annotations if each.expected_columns)
        annotations = index.matching(self._fact.name)
        stated: list[tuple[Basis, Schema]] = [("contract", contract)]
        return stated + [("declaration", each.expected_columns) for each in reversed(annotations)]

    def _spelled_as_stored(self, live: LiveSchema) -> Schema:
        if not self._dialect:
            return {column.name: column.type for column in live.columns}
        return {normalise_column(column.name, self._dialect): column.type for column in live.columns}

    def _differences(self, expected: dict[str, ExpectedColumn], found: Schema) -> list[Difference]:
        known = self._before | {name: column.type for name, column in expected.items()}
        differences = []
        for name in known | found:
            before, now = known.get(name), found.get(name)
            basis = expected[name].basis if name in expected else None
            shared: dict[str, Any] = {"column": name, "expected": before, "found": now, "basis": basis}
            if name not in known:
                differences.append(Difference(**shared, change="added", breaking=False))
            elif name not in found:
                is_promised = basis in ("contract", "declaration")
                differences.append(Difference(**shared, change="removed", breaking=is_promised))
            elif before and now and not self._same_type(before, now):
                breaking = basis is not None and not (basis == "consumers" and self._widens(before, now))
                differences.append(Difference(**shared, change="retyped", breaking=breaking))
        return differences

    def _same_type(self, expected: str, found: str) -> bool:
        """A length or scale counts only where both give one."""
        # dbt lets a contract say `string` on any database.
        spellings = ("string", "text", "varchar") if expected.lower() == "string" else (expected,)
        base, parameters = canonical_type(found, self._dialect)
        return any(
            wanted == base and (not (sizes and parameters) or sizes == parameters)
            for wanted, sizes in (canonical_type(each, self._dialect) for each in spellings)
        )

    def _widens(self, before: str, now: str) -> bool:
        old, new = (canonical_type(each, self._dialect)[0] for each in (before, now))
        return old == new or any(old in ladder and new in ladder[ladder.index(old) :] for ladder in _LADDERS)

    def _add_consumers(self, differences: list[Difference]) -> None:
        """A lost column also fails the check if it fails a consumer. Behind `select *` it may not."""
        dataset_id = self._fact.id
        for difference in differences:
            if difference.change == "removed" or difference.breaking:
                kind: ChangeKind = "drop" if difference.change == "removed" else "retype"
                place = Place(column_id(dataset_id, difference.column), dataset_id)
                change = ProposedChange(place, kind, difference.column)
                difference.consumers = assess(self._lens, [change], skip_jobs=self._fact.writers).affected
                difference.breaking |= any(each.effect == "breaks" for each in difference.consumers)
