"""Names dbt's relations as datasets."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dbt_hooks.artifacts.files import Json
from dbt_hooks.artifacts.project import config_of, materialization
from lineal.model import identity
from lineal.model.observation import DatasetRef

_NAME_PART = re.compile(r'"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[^.]+')
# dbt-duckdb renders an external source as 'a path', or as read_something('a path', ...).
_EXTERNAL_LOCATION = re.compile(r"\s*(?:(?:read_\w+|\w+_scan)\s*\(\s*\[?\s*)?'([^']+)'", re.IGNORECASE)


@dataclass
class Warehouse:
    """What the profile knows and the artifacts do not."""

    instance: str
    working_dir: Path | None = None
    """Where DuckDB's relative paths start."""
    external_root: str | None = None
    attached: dict[str, DatasetRef] = field(default_factory=dict)
    """Other DuckDB files, by their alias in lower case."""

    @cached_property
    def platform(self) -> str:
        return identity.platform_of(self.instance)

    @cached_property
    def lasting_dir(self) -> str | None:
        """DuckDB's working directory; or the project's own, where Cosmos made a temporary one of links."""
        is_known = self.platform == "duckdb" and self.working_dir
        return os.path.dirname(self.absolute("dbt_project.yml")) if is_known else None

    def dataset(self, node: Json) -> DatasetRef:
        if location := self.source_location(node):
            return identity.dataset_from_uri(self.absolute(location))
        parts = tuple(
            str(part) for part in (node.get("database"), node["schema"], relation_identifier(node)) if part
        )
        if database := self.attached.get(str(node.get("database")).lower()):
            return identity.table(database.instance, *database.parts, *parts[1:])
        rendered = _NAME_PART.findall(node.get("relation_name") or "")
        if not 1 < len(rendered) <= len(parts):
            return identity.table(self.instance, *parts, exact=self.platform != "snowflake")
        quoted = tuple(part[0] in '"`[' for part in rendered)
        return DatasetRef(self.instance, parts[-len(rendered) :], None if all(quoted) else quoted)

    def source_location(self, node: Json) -> str | None:
        """The file that a source stands for, as the SQL spells it."""
        if self.platform != "duckdb" or node["resource_type"] != "source":
            return None
        location = _EXTERNAL_LOCATION.match(node.get("relation_name") or "")
        return location[1] if location else None

    def exported_file(self, node: Json) -> DatasetRef | None:
        """The file that an external model writes, besides the view over it."""
        if self.platform != "duckdb" or materialization(node) != "external":
            return None
        config = config_of(node)
        location = config.get("location")
        if not location and self.external_root:
            options = {name.lower(): value for name, value in (config.get("options") or {}).items()}
            form = config.get("format") or options.get("format") or "parquet"
            ending = "" if options.get("partition_by") else f".{form}"
            location = f"{self.external_root}/{relation_identifier(node)}{ending}"
        if not location or "{{" in location:
            return None
        return identity.dataset_from_uri(self.absolute(location))

    def absolute(self, location: str) -> str:
        if "://" in location or os.path.isabs(location) or not self.working_dir:
            return location
        return os.path.realpath(self.working_dir / os.path.expanduser(location))


def relation_identifier(node: Json) -> str:
    return str(node.get("identifier") or node.get("alias") or node["name"])
