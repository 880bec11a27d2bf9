"""What the edited jobs of one side make of a dataset, in a form that can be compared."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from lineal.analysis.diff.sides import Job
from lineal.analysis.walk import Place
from lineal.ingest.claim import Claim, TableRows
from lineal.ingest.literals import Mask
from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.statement_claims import ColumnsOf, locator, resolve_statement
from lineal.model import identity
from lineal.model.observation import Statement
from lineal.sql.fingerprints.scripts import fingerprint, one_after_another
from lineal.sql.fingerprints.terms import Shape, Term, term
from lineal.sql.result import Session

Naming = Callable[[Dataset, str | None], str]
RENDERED = "(rendered)"
_MASKED = re.compile(r"\*\*\*[0-9a-f]{6}")
_MOMENT = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)([T ]?\d\d:?\d\d:?\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?)?")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_RECENT_SECONDS = 2 * 86400


@dataclass
class Product:
    shape: Shape | None = None
    code: Term | None = None
    """Stands for the code that could not be taken apart."""
    defines: bool = False
    """The jobs settle which columns there are, and do not just fill some."""
    sources: dict[str, set[Place]] = field(default_factory=lambda: defaultdict(set))
    gaps: list[str] = field(default_factory=list)


class Literals:
    """Masks as the store does, and gives all that the moment or the target rendered one value."""

    def __init__(self, key: bytes, jobs: list[Job]) -> None:
        self._mask = Mask(key, "\n".join(job.source for job in jobs))
        self._times = [job.observation.at for job in jobs]
        self._targets = {
            name.lower()
            for job in jobs
            for name in (
                job.observation.scope.target,
                *job.observation.scope.key.rpartition("/")[2].split("."),
            )
            if name and job.observation.scope.family
        }

    def __call__(self, value: str) -> str:
        masked = value if _MASKED.fullmatch(value) else self._mask(value)
        return RENDERED if masked != value and self._is_rendered(value) else masked

    def _is_rendered(self, value: str) -> bool:
        if moment := _MOMENT.fullmatch(value):
            with suppress(ValueError):
                day = datetime(int(moment[1]), int(moment[2]), int(moment[3]), 12, tzinfo=UTC).timestamp()
                return any(abs(day - at) <= _RECENT_SECONDS for at in self._times)
        return bool(_UUID.fullmatch(value)) or value.lower() in self._targets


def product_of(
    dataset: Dataset, jobs: list[Job], columns_of: ColumnsOf, naming: Naming, literals: Literals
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
    literals: Literals,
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
    for target, source, relation, _ in claim.edges:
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
