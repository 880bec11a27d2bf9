"""Reads the text files of a BI project, within limits."""

from pathlib import Path
from typing import Any

import yaml

from lineal.errors import InputError
from lineal.yaml_limits import check_yaml

Json = dict[str, Any]

# Scalars stay text, so that a column named `no` or `2024` keeps its name.
_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(_LOADER):  # type: ignore[misc]
    pass


def _scalar(loader: Any, node: yaml.ScalarNode) -> str | None:
    is_null = node.tag.endswith(":null") or (not node.style and node.value in ("", "~", "null"))
    return None if is_null else str(node.value)


for _tag in ("str", "null"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _scalar)


def files_under(folder: Path, *suffixes: str) -> list[Path]:
    """Hidden folders are left out: they hold version control, and other tools' copies."""
    paths = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and not path.is_dir())
    return sorted(
        path for path in paths if not any(part[0] == "." for part in path.relative_to(folder).parts)
    )


def parse_yaml(text: str, name: str) -> Any:
    try:
        check_yaml(text, name)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        place = f" (line {mark.line + 1})" if mark else ""
        raise InputError(f"{name} is not valid YAML{place}. Mend it, or export it again.") from None
