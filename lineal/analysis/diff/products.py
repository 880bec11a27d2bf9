"""What the edited jobs of one side make of a dataset, in a form that can be compared."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lineal.analysis.diff.changes import name_of
from lineal.analysis.diff.sides import Job
from lineal.analysis.walk import Place
from lineal.ingest.claim import Claim, TableRows
from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.statement_claims import ColumnsOf, locator, resolve_statement
from lineal.model import identity
from lineal.model.observation import Statement
from lineal.sql.fingerprints.scripts import fingerprint, one_after_another
from lineal.sql.fingerprints.terms import Shape, Term, term
from lineal.sql.masking import Mask
from lineal.sql.result import Session

Naming = Callable[[Dataset, str | None], str]
_NO_COLUMN = re.compile(r"no column (.+) in (?:any table|its subquery)")


@dataclass
class Product:
    shape: Shape | None = None
    code: Term | None = None
    """Stands for the code that could not be taken apart."""
    defines: bool = False
    """The jobs settle which columns there are, and do not just fill some."""
    sources: dict[str, set[Place]] = field(default_factory=lambda: defaultdict(set))
    gaps: list[str] = field(default_factory=list)
    named: set[tuple[Dataset | None, str]] = field(default_factory=set)
    """The columns that the SQL names. Under None are those that none of its tables or subqueries has."""

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.shape.columns] if self.shape else []


def own_name(dataset: Dataset, column: str | None) -> str:
    return column or name_of(dataset)


def product_of(
    dataset: Dataset, jobs: list[Job], columns_of: ColumnsOf, naming: Naming, literals: Mask
) -> Product:
    product = Product()
    for job in sorted(jobs, key=lambda job: job.report.key):
        explained = [
            _add(product, dataset, each, columns_of, naming, literals) for each in job.lineage.statements
        ]
        if not any(explained):
            inputs = sorted(naming(each, None) for each in job.declared_inputs)
            product.code = _joined(product.code, term(repr((_code_of(job), inputs))))
            product.defines |= job.report.kind != "task"
    return product


def _add(
    product: Product,
    dataset: Dataset,
    statement: Statement,
    columns_of: ColumnsOf,
    naming: Naming,
    literals: Mask,
) -> bool:
    """Whether the statement writes the dataset."""
    resolved = resolve_statement(statement, columns_of, literals)
    claim = next((each for each in resolved.claims if each.output == dataset), None)
    if claim is None:
        return False
    locate = locator(statement)
    session = Session(
        identity.dialect_of(statement.instance) or "",
        lambda name: columns_of(locate(name)),
        statement.database,
        tuple(statement.search_path),
    )
    script = fingerprint(resolved.masked.sql, session, lambda name, column: naming(locate(name), column))
    target = statement.target and dataset_of(statement.target)
    shapes = [s for name, s in script.written.items() if (locate(name) if name else target) == dataset]
    for shape in shapes:
        if statement.target_mode == "insert_by_position":
            shape = shape.named(
                [*map(dataset.column_name, statement.target_columns or columns_of(dataset) or ())]
            )
        shape = replace(shape, columns=[(dataset.column_name(name), value) for name, value in shape.columns])
        product.shape = one_after_another(product.shape, shape) if product.shape else shape
    product.code = _joined(product.code, script.unread)
    product.defines |= claim.defines_columns or claim.output_type is not None
    product.gaps += [claim.gap] if claim.gap else []
    _add_sources(product, claim)
    return True


def _add_sources(product: Product, claim: Claim) -> None:
    rows: TableRows = defaultdict(list)
    claim.write_rows(0, 0, rows)
    columns = {column_id: (dataset_id, name) for column_id, dataset_id, name, *_ in rows["columns"]}
    tables = {each.id: each for each in (*claim.inputs, claim.output) if each}
    reasons = (_NO_COLUMN.fullmatch(reason or "") for _, reason in claim.columns.values())
    product.named.update((None, found[1]) for found in reasons if found)
    for target, source, relation, _ in claim.edges:
        if relation == "reference":
            product.named.add((tables[columns[source][0]], columns[source][1]))
        if relation == "direct" and target in columns:
            product.sources[columns[target][1]].add(Place(source, columns[source][0]))


def _joined(first: Term | None, second: Term | None) -> Term | None:
    return term("and", first, second) if first and second else first or second


def _code_of(job: Job) -> str | None:
    code = job.report.code
    if code and code.language == "python" and code.text:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            return ast.dump(ast.parse(code.text))
    return job.digest
