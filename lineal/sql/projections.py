"""The select list."""

import re
from collections.abc import Sequence

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.default_names import default_name
from lineal.sql.expressions import defined, value_of
from lineal.sql.reading import Reading
from lineal.sql.scope import Scope, fields_of
from lineal.sql.source import Run
from lineal.sql.stars import expand_star, is_star, modified
from lineal.sql.table_functions import GENERATORS, generated, has_known_columns
from lineal.sql.trees import parse
from lineal.sql.values import Relation, Rest, Use, Value

_EACH = "\0"
_SELECT = Token(TokenType.SELECT, "SELECT")


class Projection:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._names: list[str] = []
        self._values: list[Value] = []
        self._rests: tuple[Rest, ...] = ()
        self._placed: int | None = None
        self._unnamed = 0
        self.aliases: dict[str, Value] = {}
        self.items: dict[int, exp.Expr] = {}
        """The computed columns' expressions, by position."""
        self.row_uses: list[Use] = []
        """What multiplies the rows, such as the argument of `explode`."""

    def resolve(self, items: Sequence[exp.Expr]) -> Relation:
        scope = self._scope
        if len(items) == 1 and type(items[0]) is exp.Star:
            return modified(scope.row, items[0], scope, defined)
        if scope.reading.rules.select_sees_aliases:
            scope.aliases = self.aliases
        for item in items:
            self._add_item(item)
        return Relation(self._names, self._values, self._rests, placed=self._placed)

    def _add_item(self, item: exp.Expr) -> None:
        reading = self._scope.reading
        is_column = type(item) is exp.Column and type(item.this) is exp.Identifier
        if is_column and (run := reading.source.runs.get(item.this.this)):
            self._add_run(run)
        # In SQLite, what looks like a column may turn out to be a string.
        elif is_column and reading.rules.family != "sqlite":
            self._names.append(reading.name(item.this))
            self._values.append(self._scope.column(item))
        elif type(item) is exp.Alias and not reading.source.may_expand:
            self._add(item, reading.name(item.args["alias"]))
        else:
            self._add_any(item)

    def _add_run(self, run: Run) -> None:
        scope, names, values = self._scope, self._names, self._values
        source, tokens, start = scope.reading.source, run.tokens, run.start
        name_of = scope.reading.token_name
        for form in run.forms:
            end = start + form.length
            if value := form.value(tokens, start, scope):
                name = name_of(tokens[end - 1])
                if type(form.example) is exp.Alias:
                    self.items[len(names)], self.aliases[name] = form.example, value
                names.append(name)
                values.append(value)
            else:
                self._add_item(parse([_SELECT, *tokens[start:end]], source).expressions[0])
            start = end + 1

    def _add(self, item: exp.Expr, name: str | None) -> None:
        value = defined(item, self._scope)
        name = name or self._default_name(item.unalias())
        self.items[len(self._names)] = item
        self._names.append(name)
        self._values.append(value)
        self.aliases[name] = value

    def _add_any(self, item: exp.Expr) -> None:
        scope, reading = self._scope, self._scope.reading
        node = item.this if isinstance(item, exp.Alias | exp.Aliases) else item
        # T-SQL's `name = (SELECT ...)` leaves the alias on the subquery.
        alias = reading.alias(item)[0] if isinstance(item, exp.Alias | exp.Subquery) else None
        listed = [reading.name(name) for name in item.expressions] if isinstance(item, exp.Aliases) else []
        if reading.source.may_expand:
            for generator in node.find_all(*GENERATORS):
                if generator.find_ancestor(exp.In, exp.Select) is item.parent:
                    self.row_uses.append((value_of(generator, scope), "join"))
        if columns := self._expanding(node):
            self._add_each(item, columns, alias)
        elif type(node) is exp.Dot and is_star(node) and has_known_columns(node.this.unnest(), scope):
            rows = generated(node.this.unnest(), None, [], scope)
            self.row_uses.append((rows.rows, "identity"))
            self._extend(rows)
        elif is_star(node):
            self._extend(expand_star(node, scope, defined).named(listed))
        elif isinstance(node, exp.QueryTransform):
            # Spark's script may put any input into any output.
            schema = node.args.get("schema")
            names = [reading.name(column) for column in schema.expressions] if schema else ["key", "value"]
            self._extend(Relation(names, [defined(node, scope)] * len(names)))
        elif listed or (isinstance(node, GENERATORS) and self._spreads(node, alias)):
            self._extend(self._generated(node, listed))
        elif reading.rules.family == "tsql" and type(item) is exp.EQ and item.this.is_string:
            self._add(item.expression, reading.name(item.this))
        else:
            self._add(item, alias)

    def _spreads(self, generator: exp.Expr, alias: str | None) -> bool:
        """Whether a generator in the select list gives several columns."""
        family = self._scope.reading.rules.family
        if family == "duckdb":
            is_list = isinstance(generator.this, exp.Array | exp.ArrayAgg) and not generator.expressions
            return not alias and not is_list and value_of(generator.this, self._scope).fields is not None
        return family == "spark" and not alias

    def _generated(self, node: exp.Expr, listed: list[str]) -> Relation:
        if self._scope.reading.rules.family == "duckdb":
            fields = fields_of(value_of(node.this, self._scope), "a struct")
            is_deep = any(option.this.name.lower() == "recursive" for option in node.expressions)
            return _leaves(fields) if is_deep else fields
        return generated(node, None, listed, self._scope)

    def _extend(self, relation: Relation) -> None:
        if self._placed is None and relation.placed is not None:
            self._placed = len(self._names) + relation.placed
        self._names += relation.names
        self._values += relation.values
        self._rests += tuple(rest for rest in relation.rests if rest not in self._rests)

    def _expanding(self, node: exp.Expr) -> list[exp.Columns]:
        """The COLUMNS calls that repeat the expression around them."""
        if not self._scope.reading.source.may_expand:
            return []
        inside = node.walk(prune=lambda part: isinstance(part, exp.Query))
        return [part for part in inside if isinstance(part, exp.Columns) and not part.args.get("unpack")]

    def _add_each(self, item: exp.Expr, calls: list[exp.Columns], alias: str | None) -> None:
        scope = self._scope
        chosen = expand_star(calls[0], scope, defined)
        if item is calls[0]:
            self._extend(chosen)
            return
        template = item.copy()
        for call in [call for call in template.find_all(exp.Columns) if call == calls[0]]:
            call.replace(exp.column(_EACH, quoted=True))
        names: list[str] = []
        values: list[Value] = []
        for name, value in zip(chosen.names, chosen.values, strict=True):
            computed = defined(template, scope.child(Relation([_EACH], [value])))
            if computed is not value:
                computed.definitions = ((scope.reading.source, item),)
            self.items[len(self._names) + len(names)] = item
            names.append(_expanded_alias(alias, name, calls[0].this) if alias else name)
            values.append(computed)
        gap = chosen.gap
        rests = tuple(Rest(r.tier, r.why, lambda _: Value({}, gap=gap)) for r in chosen.rests) if gap else ()
        self._extend(Relation(names, values, rests, placed=chosen.placed))

    def _default_name(self, node: exp.Expr) -> str:
        if isinstance(node, exp.PositionalColumn) and int(node.name) <= len(self._scope.row.names):
            return self._scope.row.names[int(node.name) - 1]
        if name := default_name(node, len(self._names), self._scope.reading):
            return name
        self._unnamed += 1
        return f"f{self._unnamed - 1}_"


