"""Finds the store: where `LINEAL_DB` says, else beside Airflow's tables in PostgreSQL, else in the home."""

import os
import shlex
import subprocess
from dataclasses import replace
from importlib.util import find_spec

from lineal.errors import StoreError
from lineal.settings import Settings, airflow_cfg

SCHEMA = "lineal"
_BLOCKED_IN_TASKS = "airflow-db-not-allowed:"
_OPTION = "sql_alchemy_conn"
_COMMAND_SECONDS = 60


def located(settings: Settings, airflow_database: str | None = None) -> Settings:
    """The settings, with Airflow's database filled in if the store belongs there."""
    if settings.db or is_in_task():
        return settings
    given = airflow_database or _configured_database()
    if not given.startswith("postgres"):
        return settings
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        raise StoreError(f"Airflow's {_OPTION} is not a SQLAlchemy URL. Mend it, or set LINEAL_DB.") from None
    # Airflow's own driver may be an asynchronous one, and asyncpg has its own name for `sslmode`.
    query = {"sslmode" if name == "ssl" else name: value for name, value in url.query.items()}
    driver = "psycopg" if find_spec("psycopg") else "psycopg2"
    url = url.set(drivername=f"postgresql+{driver}", query=query)
    return replace(settings, db=url.render_as_string(hide_password=False), schema=SCHEMA)


def is_elsewhere(settings: Settings) -> bool:
    """Whether a SQLite store opened here, with these located settings, would be one that nobody reads."""
    if settings.db:
        return False
    if (owner := recorded_owner(settings)) and owner.endswith(f", schema {SCHEMA}"):
        return True
    is_worker = settings.api_url or _is_barred_by_airflow()
    return bool(is_worker) and not os.path.exists(settings.default_store)


def recorded_owner(settings: Settings) -> str | None:
    """The store that this host's inbox belongs to."""
    record = settings.inbox_owner
    return record.read_text(encoding="utf-8") if os.path.exists(record) else None


def is_in_task() -> bool:
    """Tasks may not use Airflow's database, though a subprocess could still read its URL from the file."""
    return _is_barred_by_airflow() or "AIRFLOW_CTX_TASK_ID" in os.environ


def _is_barred_by_airflow() -> bool:
    return _from_environment(_OPTION).startswith(_BLOCKED_IN_TASKS)


def _configured_database() -> str:
    """Follows Airflow's order of precedence, since importing Airflow takes seconds and creates its home."""
    for read in (_from_environment, _from_file):
        if url := read(_OPTION):
            return os.path.expandvars(url)
        if command := read(f"{_OPTION}_cmd"):
            return _output_of(shlex.split(command))
        if read(f"{_OPTION}_secret"):
            return _output_of(["airflow", "config", "get-value", "database", _OPTION])
    return ""


def _from_environment(option: str) -> str:
    return os.environ.get(f"AIRFLOW__DATABASE__{option.upper()}", "")


def _from_file(option: str) -> str:
    return airflow_cfg().get("database", option, fallback="")


def _output_of(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=_COMMAND_SECONDS)
    except (OSError, subprocess.SubprocessError):
        # The command and its output may hold the password.
        raise StoreError(
            f"The command or secret that gives Airflow's {_OPTION} failed here, so the store cannot be "
            "found. Run this as Airflow's user, or set LINEAL_DB or LINEAL_URL."
        ) from None
    return done.stdout.strip().rpartition("\n")[2]
