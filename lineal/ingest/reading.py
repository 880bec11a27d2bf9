"""Turns one report of a job's lineage into claims. Pure, so that it can run in another process."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from lineal.ingest.claim import Claim, TableRows
from lineal.ingest.names import Dataset, dataset_of
from lineal.ingest.statement_claims import ColumnsOf, resolve_statement
from lineal.model.observation import ColumnMapping, Lineage, OutputNote
from lineal.model.reasons import FROM_CLIENT, NO_COLUMN_LINEAGE, SETTLED_REASONS
from lineal.store.ids import NOTHING, id_of, to_json

DATE_LITERAL = re.compile(r"'(?:[a-z_]+__)?\d{4}[\d T:.+Z/-]*'")
"""A date or a time, also as the id of a DAG run."""


@dataclass
class Reading:
    id: int
    code_id: int
    slots: dict[int, int]
    """Claim ids by slot. A later claim takes the place of an earlier one in its slot; others coexist."""
    lookups: dict[int, int]
    """For each dataset whose columns were asked for, a digest of the answer."""
    rows: TableRows = field(default_factory=dict)
    """Empty when the store has them already."""
    counted: list[int | None] = field(default_factory=list)
    """For each statement, the dataset that its row count is about."""
    definitions: dict[int, tuple[list[str], bool]] = field(default_factory=dict)
    """The columns that it gives its outputs, and whether it makes them anew."""
    touched: set[int] = field(default_factory=set)
    gaps: list[str] = field(default_factory=list)
    needs_dates: bool = False
    """Masking kept a date, as it does one that names a column, so another date may resolve differently."""

    def summary(self) -> str:
        """All but the rows, as JSON."""
        pairs = (list(each.items()) for each in (self.slots, self.lookups, self.definitions))
        return to_json([self.id, self.code_id, *pairs, self.counted, list(self.touched), self.gaps])

    @classmethod
    def from_summary(cls, summary: str) -> "Reading":
        reading_id, code_id, slots, lookups, definitions, counted, touched, gaps = json.loads(summary)
        return cls(
            reading_id,
            code_id,
            dict(slots),
            dict(lookups),
            {},
            counted,
            dict(definitions),
            set(touched),
            gaps,
        )


def columns_digest(names: Sequence[str] | None) -> int:
    return id_of(*names) if names else 0


def read_lineage(
    job_id: int, code_id: int, lineage: Lineage, columns_of: ColumnsOf, mask: Callable[[str], str] | None
) -> Reading:
    reading = Reading(0, code_id, {}, {}, defaultdict(list))
    # The columns that the job's earlier statements gave their tables.
    made: dict[int, list[str]] = {}

    def noted_columns_of(dataset: Dataset) -> Sequence[str] | None:
        names = columns_of(dataset)
        if dataset.id not in reading.lookups:
            reading.lookups[dataset.id] = columns_digest(names)
        return names or made.get(dataset.id)

    resolved = []
    for each in lineage.statements:
        resolved.append(resolve_statement(each, noted_columns_of, mask))
        made |= {
            claim.output_id: list(claim.columns) for claim in resolved[-1].claims if claim.settles_columns
        }
    mapped = {dataset_of(mapping.target) for mapping in lineage.mappings}
    for statement in resolved:
        # An INSERT of values cannot say where they came from, and the job's own mappings can.
        for claim in [each for each in statement.from_client if each.output in mapped]:
            statement.claims = [each for each in statement.claims if each is not claim]
            statement.from_client = [each for each in statement.from_client if each is not claim]
    sql_claims = [claim for statement in resolved for claim in statement.claims]
    from_client = [claim for statement in resolved for claim in statement.from_client]
    declared = _declared_claims(lineage, sql_claims, from_client)

    slotted = [(_slot("declared", claim), claim) for claim in declared]
    for statement in resolved:
        for claim in statement.claims:
            if variant := statement.masked.variant:
                slotted.append((id_of("variant", variant, claim.output_id), claim))
            else:
                # The text of an INSERT of values changes with its rows, and still is the same step.
                slotted.append((_slot("" if statement.from_client else statement.shape, claim), claim))
    sign = -1 if lineage.second_hand else 1
    for slot, claim in slotted:
        if lineage.second_hand and code_id == NOTHING:
            # With no version of the code to tell an edit from a branch, an output's latest story stands.
            slot = id_of(claim.output_id)
        while sign * slot in reading.slots:
            slot = id_of(slot)
        reading.slots[sign * slot] = claim.write_rows(job_id, code_id, reading.rows)
        reading.touched.update((claim.output_id, *(dataset.id for dataset in claim.inputs)))
        if claim.settles_columns:
            reading.definitions[claim.output_id] = list(claim.columns), claim.replaces_schema

    reading.gaps = sorted({claim.gap for claim in sql_claims if claim.gap})
    reading.counted = [statement.counted.id if statement.counted else None for statement in resolved]
    slots, lookups = sorted(reading.slots.items()), sorted(reading.lookups.items())
    reading.id = id_of("reading", job_id, code_id, slots, lookups)
    masked = to_json(replace(lineage, statements=[statement.masked for statement in resolved]))
    reading.needs_dates = bool(DATE_LITERAL.search(masked))
    reading.rows["readings"].append((reading.id, job_id, code_id, to_json(slots), to_json(lookups), masked))
    return reading


def _slot(form: str, claim: Claim) -> int:
    return id_of(form, claim.output_id, sorted(dataset.id for dataset in claim.inputs))


def _declared_claims(lineage: Lineage, sql_claims: list[Claim], from_client: list[Claim]) -> list[Claim]:
    """Claims for what the job declared beyond its SQL. Also gives client-fed inserts their inputs."""
    written = {claim.output for claim in sql_claims if claim.output}
    mapped = _mapped_claims([each for each in lineage.mappings if dataset_of(each.target) not in written])
    explained = {dataset for claim in (*sql_claims, *mapped.values()) for dataset in claim.inputs}
    inputs = list(dict.fromkeys(map(dataset_of, lineage.inputs)))
    outputs = list(dict.fromkeys(map(dataset_of, lineage.outputs)))
    queried = [dataset for claim in sql_claims if not claim.output for dataset in claim.inputs]
    unexplained = [dataset for dataset in inputs if dataset not in explained]

    for claim in from_client:
        for dataset in (*queried, *inputs):
            # Reading a table before adding to it, as for a watermark, is no flow worth drawing.
            if dataset != claim.output:
                claim.add_input(dataset, opaque=True)
                claim.gap = claim.gap or FROM_CLIENT

    claims = dict(mapped)
    fed_by_client = {claim.output for claim in from_client}
    targets: list[Dataset | None] = [*outputs] or [*sorted(written), *mapped] or [None]
    notes = {dataset_of(note.ref): note for note in lineage.notes}
    for output in targets:
        if output and (note := notes.get(output)) and note.inputs is not None and output not in written:
            claim = claims.setdefault(output, Claim(output))
            for dataset in map(dataset_of, note.inputs):
                claim.add_input(dataset, opaque=dataset not in claim.inputs)
            continue
        is_explained = output is None or output in written or output in mapped
        sources = unexplained if is_explained else [*inputs, *queried]
        if not is_explained and not sources:
            # An outlet beside SQL that writes stands for what was written.
            sources = sorted(written)
        if output in fed_by_client or (is_explained and not sources):
            continue
        claim = claims.setdefault(output, Claim(output))
        if output not in mapped:
            claim.gap = lineage.reason or NO_COLUMN_LINEAGE
        for dataset in sources:
            claim.add_input(dataset, opaque=True)
    for output, note in notes.items():
        if output in claims and output not in written:
            _add_note(claims[output], output, note)
    return list(claims.values())


def _add_note(claim: Claim, output: Dataset, note: OutputNote) -> None:
    for name, reason in note.reasons.items():
        claim.add_column(output.column_name(name), None, reason)
    claim.gap = note.gap or claim.gap or (None if claim.columns else NO_COLUMN_LINEAGE)
    if claim.gap or any(reason not in SETTLED_REASONS for reason in note.reasons.values()):
        claim.inputs = dict.fromkeys(claim.inputs, True)


def _mapped_claims(mappings: list[ColumnMapping]) -> dict[Dataset | None, Claim]:
    claims: dict[Dataset | None, Claim] = {}
    for mapping in mappings:
        source, target = dataset_of(mapping.source), dataset_of(mapping.target)
        claim = claims.setdefault(target, Claim(target))
        target_id = target.id
        if mapping.target_column and mapping.relation != "reference":
            reason = None if mapping.relation == "direct" else "indirect"
            target_id = claim.add_column(
                target.column_name(mapping.target_column), mapping.expression, reason
            )
        column = source.column_name(mapping.source_column)
        claim.add_edge(source, column, target_id, mapping.relation, mapping.subtype or "")
        claim.add_edge(source, column, target.id, "reference")
    return claims
