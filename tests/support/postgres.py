"""A throwaway PostgreSQL server on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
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
def running_postgres():
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL's server programs (initdb) are not installed")
    programs = Path(initdb).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="lineal-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        server = Postgres(free_port())
        options = f"-h {server.host} -p {server.port} -k {folder} -F"
        run("initdb", "-U", server.user, "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "-w", "start")
        try:
            yield server
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
