"""A claim: what one job says about how one output is made."""

from dataclasses import dataclass, field
from typing import Any

from lineal.ingest.names import Dataset, column_row
from lineal.model.reasons import doubt
from lineal.store.ids import NOTHING, id_of, to_json

TableRows = dict[str, list[tuple[Any, ...]]]


@dataclass
class Claim:
    output: Dataset | None
    """None for a job that only reads."""
    output_type: str | None = None
    gap: str | None = None
    defines_columns: bool = False
    replaces_schema: bool = False
    inputs: dict[Dataset, bool] = field(default_factory=dict)
    """Each input, and whether more may flow from it than the column edges tell."""
    columns: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    """Each output column's expression and reason."""
    edges: set[tuple[int, int, str, str]] = field(default_factory=set)
    _named_columns: set[tuple[int, int, str, str]] = field(default_factory=set)

    @property
    def output_id(self) -> int:
        return self.output.id if self.output else NOTHING

    @property
    def settles_columns(self) -> bool:
        """Whether `columns` are all that its output has."""
        return self.defines_columns and not self.gap

    def add_input(self, dataset: Dataset, *, opaque: bool) -> None:
        self.inputs[dataset] = opaque or self.inputs.get(dataset, False)

    def add_column(self, name: str, expression: str | None = None, reason: str | None = None) -> int:
        """Add an output column and return its id. Of several writes to it, the least certain speaks."""
        earlier = self.columns.get(name)
        if earlier is None or doubt(reason) > doubt(earlier[1]):
            self.columns[name] = expression, reason
        return self._column(self.output_id, name)

    def add_edge(
        self, source: Dataset, column: str, target_id: int, relation: str, subtype: str = ""
    ) -> None:
        # Naming the columns that it fills does not make a table its own input.
        if relation != "reference" or source != self.output:
            self.inputs.setdefault(source, False)
        self.edges.add((target_id, self._column(source.id, column), relation, subtype))

    def write_rows(self, job_id: int, code_id: int, rows: TableRows) -> int:
        """Append the claim's rows and return its id.

        The id leaves expressions out: under one version of the code they differ only by rendered values.
        """
        edges = sorted(self.edges)
        inputs = sorted((dataset.id, opaque) for dataset, opaque in self.inputs.items())
        reasons = [(name, reason) for name, (_, reason) in self.columns.items()]
        kind = self.output_type, self.gap, self.defines_columns, self.replaces_schema
        claim_id = id_of("claim", job_id, code_id, self.output_id, kind, inputs, reasons, edges)
        defines = to_json(list(self.columns)) if self.settles_columns else None
        rows["claims"].append(
            (claim_id, self.output_id, code_id, self.output_type, self.gap, defines, self.replaces_schema)
        )
        rows["datasets"] += [dataset.row() for dataset in (*self.inputs, self.output) if dataset]
        rows["columns"] += self._named_columns
        rows["dataset_edges"] += [(claim_id, source, self.output_id, opaque) for source, opaque in inputs]
        rows["column_edges"] += [(target, claim_id, *rest) for target, *rest in edges]
        rows["claim_columns"] += [
            (column_row(self.output_id, name)[0], claim_id, position, expression, reason)
            for position, (name, (expression, reason)) in enumerate(self.columns.items())
        ]
        return claim_id

    def _column(self, dataset_id: int, name: str) -> int:
        row = column_row(dataset_id, name)
        self._named_columns.add(row)
        return row[0]
