"""Starts the command, or says why it cannot."""

import sys
from importlib.util import find_spec

from lineal.garbage import collect_rarely


def run() -> None:
    if not all(map(find_spec, ("typer", "pydantic", "sqlalchemy", "sqlglot"))):
        sys.exit("The `lineal` command needs Lineal's dependencies. Install it again without --no-deps.")
    collect_rarely()
    from lineal.cli.main import main

    main()


if __name__ == "__main__":
    run()