def _leaves(struct: Relation) -> Relation:
    """The fields, with those of each struct among them in its place."""
    parts = [
        _leaves(value.fields()) if value.fields else Relation([name], [value])
        for name, value in zip(struct.names, struct.values, strict=True)
    ]
    if any(part.gap for part in (struct, *parts)):
        return struct
    return Relation([name for p in parts for name in p.names], [value for p in parts for value in p.values])


def _expanded_alias(alias: str, name: str, pattern: exp.Expr) -> str:
    """DuckDB's `COLUMNS('(.*)_id') AS '\\1'`."""
    found = re.search(pattern.name, name, re.IGNORECASE) if pattern.is_string else None
    groups = [name, *(found.groups("") if found else ())]
    return re.sub(r"\\(\d)", lambda number: "".join(groups[int(number[1]) :][:1]), alias)


def with_unique_names(relation: Relation, reading: Reading) -> Relation:
    """Numbers repeated names, as DuckDB and SQLite do."""
    if len(relation.index) == len(relation.names):
        return relation
    separator = ":" if reading.rules.family == "sqlite" else "_"
    names: dict[str, int] = {}
    for name in relation.names:
        unique = name
        while unique in names:
            names[name] += 1
            unique = f"{name}{separator}{names[name]}"
        names[unique] = 0
    return Relation(list(names), relation.values, relation.rests, relation.rows, relation.placed)
