"""What `lineal doctor` reports. Integrations add checks through the `lineal.checks` entry point group."""

from dataclasses import dataclass
from typing import Literal


@dataclass
class Finding:
    level: Literal["ok", "warning", "problem"]
    subject: str
    detail: str
    remedy: str | None = None
