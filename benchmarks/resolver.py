"""CPU time of the resolver against tuned, compiled `sqlglot.lineage`, on the models of dbt projects.

    python benchmarks/resolver.py TARGET_DIR... [--compare]

Each folder holds a manifest.json with compiled code, and a catalog.json. Both sides get the catalog's
schemas and parse every model. `--compare` lists the columns on which they disagree.
"""

import argparse
import gc
import json
import logging
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError
from sqlglot.lineage import lineage
from sqlglot.schema import MappingSchema

from lineal.sql.item_forms import forms_of
from lineal.sql.names import normalise_column, normalise_table
from lineal.sql.result import Session, TableName
from lineal.sql.script import resolve_script


class Project(NamedTuple):
    dialect: str
    models: dict[str, str]
    tables: dict[tuple[str, ...], list[str]]


def load(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    catalog = json.loads((folder / "catalog.json").read_text())
    dialect = manifest["metadata"]["adapter_type"]
    tables = {}
    for entry in [*catalog["nodes"].values(), *catalog["sources"].values()]:
        parts = [entry["metadata"][key] or "" for key in ("database", "schema", "name")]
        columns = sorted(entry["columns"].values(), key=lambda column: column["index"])
        if columns:
            names = [normalise_column(column["name"], dialect) for column in columns]
            tables[normalise_table(parts, None, dialect)] = names
    models = {
        name: node["compiled_code"]
        for name, node in manifest["nodes"].items()
        if node["resource_type"] == "model" and node.get("compiled_code") and node.get("language") != "python"
    }
    return Project(dialect, models, tables)


def scripts(project):
    # As in a new process: no round or project profits from what an earlier one has shown.
    forms_of.cache_clear()
    tables = {TableName(parts): columns for parts, columns in project.tables.items()}
    session = Session(project.dialect, tables.get, mask=lambda _: "***")
    for sql in project.models.values():
        yield resolve_script(sql, session)


def lineal(project):
    return (script.statements[-1] for script in scripts(project))


def lineal_for_storing(project):
    return ((script.statements[-1], script.masked, script.shape) for script in scripts(project))


def peer(project):
    nested = {}
    for (database, schema, table), columns in project.tables.items():
        nested.setdefault(database, {}).setdefault(schema, {})[table] = dict.fromkeys(columns, "unknown")
    schema = MappingSchema(nested, dialect=project.dialect, normalize=False)
    options = {"trim_selects": False, "copy": False, "quote_identifiers": False}
    for sql in project.models.values():
        nodes = None
        for retry in ({}, {"expand_alias_refs": False}):
            try:
                tree = parse_one(sql, dialect=project.dialect)
                nodes = lineage(None, tree, schema=schema, dialect=project.dialect, **options, **retry)
                break
            except SqlglotError:
                continue
        yield nodes


def cpu_seconds(side, projects):
    """Both sides collect garbage in the same batches, and pay for it."""
    gc.collect()
    start = time.process_time()
    for project in projects:
        for count, _ in enumerate(side(project), 1):
            if count % 10 == 0:
                gc.collect(0)
    gc.collect()
    return time.process_time() - start


def peer_sources(node):
    return {
        (leaf.expression.name.lower(), leaf.name.rpartition(".")[2].strip('"`').lower())
        for leaf in node.walk()
        if isinstance(leaf.expression, exp.Table)
    }


def compare(projects):
    """The peer does not tell a value from what steers it, so both count as a source here."""
    counts = Counter()
    for project in projects:
        for model, statement, nodes in zip(project.models, lineal(project), peer(project), strict=True):
            counts.update({"models": 1, "models with a gap": bool(statement.gap)})
            for column in statement.columns:
                counts["columns"] += 1
                counts["explained"] += bool(column.direct) or column.reason in ("constant", "indirect")
                if not nodes or column.name not in nodes:
                    continue
                sources = {*column.direct, *(source for source, _ in column.indirect)}
                ours = {(source.table.parts[-1].lower(), source.column.lower()) for source in sources}
                theirs = peer_sources(nodes[column.name])
                counts["agreed"] += ours == theirs
                if ours != theirs:
                    print(model, column.name, "only Lineal:", ours - theirs, "only sqlglot:", theirs - ours)
    print(dict(counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--compare", action="store_true")
    arguments = parser.parse_args()
    logging.disable()
    projects = [load(folder) for folder in arguments.folders]
    if arguments.compare:
        compare(projects)
        return
    gc.freeze()
    gc.disable()
    sides = (lineal, lineal_for_storing, peer)
    rounds = [[cpu_seconds(side, projects) for side in sides] for _ in range(arguments.rounds)]
    ours, storing, theirs = map(min, zip(*rounds, strict=True))
    models = sum(len(project.models) for project in projects)
    print(f"{models} models: Lineal {ours:.2f} s, sqlglot.lineage {theirs:.2f} s, ratio {ours / theirs:.3f}")
    print(f"With the masked text and digest for the store: {storing:.2f} s, ratio {storing / theirs:.3f}")


if __name__ == "__main__":
    main()
