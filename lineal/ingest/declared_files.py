"""Stores what a file declares in place of what it declared before, and retires files that are gone."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import Connection, func, select

from lineal.ingest.ids import job_id_of
from lineal.ingest.linking import forget_watches
from lineal.ingest.scopes import StoredScope
from lineal.ingest.spans import SpanKeeper
from lineal.model import identity
from lineal.model.declared import Declarations
from lineal.model.flows import MANUAL, DeclaredFile
from lineal.model.observation import Observation
from lineal.store import bulk
from lineal.store.ids import to_json
from lineal.store.link_tables import declared_files, declared_flows
from lineal.store.tables import declarations, descriptions, scopes, sightings

_FIRST_REVIEW = timedelta(days=7)


class DeclarationWriter:
    def __init__(self, connection: Connection, observation: Observation, scope: StoredScope) -> None:
        self._connection = connection
        self._observation = observation
        self._scope = scope
        self.to_link: set[int] = set()
        """Jobs."""
        self.changed: set[int] = set()
        """Datasets whose descriptions were withdrawn."""
        self.moved_claims: set[int] = set()

    def write(self, declared: Declarations) -> None:
        at = self._observation.at
        row = self._scope.id, at, to_json(replace(declared, file=None, folder=None))
        bulk.upsert(self._connection, declarations, [row], newer="at")
        if not (declared.file or declared.folder):
            return
        here = declared_files.select().join(scopes, scopes.c.id == declared_files.c.id)
        loaded = self._connection.execute(here.where(scopes.c.environment == self._scope.environment)).all()
        earlier = [each for each in loaded if each.at <= at]
        if folder := declared.folder:
            for each in earlier:
                if folder.has_lost(each.key):
                    self._retire(each)
        if declared.file and not any(each.id == self._scope.id and each.at > at for each in loaded):
            items = _items(declared, declared.file)
            moved = [each for each in earlier if self._is_earlier_copy(each, declared.file, items)]
            self._date_reviews(declared.file, [self._scope.id, *(each.id for each in moved)])
            for each in moved:
                self._retire(each)
            self._store(declared.file, items)

    def _is_earlier_copy(self, other: Any, file: DeclaredFile, items: set[str]) -> bool:
        """Outside a repository a path says little, so a namesake with the same items is this file."""
        path, other_path = PurePosixPath(file.path), PurePosixPath(other.path)
        if other.id == self._scope.id or path.name != other_path.name or other.path in file.namesakes:
            return False
        others = set(json.loads(other.items))
        shares_half = 2 * len(items & others) >= min(len(items), len(others)) > 0
        return shares_half and (path.is_absolute() or other_path.is_absolute())

    def _store(self, file: DeclaredFile, items: set[str]) -> None:
        observation, scope_id = self._observation, self._scope.id
        self._withdraw(scope_id)
        row = scope_id, observation.scope.key, file.path, observation.at, to_json(sorted(items))
        bulk.upsert(self._connection, declared_files, [row])
        flows = {job_id_of(scope_id, flow.job): to_json(flow) for flow in file.flows}
        bulk.insert_new(
            self._connection, declared_flows, [(key, scope_id, each) for key, each in flows.items()]
        )
        self.to_link = set(flows)

    def _retire(self, file: Any) -> None:
        connection, at = self._connection, self._observation.at
        self._withdraw(file.id)
        bulk.upsert(connection, declared_files, [(file.id, file.key, file.path, at, "[]")])
        bulk.upsert(connection, declarations, [(file.id, at, "{}")])
        keeper = SpanKeeper(connection)
        keeper.add_listing(self._scope._replace(id=file.id), at, ())
        self.moved_claims |= keeper.save()

    def _withdraw(self, scope_id: int) -> None:
        connection = self._connection
        job_ids = connection.scalars(select(declared_flows.c.id).where(declared_flows.c.scope_id == scope_id))
        forget_watches(connection, job_ids.all())
        bulk.delete(connection, declared_flows.c.scope_id, [scope_id])
        described = select(descriptions.c.dataset_id).where(descriptions.c.scope_id == scope_id)
        self.changed.update(connection.scalars(described))
        connection.execute(
            scopes.update().where(scopes.c.id == scope_id).values(described_at=self._observation.at)
        )

    def _date_reviews(self, file: DeclaredFile, scope_ids: list[int]) -> None:
        """Loading a file again does not put off the first review of its manual steps."""
        keys = {identity.asset(flow.asset): flow.job for flow in file.flows if flow.asset}
        for report in self._observation.datasets:
            described = report.description
            if described and described.type == MANUAL and "review_by" not in described.properties:
                job_ids = [job_id_of(scope_id, keys.get(report.ref, "")) for scope_id in scope_ids]
                first = select(func.min(sightings.c.at)).where(sightings.c.job_id.in_(job_ids))
                declared_at = self._connection.scalar(first) or self._observation.at
                due = datetime.fromtimestamp(declared_at, UTC) + _FIRST_REVIEW
                described.properties["review_by"] = due.date().isoformat()


def _items(declared: Declarations, file: DeclaredFile) -> set[str]:
    """What tells a file from a namesake. Files of different assets may well repeat a team."""
    return {flow.job for flow in file.flows} or {
        *(f"team:{team.name}" for team in declared.teams),
        *(f"term:{term.name}" for term in declared.glossary),
        *map(to_json, declared.annotations),
    }
