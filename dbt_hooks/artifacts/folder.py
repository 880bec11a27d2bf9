"""Decides which files of a target folder belong together, since each dbt command rewrites only some."""

from dataclasses import dataclass, field
from pathlib import Path

from dbt_hooks.artifacts.catalog import Catalog, read_catalog
from dbt_hooks.artifacts.files import Artifact, read_artifact, text_in, written_by_dbt
from dbt_hooks.artifacts.project import Project
from dbt_hooks.artifacts.results import Invocation, read_invocation
from lineal.errors import InputError


@dataclass
class Artifacts:
    """A manifest, with what is known to go with it."""

    project: Project
    invocation: Invocation | None = None
    catalog: Catalog | None = None
    target_name: str | None = None
    variable_values: set[str] = field(default_factory=set)
    """What dbt was given as variables, which must not be stored."""
    notes: list[str] = field(default_factory=list)
    """Files that were left out, and why."""


def read_folder(folder: Path) -> Artifacts:
    manifest = read_artifact(_manifest_in(folder), "manifest")
    paths = [folder / "run_results.json", folder / "sources.json"]
    results = [read_artifact(path, path.stem) for path in paths if path.exists()]
    current = [each for each in results if each.invocation_id == manifest.invocation_id]
    stale = [each for each in results if each.invocation_id != manifest.invocation_id]
    if stale and not current:
        raise InputError(
            f"{stale[0].path} is from another dbt invocation than {manifest.path}, so nothing was stored. "
            "Ingest right after the dbt command, or download both files from the same dbt Cloud step. "
            f"To store the manifest alone, delete {stale[0].path.name}."
        )
    artifacts = combine(manifest, *current)
    artifacts.notes += [f"Left out {each.path}: it is from another dbt invocation." for each in stale]
    if (path := folder / "catalog.json").exists():
        artifacts.catalog = read_catalog(read_artifact(path, "catalog"), artifacts.project)
        if not artifacts.catalog.columns:
            artifacts.notes.append(f"Left out {path}: it describes no table of this project and target.")
        elif count := artifacts.catalog.elsewhere:
            artifacts.notes.append(
                f"Left out {count} of the tables in {path}: the manifest puts them elsewhere."
            )
    return artifacts


def combine(manifest: Artifact, *results: Artifact) -> Artifacts:
    """Join a manifest and the results of the invocation that used it."""
    artifacts = Artifacts(Project(manifest))
    for each in results:
        invocation = read_invocation(each)
        if invocation and artifacts.invocation:
            artifacts.invocation.results.update(invocation.results)
        artifacts.invocation = artifacts.invocation or invocation
        with written_by_dbt(each.path):
            args = each.content.get("args") or {}
            artifacts.target_name = text_in(args, "target") or artifacts.target_name
            for variables in (args.get("vars"), each.content["metadata"].get("env")):
                if isinstance(variables, dict):
                    artifacts.variable_values.update(map(str, variables.values()))
    return artifacts


def _manifest_in(folder: Path) -> Path:
    if (folder / "manifest.json").exists():
        return folder / "manifest.json"
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give the folder that holds manifest.json: {folder.parent}")
    if (folder / "target" / "manifest.json").exists():
        raise InputError(f"{folder} has no manifest.json. Give dbt's target folder: {folder / 'target'}")
    raise InputError(
        f"{folder / 'manifest.json'} does not exist. Run `dbt build`, and give its target folder."
    )
