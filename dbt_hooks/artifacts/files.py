"""Opens one artifact, and says what is wrong with it if it cannot be used."""

import json
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lineal.errors import InputError
from lineal.files import blaming, read_text

Json = dict[str, Any]

MAX_BYTES = 2 * 1024**3
OLDEST_MANIFEST = 7
_SCHEMA_URL = re.compile(r"/([\w-]+)/v(\d+)\.json")
_REMEDY = "Run dbt again, or download the file again."


@dataclass
class Artifact:
    path: Path
    kind: str
    content: Json
    invocation_id: str
    generated_at: float


def read_artifact(path: Path, kind: str) -> Artifact:
    try:
        content = json.loads(read_text(path, MAX_BYTES))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path} is cut short or is not JSON ({place}). {_REMEDY}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} has deeper nesting or longer numbers than dbt writes. {_REMEDY}") from None
    return artifact_from(path, kind, content)


def artifact_from(path: Path, kind: str, content: Json) -> Artifact:
    """Check that `content` is the kind of artifact that it should be."""
    with written_by_dbt(path):
        metadata = content["metadata"]
        schema = _SCHEMA_URL.search(metadata["dbt_schema_version"])
        found, version = (schema[1].replace("-", "_"), int(schema[2])) if schema else ("unknown", 0)
        if found != kind:
            raise InputError(f"{path} holds dbt's {found} artifact. Put the real {path.name} in its place.")
        if kind == "manifest" and version < OLDEST_MANIFEST:
            raise InputError(f"{path} is a v{version} manifest. Write it again with dbt 1.3 or later.")
        return Artifact(
            path, kind, content, text_in(metadata, "invocation_id") or "", seconds(metadata["generated_at"])
        )


def written_by_dbt(path: Path) -> AbstractContextManager[None]:
    return blaming(str(path), f"a {path.name} as dbt writes it", _REMEDY)


def seconds(timestamp: str) -> float:
    moment = datetime.fromisoformat(timestamp)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def text_in(entry: Json, name: str) -> str | None:
    """An optional field that is passed on as it is, and so must be checked here."""
    value = entry.get(name)
    if value is not None and not isinstance(value, str):
        raise TypeError(name)
    return value or None
