"""Parses a LookML file into dictionaries that extend and refine each other."""

import re
from collections.abc import Mapping
from pathlib import Path

import lkml
from lkml.tree import BlockNode, ContainerNode, ListNode, PairNode

from lineal.errors import InputError
from lineal.files import read_text
from lineal.sources.bi.files import Json
from lineal.sources.bi.templates import UNKNOWN

_CONSTANT = re.compile(r"@\{\s*(\w+)\s*\}")
_ADDITIVE = ("access_filter", "extends", "filters")
_REPEATED = (*_ADDITIVE, "allowed_value", "explore", "include", "sql_step", "view", "when")
_TABLE_KEYS = ("sql_table_name", "derived_table")


def parse_file(path: Path, constants: Mapping[str, str]) -> Json:
    """Repeated things become lists, and other named blocks dictionaries by name."""
    try:
        return _plain(lkml.parse(read_text(path)).container, constants)
    except SyntaxError as error:
        line = re.search(r"line \d+", str(error))
        cause = f"see {line[0]}" if line else "a key lacks its value"
    except IndexError:
        cause = "a `;;` or a closing quote is missing"
    except KeyError as error:
        cause = str(error.args[0]).partition(" already")[0] + " is given twice"
    except (RecursionError, AttributeError, TypeError, ValueError):
        cause = "it nests too deeply, or uses one key in two ways"
    raise InputError(f"{path} is not valid LookML: {cause}. Mend it; nothing was stored.")


def with_constants(text: str, constants: Mapping[str, str]) -> str:
    return _CONSTANT.sub(lambda found: constants.get(found[1], UNKNOWN), text)


def overlaid(base: Json, layer: Json) -> Json:
    """What `extends` or a refinement makes of two definitions."""
    has_own_table = any(key in layer for key in _TABLE_KEYS)
    merged = {
        key: value
        for key, value in base.items()
        if key in layer or not (has_own_table and key in _TABLE_KEYS)
    }
    for key, value in layer.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            value = overlaid(base[key], value)
        elif key in _ADDITIVE:
            value = [*base.get(key, ()), *value]
        merged[key] = value
    return merged


def _plain(container: ContainerNode | None, constants: Mapping[str, str]) -> Json:
    plain: Json = {}
    for item in container.items if container else ():
        key = item.type.value
        if isinstance(item, ListNode):
            # The items of `filters: [status: "paid"]` take the form of `filters: { field: status }`.
            values = [
                {"field": each.type.value} if isinstance(each, PairNode) else each.value
                for each in item.items
            ]
            plain[key] = plain.get(key, []) + values
            continue
        value: str | Json
        if isinstance(item, BlockNode):
            value = _plain(item.container, constants) | ({"name": item.name.value} if item.name else {})
        else:
            value = with_constants(item.value.value, constants).strip()
        if key in _REPEATED and not (key == "explore" and isinstance(value, str)):
            plain.setdefault(key, []).append(value)
        elif isinstance(item, BlockNode) and item.name:
            plain.setdefault(key, {})[item.name.value] = value
        else:
            plain[key] = value
    return plain
