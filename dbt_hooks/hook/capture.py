"""Reads the finished invocation out of the dbt process, and hands it to the inbox."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from dbt.adapters.factory import FACTORY
from dbt_common.invocation import get_invocation_id

from dbt_hooks import is_hook_line
from dbt_hooks.artifacts.catalog import Catalog
from dbt_hooks.artifacts.files import Artifact, artifact_from, read_artifact
from dbt_hooks.artifacts.folder import Artifacts, combine
from dbt_hooks.artifacts.observe import observe
from dbt_hooks.artifacts.project import is_relation
from dbt_hooks.artifacts.results import RUNNING_COMMANDS, Invocation
from dbt_hooks.hook.columns import read_columns
from dbt_hooks.hook.profile import warehouse_of
from dbt_hooks.hook.table_profiles import profile
from dbt_hooks.launch import Launch, git_commit
from lineal.emit import deliver
from lineal.errors import InputError
from lineal.garbage import collector_paused
from lineal.model.observation import TaskTry
from lineal.settings import Settings


def capture(marker_seen: bool, succeeded: bool) -> str | None:
    """Record the invocation if the project asks for it. Returns a line to log if a part is missing."""
    state = click.get_current_context().obj
    # The adapter has the profile that was really used, also under `dbt retry`.
    adapter: Any = next(iter(FACTORY.adapters.values()), None)
    if state["flags"].WHICH not in RUNNING_COMMANDS or not adapter:
        return None
    # `retry` keeps its manifest out of the context, and older adapters hold only its macros.
    held = (state.get("manifest"), adapter.get_macro_resolver())
    manifest = next((each for each in held if hasattr(each, "nodes")), None)
    if not (marker_seen or (manifest and _has_hook_line(manifest))):
        return None
    target_dir = Path(adapter.config.project_target_path)
    with collector_paused():
        if not (results := _own_results(target_dir, state["flags"], succeeded)):
            return None
        artifacts = combine(_own_manifest(target_dir, manifest), results)
        if not artifacts.invocation:
            return None
        artifacts.invocation.failed = not succeeded
        return _record(artifacts, artifacts.invocation, adapter, manifest)


def _record(artifacts: Artifacts, invocation: Invocation, adapter: Any, manifest: Any) -> str | None:
    settings, config, shortfall = Settings.load(), adapter.config, None
    artifacts.target_name = config.target_name
    artifacts.variable_values.update(map(str, manifest.env_vars.values() if manifest else ()))
    try:
        touched = {key: artifacts.project.nodes[key] for key in _touched(artifacts, invocation)}
        artifacts.catalog = Catalog(
            invocation.ended_at, read_columns(adapter, manifest, touched, settings.deadline)
        )
    except TimeoutError as error:
        shortfall = f"{error}. Raise LINEAL_DEADLINE to wait longer."
    except Exception as error:
        shortfall = f"the catalog query failed ({type(error).__name__}). See dbt's log file."
    launch = Launch(TaskTry.from_environment(), git_commit(Path(config.project_root)))
    warehouse = warehouse_of(config.credentials)
    deliver(observation := observe(artifacts, warehouse, launch), settings)
    if shortfall:
        return f"Lineal recorded this run without columns: {shortfall}"
    only_checked = invocation.command in ("test", "freshness")
    return None if only_checked else profile(adapter, warehouse.instance, observation, settings)


def _has_hook_line(manifest: Any) -> bool:
    """dbt skips on-run-end after Ctrl-C and after an earlier hook fails. A guarded line stays skipped."""
    return any(
        is_hook_line(node.raw_code) for key, node in manifest.nodes.items() if key.startswith("operation.")
    )


def _own_results(target_dir: Path, flags: Any, succeeded: bool) -> Artifact | None:
    path = target_dir / "run_results.json"
    if flags.WHICH == "freshness":
        path = Path(getattr(flags, "OUTPUT", None) or target_dir / "sources.json")
    if not flags.WRITE_JSON:
        raise InputError(f"--no-write-json keeps dbt from writing {path.name}. Leave that flag out.")
    try:
        results = read_artifact(path, "sources" if flags.WHICH == "freshness" else "run_results")
        if results.invocation_id != get_invocation_id():
            raise InputError(
                f"{path} is from another invocation. Give parallel commands each a --target-path."
            )
    except InputError:
        # dbt writes no results if it fails before the first node, or finds nothing to retry.
        if succeeded and flags.WHICH != "retry":
            raise
        return None
    return results


def _own_manifest(target_dir: Path, manifest: Any) -> Artifact:
    """The file is quicker to read, but a parallel command or a reused manifest can make it another's."""
    path = target_dir / "manifest.json"
    with suppress(InputError):
        if (artifact := read_artifact(path, "manifest")).invocation_id == get_invocation_id():
            return artifact
    if not manifest:
        raise InputError(f"{path} is from another invocation. Give parallel commands each a --target-path.")
    return artifact_from(path, "manifest", manifest.writable_manifest().to_dict(omit_none=False))


def _touched(artifacts: Artifacts, invocation: Invocation) -> set[str]:
    """The relations that this invocation built, checked or read."""
    project, touched = artifacts.project, set()
    for key, result in invocation.results.items():
        if key in project.nodes and result.executed:
            touched.update(project.inputs(key))
            if is_relation(project.nodes[key]) and (result.wrote or key.startswith("source.")):
                touched.add(key)
    return touched
