"""Refuses YAML that a loader should not be given."""

from typing import Any

import yaml

from lineal.errors import InputError

_MAX_DEPTH = 100
_MAX_ALIASED = 1_000_000
_PARSER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def check_yaml(text: str, name: str) -> None:
    """libyaml recurses without a limit, and aliases can make a small file stand for a vast or deep one.

    Raises `yaml.YAMLError` if the text is not YAML.
    """
    anchors: dict[str | None, tuple[int, int]] = {}
    """How many values, and how many levels, each finished anchor stands for."""
    opened: list[tuple[str | None, int]] = []
    deepest = [0]
    """The deepest level reached in the file, and in each open collection."""
    aliased = 0
    for values, event in enumerate(yaml.parse(text, _PARSER)):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values + aliased))
            deepest.append(len(opened))
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, start), level = opened.pop(), deepest.pop()
            anchors[anchor] = values + aliased - start, level - len(opened)
            deepest[-1] = max(deepest[-1], level)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InputError(f"{name} has an alias in itself, *{event.anchor}. Remove it.")
            size, levels = anchors.get(event.anchor, (1, 0))
            aliased += size
            deepest[-1] = max(deepest[-1], len(opened) + levels)
        if deepest[-1] > _MAX_DEPTH:
            raise InputError(f"{name} nests deeper than {_MAX_DEPTH} levels. Is it the right file?")
        if aliased > _MAX_ALIASED:
            raise InputError(f"{name} repeats over {_MAX_ALIASED:,} values through aliases. Split it.")
