"""Reads the sides of a change, and asks what differs."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from lineal.cli.asking import ask
from lineal.cli.session import open_store
from lineal.discovery import added
from lineal.errors import InputError
from lineal.files import read_text
from lineal.garbage import collector_paused
from lineal.ingest.parsing import MAX_OBSERVATION_BYTES, parse_observation
from lineal.ingest.workers import start_worker, usable_cores
from lineal.model.diff import Diff, Migration, Proposal
from lineal.model.observation import Observation
from lineal.questions.diff import post_diff
from lineal.settings import Settings

Side = list[Observation]
STORE = "store"
_WORTH_A_PROCESS = 4 << 20


def compute_diff(
    base: str | None,
    head: str | None,
    *,
    migration: Path | None = None,
    instance: str | None = None,
    dialect: str | None = None,
) -> Diff:
    """Each side is a dbt target folder or a file from `lineal scan --output`; `base` may be `store`."""
    if bool(base) != bool(head) or not (head or migration):
        raise InputError("Give BASE and HEAD, as in `lineal diff store target`, or --migration FILE.sql.")
    if head == STORE:
        raise InputError(f"Only BASE can be the store. Swap the two, or write ./{STORE} for a folder.")
    # Validating what was just read would cost a large project more than comparing it.
    proposal = Proposal.model_construct()
    if migration:
        sql = read_text(migration, MAX_OBSERVATION_BYTES)
        proposal.migration = Migration(name=str(migration), sql=sql, dialect=dialect, instance=instance)
    if base and head:
        read = partial(_side, head=Path(head), instance=instance)
        if base == STORE:
            proposal.base, proposal.head = None, read(Path(head))
        else:
            proposal.base, proposal.head = _both(read, Path(base), Path(head))
    return ask(post_diff, proposal)


def _both(read: Callable[[Path], Side], base: Path, head: Path) -> tuple[Side, Side]:
    """Reading a large project is most of a diff, so BASE is read in a second process."""
    manifest = base / "manifest.json"
    is_large = os.path.isfile(manifest) and manifest.stat().st_size > _WORTH_A_PROCESS
    if not (is_large and sys.platform == "linux" and usable_cores() > 1):
        return read(base), read(head)
    with collector_paused(), ProcessPoolExecutor(1, get_context("fork"), start_worker) as pool:
        apart, own = pool.submit(read, base), read(head)
        return apart.result(), own


def _side(path: Path, head: Path, instance: str | None) -> Side:
    if path.is_dir() or path.name == "manifest.json":
        (reader,) = added("lineal.sides").select(name="dbt")
        with nullcontext() if Settings.load().url else open_store() as store:
            return [reader.load()(path, instance, head.resolve().parent, store)]
    observations = []
    for number, line in enumerate(read_text(path, MAX_OBSERVATION_BYTES).split("\n"), 1):
        try:
            observations += [parse_observation(line.encode())] if line.strip() else []
        except InputError as error:
            raise InputError(
                f"{path}, line {number} is no scanned state ({error}). "
                "Give a file from `lineal scan --output`, or a dbt target folder."
            ) from None
    if not observations:
        raise InputError(f"{path} is empty. Write it again with `lineal scan --output`.")
    return observations
