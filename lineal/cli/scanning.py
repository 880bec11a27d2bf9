"""Finds the reader for each scanned path, and stores or writes what it found."""

import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lineal.cli.output import counted, printable
from lineal.cli.session import open_store, submit
from lineal.discovery import added
from lineal.emit import encode
from lineal.errors import InputError
from lineal.files import read_text
from lineal.model.observation import Observation, Scope
from lineal.model.scan import Scan, Scanner, ScanRequest
from lineal.settings import Settings
from lineal.sources.sql_files import files_under, scan_sql_files
from lineal.store import scanned_dags

CHECKOUT = "/checkout"
"""Stands for the repository's folder in a written state."""


def lasting_name(path: Path) -> str:
    """The repository and the path within it. Without a remote, only the whole path tells folders apart."""
    remote = _git(path, "remote", "get-url", "origin")
    if not remote:
        return str(path)
    repository = "/".join(re.split("[/:@]", remote.rstrip("/").removesuffix(".git"))[-2:])
    return Path(repository, path.relative_to(_checkout_of(path))).as_posix()


def read(request: ScanRequest) -> Scan:
    if not request.path.exists():
        raise InputError(f"{request.path} does not exist. Check the path.")
    # dbt's comes first, since a dbt project holds SQL and Python files too.
    entries = sorted(added("lineal.scanners"), key=lambda entry: entry.name != "dbt")
    scanners: list[Scanner] = [*(entry.load() for entry in entries), scan_sql_files]
    for scanner in scanners:
        if scan := scanner(request):
            _warn(scan)
            return scan
    raise InputError(f"{request.path} holds no DAG, SQL file or dbt project. Check the path.")


def write_state(scans: list[tuple[ScanRequest, Scan]], output: Path) -> None:
    if any(scan.failures for _, scan in scans):
        raise InputError(f"{output} was not written: what failed to import would seem removed. Mend it.")
    lines = [line for request, scan in scans for line in _state_lines(request.path, scan)]
    try:
        output.touch(mode=0o600)
        output.write_bytes(b"".join(lines))
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}. Check the path.") from error
    print(
        printable(
            f"Wrote {_contents([each for _, scan in scans for each in scan.observations])} to {output}."
        )
    )


def _state_lines(path: Path, scan: Scan) -> Iterator[bytes]:
    from lineal.analysis.diff.literals import Sealer

    root = _checkout_of(path)
    # A database file and a scope keep their names, which the store knows them by.
    in_value, in_json = (
        re.compile(rf"(?<![\w.-])(?<!duckdb://)(?<!sqlite://)(?<!sql:){re.escape(spelled)}(?![\w.-])")
        for spelled in (str(root), json.dumps(str(root))[1:-1])
    )
    sealer = Sealer(_sources(root), partial(in_value.sub, CHECKOUT))
    for observation in scan.observations:
        sealer.seal(observation)
        yield in_json.sub(CHECKOUT, encode(observation).decode()).encode() + b"\n"


def _sources(root: Path) -> Iterator[str]:
    """The SQL and Python that people wrote: neither what git ignores, nor what dbt rendered."""
    suffixes = ".sql", ".py"
    listed = _git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = (
        listed.split("\0")
        if listed
        else (f.relative_to(root) for s in suffixes for f in files_under(root, s))
    )
    for name in map(Path, names):
        if name.suffix.lower() in suffixes and {"compiled", "run"}.isdisjoint(name.parts):
            with suppress(InputError):
                yield read_text(root / name)


def store_scan(request: ScanRequest, scan: Scan) -> None:
    if scan.dag_files is None or Settings.load().url:
        for observation in scan.observations:
            submit(observation)
        return
    from lineal.ingest.writer import ingest

    with open_store() as store:
        # A DAG may have moved into the file that failed.
        gone = [] if scan.failures else scanned_dags.gone_from(store, request.name, scan.dag_files)
        for observation in (*scan.observations, *map(_emptied, gone)):
            observation.environment = store.settings.env
            for job, reason in ingest(store, observation).gaps.items():
                print(printable(f"{job}: column lineage is incomplete: {reason}"), file=sys.stderr)
        scanned_dags.remember(store, scan.dag_files, gone)
    print(f"Stored {_contents(scan.observations)} in the environment {store.settings.environment}.")
    if gone:
        print(printable(f"Retired {', '.join(_emptied(key).scope.name for key in gone)}."))


def _emptied(key: str) -> Observation:
    source, _, dag_id = key.partition(":")
    return Observation(source, time.time(), Scope(key, dag_id, dag_id, members=[]))


def _warn(scan: Scan) -> None:
    jobs = (job for observation in scan.observations for job in observation.jobs)
    gaps = [
        f"{job.name}: lineage unknown: {job.lineage.gap}" for job in jobs if job.lineage and job.lineage.gap
    ]
    for line in (*scan.notes, *gaps, *scan.failures):
        print(printable(line), file=sys.stderr)


def _contents(observations: list[Observation]) -> str:
    kinds = Counter("DAG" for each in observations if each.scope.dag_id)
    kinds.update(job.kind for each in observations for job in each.jobs)
    return ", ".join(counted(number, kind) for kind, number in kinds.items()) or "nothing"


def _checkout_of(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def _git(path: Path, *arguments: str) -> str | None:
    with suppress(OSError, UnicodeError, subprocess.SubprocessError):
        command = ["git", "-C", str(_checkout_of(path)), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=10).stdout.strip()
    return None
