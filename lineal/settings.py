"""Where Lineal keeps its data. Standard library only, since tasks and dbt load it too."""

import configparser
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from lineal.errors import InputError

DEFAULT_ENVIRONMENT = "prod"
TOKEN_PREFIX = "lineal_"
# Airflow hands its tasks' subprocesses the second form, even when `env=` drops everything else.
_VARIABLE_PREFIXES = ("LINEAL_", "AIRFLOW_CTX_LINEAL_", "AIRFLOW__LINEAL__")

OptionReader = Callable[[str], str | None]


@dataclass(frozen=True)
class Settings:
    home: Path
    db: str | None = None
    env: str | None = None
    url: str | None = None
    token: str | None = field(default=None, repr=False)
    deadline: float = 2.0
    """Seconds that a task or dbt may wait for one step of capture."""

    @classmethod
    def load(cls, airflow_option: OptionReader | None = None) -> "Settings":
        """Read the environment, then the `[lineal]` section of Airflow's configuration.

        Inside Airflow, pass a reader of that section to save parsing `airflow.cfg` again.
        """
        from_airflow = airflow_option or _airflow_cfg_reader()

        def option(name: str) -> str | None:
            variables = (os.environ.get(prefix + name.upper()) for prefix in _VARIABLE_PREFIXES)
            return next(filter(None, variables), None) or from_airflow(name) or None

        deadline = option("deadline") or cls.deadline
        try:
            seconds = float(deadline)
        except ValueError:
            raise InputError(f"LINEAL_DEADLINE is {deadline!r}. Set it to a number of seconds.") from None
        home = Path(option("home") or "~/.lineal").expanduser().absolute()
        return cls(
            home=home,
            db=option("db"),
            env=option("env"),
            url=option("url"),
            token=option("token"),
            deadline=seconds,
        )

    @property
    def inbox(self) -> Path:
        return self.home / "inbox"

    @property
    def quarantine(self) -> Path:
        return self.home / "quarantine"

    @property
    def store_url(self) -> str:
        return self.db or f"sqlite:///{self.home / 'lineal.db'}"

    @property
    def environment(self) -> str:
        return self.env or DEFAULT_ENVIRONMENT


def airflow_cfg() -> configparser.ConfigParser:
    """Airflow's configuration file, for a process that does not import Airflow. Empty if there is none."""
    airflow_home = Path(os.environ.get("AIRFLOW_HOME", "~/airflow"))
    path = Path(os.environ.get("AIRFLOW_CONFIG", airflow_home / "airflow.cfg")).expanduser()
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read(path, encoding="utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        # The parser's own message quotes the line, which may hold a password.
        raise InputError(f"{path} cannot be read ({type(error).__name__}). Mend its syntax.") from None
    return parser


def _airflow_cfg_reader() -> OptionReader:
    parser = airflow_cfg()
    return lambda name: parser.get("lineal", name, fallback=None)
