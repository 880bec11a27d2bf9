"""Why a column has no direct source, beyond the reasons that the resolver gives."""

SOURCE = "source"
"""No known job writes the dataset."""
SEED = "seed"
"""The rows are part of the project, so there is nothing further up to know."""
FROM_CLIENT = "values supplied by the job's code"
NO_COLUMN_LINEAGE = "only table lineage was reported"
NOT_COMPILED = "not compiled"
NOT_MAPPED = "no source was reported for this column"
NOT_WRITTEN = "not set by the job's SQL"
NOT_SHOWN = "written by a DAG that you may not read"
LAUNCHED_DBT = "launched dbt"
"""The gap of a task's try, which dbt's own report fills."""

SETTLED_REASONS = (None, "constant", "indirect", SOURCE, SEED)
"""A column with any other reason has a gap."""


def doubt(reason: str | None) -> int:
    """Of several writes to one column, the one that ranks highest here speaks for it."""
    return {"constant": 0, "indirect": 1, None: 2}.get(reason, 3)
