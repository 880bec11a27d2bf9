"""Assembles the observation of a LookML project."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from lineal.files import blaming, read_text
from lineal.model.observation import ColumnNote, DatasetRef, Description, Observation, Scope
from lineal.sources.bi.assets import Asset, Value, asset_ref, observation_of
from lineal.sources.bi.connections import Connection, Connections
from lineal.sources.bi.field_sql import masked, query_asset, query_ref, tables_in
from lineal.sources.bi.files import Json, parse_yaml
from lineal.sources.bi.templates import UNKNOWN
from lineal.sources.lookml.dashboards import fill_dashboard
from lineal.sources.lookml.explores import Explore
from lineal.sources.lookml.project import Model, Project
from lineal.sources.lookml.syntax import with_constants
from lineal.sources.lookml.views import Views, views_of

Names = dict[tuple[str, str], str]
"""The name of a view's or an explore's asset, by the names of its model and itself."""


def observe(folder: Path, name: str | None, connections: Connections) -> Observation:
    with blaming(str(folder), "a LookML project"):
        project = Project(folder)
        project.name = name or project.name
        assets = list(_Reader(project, connections).assets())
    if project.left_out:
        connections.note(f"Left out, as no model includes them: {', '.join(sorted(project.left_out)[:5])}")
    return observation_of("lookml", Scope(f"lookml:{project.name}", project.name), assets)


class _Reader:
    def __init__(self, project: Project, connections: Connections) -> None:
        self._project = project
        self._connections = connections
        self._assets: dict[DatasetRef, Asset] = {}
        self._explores: dict[tuple[str | None, str], Asset] = {}
        models = project.models
        self._view_names = _names([(m, name, view) for m in models for name, view in m.views.items()])
        self._explore_names = _names(
            [
                (m, name, [explore, [self._view_names.get((m.name, v)) for v in views_of(explore).values()]])
                for m in models
                for name, explore in m.explores.items()
            ]
        )

    def assets(self) -> Iterator[Asset]:
        for model in self._project.models:
            if model.views:
                self._add_model(model, self._connections.named(model.connection))
        yield from self._assets.values()
        yield from self._dashboards()

    def _add_model(self, model: Model, connection: Connection) -> None:
        derived = {
            name: query_ref(self._project.name, self._view_names[model.name, name], connection)
            for name, view in model.views.items()
            if "derived_table" in view
        }
        views = Views(model, connection, derived)
        view_assets = {name: self._view(model, name, views, connection) for name in model.views}
        explores = {name: Explore(block, model, view_assets) for name, block in model.explores.items()}
        for name, ref in derived.items():
            if ref not in self._assets:
                self._assets[ref] = _derived_table(ref, model.views[name], views, explores, connection)
                self._assets[ref].path = model.views[name]["path"]
        for name, explore in explores.items():
            asset, is_new = self._asset(
                "explore", self._explore_names[model.name, name], model.explores[name]
            )
            self._explores[model.name, name] = self._explores[None, name] = asset
            if is_new:
                explore.fill(asset)

    def _asset(self, kind: str, name: str, block: Json) -> tuple[Asset, bool]:
        """The asset, and whether it is new: models share what they define alike."""
        ref = asset_ref(self._project.name, kind, name)
        description = Description(f"lookml_{kind}", block.get("description"), tags=block.get("tags", []))
        asset = Asset(ref, description, block["path"])
        return self._assets.setdefault(ref, asset), self._assets[ref] is asset

    def _view(self, model: Model, view: str, views: Views, connection: Connection) -> Asset:
        asset, is_new = self._asset("view", self._view_names[model.name, view], model.views[view])
        for name, field in views.fields[view].items() if is_new else ():
            asset.fields[name] = views.value(view, name)
            if field.sql:
                asset.expressions[name] = masked(", ".join(field.sql), connection)
            if field.block.keys() & {"description", "tags"}:
                note = ColumnNote(name, field.block.get("description"), field.block.get("tags", []))
                asset.description.columns.append(note)
        if is_new and any(value.gap or value.counts_rows for value in asset.fields.values()):
            asset.inputs = views.tables(view)
        for table in {source.dataset for value in asset.fields.values() for source in value.sources}:
            self._connections.check_name(connection, table)
        return asset

    def _dashboards(self) -> Iterator[Asset]:
        found: list[tuple[str, Json]] = []
        for name, path in self._project.dashboards.items():
            with blaming(str(path), "a LookML dashboard"):
                content = parse_yaml(with_constants(read_text(path), self._project.constants), str(path))
                found += [
                    (name, each | {"title": each.get("title") or each["dashboard"]}) for each in content or ()
                ]
        titles = Counter(dashboard["title"] for _, dashboard in found)
        for name, dashboard in found:
            with blaming(str(self._project.dashboards[name]), "a LookML dashboard"):
                title = dashboard["title"]
                title += f" ({dashboard['dashboard']})" if titles[title] > 1 else ""
                description = Description("dashboard", dashboard.get("description"))
                asset = Asset(asset_ref(self._project.name, "dashboard", title), description, name)
                fill_dashboard(asset, dashboard, self._find_explore)
            yield asset

    def _find_explore(self, model: str | None, name: str) -> Asset | None:
        # An installed block's model goes by another name than its file's.
        is_here = any(each.name == model for each in self._project.models)
        return self._explores.get((model if is_here else None, name))


def _derived_table(
    ref: DatasetRef, block: Json, views: Views, explores: dict[str, Explore], connection: Connection
) -> Asset:
    view, table = block["name"], block["derived_table"]
    if "sql" in table:
        # Looker puts the derived tables that this one reads before it, so its own may go on from a comma.
        return query_asset(ref, re.sub(r"^,", "with ", views.spelled_out(view, table["sql"])), connection)
    asset = Asset(ref, Description("derived_table"))
    for name, query in table.get("explore_source", {}).items():
        if name in explores:
            explores[name].fill_query(asset, query, connection)
        else:
            asset.rows = Value(gap=f"no explore {name}")
    if (
        steps := [table["sql_create"]]
        if "sql_create" in table
        else table.get("create_process", {}).get("sql_step")
    ):
        script = views.spelled_out(view, ";\n".join(steps)).replace("${SQL_TABLE_NAME}", UNKNOWN)
        asset.inputs = tables_in(script, connection)
        asset.rows = Value(gap="made by statements of its own")
    return asset


def _names(definitions: Sequence[tuple[Model, str, object]]) -> Names:
    """A name that models define differently is told apart by the first model with that definition."""
    forms: dict[str, list[tuple[object, str]]] = {}
    for model, name, definition in definitions:
        forms.setdefault(name, []).append(((model.connection, definition), model.name))
    names = {}
    for name, uses in forms.items():
        is_unique = all(form == uses[0][0] for form, _ in uses)
        for form, model_name in uses:
            first = next(other for each, other in uses if each == form)
            names[model_name, name] = name if is_unique else f"{first}:{name}"
    return names
