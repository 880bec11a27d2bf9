"""Reads the finished invocation out of the dbt process, and hands it to the inbox."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from dbt.adapters.factory import FACTORY
from dbt_common.invocation import get_invocation_id

from dbt_hooks import is_hook_line
from dbt_hooks.artifacts.catalog import Catalog
from dbt_hooks.artifacts.files import Artifact, artifact_from, collector_paused, read_artifact
from dbt_hooks.artifacts.folder import Artifacts, combine
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.project import is_relation
from dbt_hooks.artifacts.results import RUNNING_COMMANDS, Invocation
from dbt_hooks.hook.columns import read_columns
from dbt_hooks.hook.profile import warehouse_of
from dbt_hooks.launch import Launch, airflow_task, git_commit
from lineal.emit import deliver
from lineal.errors import InputError
from lineal.settings import Settings


def capture(marker_seen: bool, succeeded: bool) -> str | None:
    """Record the invocation if the project asks for it. Returns a line to log if a part is missing."""
    flags = click.get_current_context().obj["flags"]
    # The adapter has the profile and manifest that were really used, also under `dbt retry`.
    adapter: Any = next(iter(FACTORY.adapters.values()), None)
    if flags.WHICH not in RUNNING_COMMANDS or not adapter:
        return None
    manifest = adapter.get_macro_resolver()
    if not hasattr(manifest, "nodes") or not (marker_seen or _has_hook_line(manifest)):
        return None
    if not flags.WRITE_JSON:
        raise InputError("--no-write-json keeps dbt from writing run_results.json. Leave that flag out.")
    with collector_paused():
        name = "sources.json" if flags.WHICH == "freshness" else "run_results.json"
        path = Path(getattr(flags, "OUTPUT", None) or Path(adapter.config.project_target_path, name))
        try:
            results = _own_results(path)
        except InputError:
            # A command that fails before it runs a node writes no results, and has said why.
            if succeeded and flags.WHICH != "retry":
                raise
            return None
        artifacts = combine(_own_manifest(Path(adapter.config.project_target_path), manifest), results)
        return _record(artifacts, artifacts.invocation, adapter) if artifacts.invocation else None


def _record(artifacts: Artifacts, invocation: Invocation, adapter: Any) -> str | None:
    settings, config, shortfall = Settings.load(), adapter.config, None
    artifacts.target_name = config.target_name
    artifacts.variable_values.update(map(str, adapter.get_macro_resolver().env_vars.values()))
    try:
        touched = {key: artifacts.project.nodes[key] for key in _touched(artifacts, invocation)}
        artifacts.catalog = Catalog(invocation.ended_at, read_columns(adapter, touched, settings.deadline))
    except TimeoutError as error:
        shortfall = (
            f"Lineal recorded this run without columns: {error}. Raise LINEAL_DEADLINE to wait longer."
        )
    except Exception as error:
        shortfall = (
            f"Lineal recorded this run without columns: the catalog query failed ({type(error).__name__})."
        )
    launch = Launch(airflow_task(), git_commit(Path(config.project_root)))
    deliver(observe(artifacts, warehouse_of(config.credentials), launch), settings)
    return shortfall


def _has_hook_line(manifest: Any) -> bool:
    """dbt skips on-run-end after Ctrl-C and after an earlier hook fails. A guarded line stays skipped."""
    return any(
        is_hook_line(node.raw_code) for key, node in manifest.nodes.items() if key.startswith("operation.")
    )


def _own_results(path: Path) -> Artifact:
    results = read_artifact(path)
    if results.invocation_id != get_invocation_id():
        raise InputError(
            f"{path} is from another invocation. Give parallel dbt commands each a --target-path."
        )
    return results


def _own_manifest(target_dir: Path, manifest: Any) -> Artifact:
    """The file is quicker to read, but a parallel command or a reused manifest can make it another's."""
    path = target_dir / "manifest.json"
    with suppress(InputError):
        if (artifact := read_artifact(path)).invocation_id == get_invocation_id():
            return artifact
    return artifact_from(path, manifest.writable_manifest().to_dict(omit_none=False))


def _touched(artifacts: Artifacts, invocation: Invocation) -> set[str]:
    """The relations that this invocation built, checked or read."""
    project, touched = artifacts.project, set()
    for key, result in invocation.results.items():
        if key in project.nodes and result.executed:
            touched.update(project.inputs(key))
            if is_relation(project.nodes[key]) and (result.wrote or key.startswith("source.")):
                touched.add(key)
    return touched
