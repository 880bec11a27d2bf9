"""Declares the `[lineal]` section of Airflow's configuration. Every Airflow process imports this module."""

from typing import Any


def get_provider_info() -> dict[str, Any]:
    options = {
        "home": _option(
            "Folder of the inbox and the SQLite store. ``~/.lineal`` if empty.", "/var/lib/lineal"
        ),
        "db": _option(
            "SQLAlchemy URL of the store. If empty, the schema ``lineal`` of Airflow's database where that "
            "is PostgreSQL, and else a SQLite file in ``home``.",
            "postgresql+psycopg://lineal@db.example/lineal",
            sensitive=True,
        ),
        "url": _option(
            "Airflow's address, for workers that share no ``home`` with the API server to report to.",
            "http://airflow-apiserver:8080",
        ),
        "token": _option("The token that ``lineal workers setup`` printed.", "lineal_...", sensitive=True),
        "ci_token": _option(
            "The token that ``--guard`` adds, for the schema guard.", "lineal_...", sensitive=True
        ),
        "retention_days": _option("Days for which every run is kept. 90 if empty, for ever if 0.", "365"),
        "env": _option("Environment that this Airflow writes and reads. ``prod`` if empty.", "staging"),
        "deadline": _option("Seconds that a task may wait for one step of capture. 2 if empty.", "5"),
        "alert_smtp_conn_id": _option(
            "SMTP connection through which owners are alerted to drift. No email if empty.", "smtp_default"
        ),
        "alert_slack_conn_id": _option(
            "Slack incoming webhook connection that gets every alert. None if empty.", "slack_default"
        ),
        "alert_fallback_to": _option(
            "Addresses, with commas between, alerted for consumers whose owners have none.",
            "data@example.com",
        ),
    }
    return {
        "package-name": "lineal",
        "name": "Lineal",
        "description": "Column-level data lineage inside Airflow.",
        "config": {
            "lineal": {
                "description": "Lineal's settings. A ``LINEAL_*`` environment variable overrides its option.",
                "options": options,
            }
        },
    }


def _option(description: str, example: str, sensitive: bool = False) -> dict[str, Any]:
    # Defaults live in `Settings`, which dbt and the CLI share.
    return {
        "description": description,
        "version_added": None,
        "type": "string",
        "example": example,
        "default": None,
        "sensitive": sensitive,
    }
