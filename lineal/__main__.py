"""Starts the command, or says why it cannot."""

import atexit
import gc
import sys
from importlib.util import find_spec


def run() -> None:
    if not all(map(find_spec, ("typer", "pydantic", "sqlalchemy", "sqlglot"))):
        sys.exit("The `lineal` command needs Lineal's dependencies. Install it again without --no-deps.")
    # A command makes millions of small objects, which the default settings would scan over and over,
    # and once more on the way out.
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)
    from lineal.cli.main import main

    main()


if __name__ == "__main__":
    run()
