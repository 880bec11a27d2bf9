"""The state of resolving one statement."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sqlglot import exp
from sqlglot.tokenizer_core import Token, TokenType

from lineal.sql.catalog import Catalog, Folded
from lineal.sql.limits import MAX_CPU_SECONDS, Unresolvable
from lineal.sql.masking import without_credentials
from lineal.sql.names import normalise_path
from lineal.sql.result import Action, ColumnName, TableName
from lineal.sql.source import Source
from lineal.sql.values import NO_COLUMNS, Relation, Value

if TYPE_CHECKING:
    from lineal.sql.scope import Scope

_QUOTED = TokenType.IDENTIFIER


@dataclass
class Write:
    """What a statement puts into one target."""

    action: Action
    target: TableName | None = None
    columns: Relation = NO_COLUMNS
    target_type: Literal["table", "view", "file"] = "table"
    gap: str | None = None
    folded: Folded | None = None
    """The target's entry, if it does not outlive the script."""
    inputs: set[TableName] = field(default_factory=set)
    references: set[ColumnName] = field(default_factory=set)
    reference_gap: str | None = None
    from_client: bool = False


class Reading:
    def __init__(
        self, source: Source, catalog: Catalog, query: Callable[[exp.Expr, Scope], Relation]
    ) -> None:
        self.source = source
        self.rules = source.rules
        self.catalog = catalog
        self.query = query
        """Resolves a subquery. It is handed in because queries and expressions contain each other."""
        self.inputs: set[TableName] = set()
        self.references: set[ColumnName] = set()
        self.reference_gap: str | None = None
        self.has_client_values = False
        self.writes: list[Write] = []
        self.depth = 0
        self._fold, self._fold_quoted = source.rules.case.column, source.rules.case.quoted_column
        self._relations: dict[TableName, Relation] = {}
        self._started = time.monotonic()
        self._started_cpu = time.thread_time()

    def check_time(self) -> None:
        # The CPU clock is slow to read, and cannot be ahead of the wall clock.
        is_late = time.monotonic() - self._started > MAX_CPU_SECONDS
        if is_late and time.thread_time() - self._started_cpu > MAX_CPU_SECONDS:
            raise Unresolvable(f"not resolved within {MAX_CPU_SECONDS} seconds")

    def name(self, node: exp.Expr) -> str:
        """The normalised name of a column or an alias."""
        if type(node) is exp.Identifier:
            args = node.args
            if not args.get("quoted"):
                return self._fold(args["this"])
            if node.arg_key == "alias":
                self.source.keep_alias(node)
            return self._fold_quoted(args["this"])
        if isinstance(node, exp.Literal):
            self.source.keep(node)
            return self._fold_quoted(node.name)
        inner = node.args.get("this")
        return self.name(inner) if isinstance(inner, exp.Expr) else self._fold(node.name)

    def token_name(self, token: Token) -> str:
        return self._fold_quoted(token.text) if token.token_type is _QUOTED else self._fold(token.text)

    def alias(self, node: exp.Expr) -> tuple[str | None, list[str]]:
        """The alias of a table, and those of its columns."""
        alias = node.args.get("alias")
        if alias is None:
            return None, []
        if type(alias) is not exp.TableAlias:
            return self.name(alias), []
        own, columns = alias.args.get("this"), alias.args.get("columns")
        return self.name(own) if own else None, [self.name(column) for column in columns] if columns else []

    def table_parts(self, table: exp.Expr) -> tuple[str, ...]:
        this = table.args.get("this")
        if type(this) is exp.DynamicIdentifier:
            this = this.this
        if isinstance(this, exp.Literal):
            self.source.keep(this)
            return self.table_parts(exp.to_table(this.name, dialect=self.rules.dialect))
        if isinstance(this, exp.Parameter) and self.rules.family == "tsql":
            return (f"@{this.name.lower()}",)
        nodes = [table.args.get("catalog"), table.args.get("db")]
        nodes += this.flatten() if isinstance(this, exp.Dot) else [this]
        if nodes[0] and not nodes[1]:
            nodes[1] = exp.to_identifier(self.rules.default_schema)
        return tuple([self._table_part(node) for node in nodes if node])

    def _table_part(self, node: exp.Expr) -> str:
        if type(node) is not exp.Identifier:
            raise Unresolvable("a table's name is only known at run time")
        args, case = node.args, self.rules.case
        name = case.quoted_table(args["this"]) if args.get("quoted") else case.table(args["this"])
        return f"##{name}" if args.get("global_") else f"#{name}" if args.get("temporary") else name

    def table_name(self, table: exp.Expr, is_new: bool = False) -> TableName:
        return self.catalog.complete(self.table_parts(table), is_new)

    def file_name(self, location: exp.Expr) -> TableName:
        self.source.keep(location)
        return TableName((normalise_path(without_credentials(location.name)),), is_file=True)

    def read(self, name: TableName) -> Relation:
        if name not in self.catalog.folded:
            self.inputs.add(name)
        return self.peek(name)

    def peek(self, name: TableName) -> Relation:
        """A table's columns, without counting it as an input."""
        if folded := self.catalog.folded.get(name):
            return self.unfold(folded)
        if name not in self._relations:
            self._relations[name] = self.catalog.relation(name)
        return self._relations[name]

    def unfold(self, folded: Folded) -> Relation:
        folded.was_read = True
        self.inputs |= folded.inputs
        self.references |= folded.references
        self.has_client_values |= folded.from_client
        return folded.relation

    def refer(self, value: Value) -> Value:
        """Notes that the statement names this column."""
        self.references.update(value.origins)
        if value.gap and not value.operands:
            self.reference_gap = self.reference_gap or value.gap
        return value

    def variable(self, name: str) -> Value | None:
        folded = self.catalog.variables.get(name.lower())
        return self.unfold(folded).values[0] if folded else None

    def record(self, write: Write) -> Write:
        write.inputs |= self.inputs
        write.references |= self.references
        write.reference_gap = self.reference_gap or write.columns.rows.gap
        is_fed = write.inputs - {write.target}
        write.from_client = self.has_client_values and not is_fed and write.action not in ("query", "delete")
        self.writes.append(write)
        return write
