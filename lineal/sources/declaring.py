"""Files that declare lineage: finding and reading them, and knowing each again in another checkout."""

import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lineal.errors import InputError
from lineal.model.declared import Declarations
from lineal.model.flows import DeclaredFile, DeclaredFolder, Flow
from lineal.model.observation import DatasetReport, JobReport, Observation, Scope


def observe_all(
    source: str, paths: Sequence[Path], suffixes: Collection[str], observe: Callable[[Path], Observation]
) -> list[Observation]:
    """Observations of files and folders. If any file is bad there are none, and the error names each."""
    observations: dict[Path, Observation] = {}
    folders, faults = [], []
    for path in paths:
        files = _files_in(path, suffixes) if path.is_dir() else [path]
        for file in files:
            try:
                observations[file.resolve()] = observe(file)
            except InputError as error:
                faults.append(str(error))
        if path.is_dir():
            start = _key(source, path).rstrip("/") + "/"
            listed = Declarations(
                folder=DeclaredFolder(start, [*suffixes], [_key(source, file) for file in files])
            )
            folders.append(Observation(source, time.time(), Scope(start, f"{path}/"), declarations=listed))
    if faults:
        raise InputError("\n".join([*faults, "Nothing was stored."]))
    _note_namesakes(observations.values())
    return [*observations.values(), *folders]


def file_observation(
    source: str,
    path: Path,
    jobs: list[tuple[JobReport, Flow]],
    datasets: list[DatasetReport],
    declarations: Declarations,
) -> Observation:
    _, shown = _whereabouts(path)
    scope = Scope(_key(source, path), shown, members=[job.key for job, _ in jobs])
    declared = replace(declarations, file=DeclaredFile(shown, [flow for _, flow in jobs]))
    return Observation(source, time.time(), scope, [job for job, _ in jobs], datasets, declared)


def _note_namesakes(observations: Iterable[Observation]) -> None:
    by_name: dict[str, list[str]] = defaultdict(list)
    for observation in observations:
        if file := observation.declarations and observation.declarations.file:
            file.namesakes = by_name[Path(file.path).name]
            file.namesakes.append(file.path)


def _files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in suffixes
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} holds no {' or '.join(suffixes)} file. Check the path.")
    return files


def _key(source: str, path: Path) -> str:
    repository, shown = _whereabouts(path)
    return f"{source}:{repository}/{'' if shown == '.' else shown}"


def _whereabouts(path: Path) -> tuple[str, str]:
    """The repository's name and the path within it; outside one, no name and the absolute path."""
    # A link keeps its own name: Kubernetes mounts each version of a file in a new folder behind one.
    absolute = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    root = next((each for each in (absolute, *absolute.parents) if (each / ".git").exists()), None)
    if root and (name := _repository_name(root)):
        return name, absolute.relative_to(root).as_posix()
    return "", absolute.as_posix()


@cache
def _repository_name(root: Path) -> str:
    """The last word of the origin's address, which SSH, HTTPS, forks and shallow clones have in common."""
    command = ["git", "config", "--get", "remote.origin.url"]
    try:
        url = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    except OSError:
        return ""
    return re.split(r"[/:@]", url.strip().rstrip("/"))[-1].removesuffix(".git").lower()
