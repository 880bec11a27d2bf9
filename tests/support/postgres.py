"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import pytest


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@dataclass
class Postgres:
    port: int
    host: str = "127.0.0.1"
    user: str = "postgres"

    def url(self, database, scheme="postgresql"):
        return f"{scheme}://{self.user}@{self.host}:{self.port}/{database}"

    def connect(self, database="postgres"):
        import psycopg

        return psycopg.connect(self.url(database), autocommit=True)

    def create_database(self, name=None):
        name = name or f"db_{uuid.uuid4().hex[:8]}"
        with self.connect() as connection:
            connection.execute(f'create database "{name}"')
        return name


@contextmanager
def running_postgres(kept_in=None):
    """A server whose folder is kept has PostgreSQL's own settings. Any other is not durable, and faster."""
    pg_ctl = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None) or shutil.which("pg_ctl")
    if not pg_ctl:
        pytest.skip("PostgreSQL's server programs (pg_ctl) are not installed")
    # PostgreSQL refuses to run as root.
    server, user = Postgres(free_port()), "nobody" if os.geteuid() == 0 else None
    with (
        nullcontext(kept_in) if kept_in else tempfile.TemporaryDirectory(prefix="lineal-postgres-") as folder
    ):

        def control(*arguments):
            command = [
                Path(pg_ctl).resolve(),
                "--silent",
                "-D",
                Path(folder, "data"),
                "-l",
                "log",
                *arguments,
            ]
            subprocess.run(command, user=user, cwd=folder, check=True)

        if not Path(folder, "data").exists():
            os.makedirs(folder, exist_ok=True)
            shutil.chown(folder, user or os.geteuid())
            control("init", "-o", f"-U {server.user} -A trust -E UTF8 --no-sync")
        control("start", "-o", f"-h {server.host} -p {server.port} -k ''" + " -F" * (not kept_in))
        try:
            yield server
        finally:
            control("stop", "-m", "fast" if kept_in else "immediate")
