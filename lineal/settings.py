"""Where Lineal keeps its data. Standard library only, since tasks and dbt load it too."""

import configparser
import os
from collections.abc import Callable
from contextlib import suppress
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
    db: str | None = field(default=None, repr=False)
    env: str | None = None
    url: str | None = None
    """The API that commands use instead of a store."""
    token: str | None = field(default=None, repr=False)
    deadline: float = 2.0
    """Seconds that a task or dbt may wait for one step of capture."""
    report_url: str | None = None
    """The API that capture reports to. Airflow's `url` option sets only this, as its token cannot read."""
    ci_token: str | None = field(default=None, repr=False)
    """For questions, on a host whose `token` can only report."""
    schema: str | None = None
    """Set where the store shares Airflow's database."""
    retention_days: float = 90
    """0 keeps every run."""

    @classmethod
    def load(cls, airflow_option: OptionReader | None = None) -> "Settings":
        """Read the environment, then the `[lineal]` section of Airflow's configuration.

        Inside Airflow, pass a reader of that section to save parsing `airflow.cfg` again.
        """
        from_airflow = airflow_option or _airflow_cfg_reader()

        def option(name: str) -> str | None:
            return _variable(name, _VARIABLE_PREFIXES) or (from_airflow(name) or "").strip() or None

        report_url = option("url")
        return cls(
            home=Path(option("home") or "~/.lineal").expanduser().absolute(),
            db=option("db"),
            env=option("env"),
            url=_variable("url", _VARIABLE_PREFIXES[:2]),
            report_url=report_url,
            # Reading it may cost a secret lookup.
            token=option("token") if report_url else None,
            ci_token=option("ci_token") if report_url else None,
            deadline=_number(option, "deadline", "seconds", cls.deadline),
            retention_days=_number(option, "retention_days", "days", cls.retention_days),
        )

    @property
    def api_url(self) -> str | None:
        return self.url or self.report_url

    @property
    def inbox(self) -> Path:
        return self.home / "inbox"

    @property
    def inbox_owner(self) -> Path:
        return self.home / "inbox-owner"

    @property
    def quarantine(self) -> Path:
        return self.home / "quarantine"

    @property
    def default_store(self) -> Path:
        return self.home / "lineal.db"

    @property
    def store_url(self) -> str:
        return self.db or f"sqlite:///{self.default_store}"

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


def _variable(name: str, prefixes: tuple[str, ...]) -> str | None:
    return next(filter(None, (os.environ.get(prefix + name.upper()) for prefix in prefixes)), None)


def _number(option: OptionReader, name: str, unit: str, default: float) -> float:
    text = option(name)
    with suppress(ValueError):
        if 0 <= (number := float(text or default)) < float("inf"):
            return number
    raise InputError(f"LINEAL_{name.upper()} is {text!r}. Set it to a number of {unit}.")


def _airflow_cfg_reader() -> OptionReader:
    parser = airflow_cfg()
    return lambda name: parser.get("lineal", name, fallback=None)
