"""Reads the text files of a BI project, within limits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from lineal.errors import InputError

Json = dict[str, Any]

MAX_YAML_DEPTH = 100
_MAX_ALIASED = 1_000_000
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
        _check_size(text, name)
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        mark = getattr(error, "problem_mark", None)
        place = f" (line {mark.line + 1})" if mark else ""
        raise InputError(f"{name} is not valid YAML{place}. Mend it, or export it again.") from None


@contextmanager
def blaming(name: str, expected: str) -> Iterator[None]:
    """Report a missing or ill-typed field as a fault of this file."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else "a field has the wrong form"
        cause = "it nests too deeply" if isinstance(error, RecursionError) else cause
        raise InputError(f"{name} is not {expected}: {cause}. Mend it; nothing was stored.") from error


def _check_size(text: str, name: str) -> None:
    """libyaml recurses without a limit, and aliases can make a small file stand for a vast one."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    aliased = 0
    for values, event in enumerate(yaml.parse(text, _Loader)):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values + aliased))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = values + aliased - start
        elif isinstance(event, yaml.AliasEvent):
            aliased += sizes.get(event.anchor, 1)
        if len(opened) > MAX_YAML_DEPTH or aliased > _MAX_ALIASED:
            raise InputError(
                f"{name} nests deeper than 100 levels, or repeats over a million values. Simplify it."
            )
