"""SQL's IN over any number of keys, in a statement that is built once and serves both databases."""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, Text, TypeDecorator, bindparam, literal
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


def one_of(key: ColumnElement[Any], parameter: str = "keys") -> ColumnElement[bool]:
    """Picks the rows whose key is in the collection that is given, by this name, when the query is run."""
    return _OneOf(key, bindparam(parameter, type_=_JsonArray)).as_comparison(1, 2)


def among(key: ColumnElement[Any], values: Collection[Any]) -> ColumnElement[bool]:
    """The same, for values that are at hand."""
    return _OneOf(key, literal(list(values), _JsonArray)).as_comparison(1, 2)


def rows_of(connection: Connection, query: Executable, keys: Collection[Any], **parameters: Any) -> list[Any]:
    return list(connection.execute(query, {"keys": keys, **parameters}).all()) if keys else []


class _JsonArray(TypeDecorator[Collection[Any]]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Collection[Any] | None, dialect: Any) -> str:
        return json.dumps([*(value or ())])


class _OneOf(FunctionElement[bool]):
    inherit_cache = True


@compiles(_OneOf)
def _on_sqlite(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    key, array = (compiler.process(each, **options) for each in element.clauses)
    return f"({key} IN (SELECT value FROM json_each({array})))"


@compiles(_OneOf, "postgresql")
def _on_postgresql(element: _OneOf, compiler: SQLCompiler, **options: Any) -> str:
    key, array = (compiler.process(each, **options) for each in element.clauses)
    kind = element.clauses.clauses[0].type.compile(compiler.dialect)
    # The array hides how many keys there are. Told of a few hundred, the planner reads whole tables.
    return f"({key} IN (SELECT unnest(ARRAY(SELECT json_array_elements_text({array}::json)::{kind}))))"
