"""The words that the terminal, the audit report and the review report share."""

from lineal.model.privacy import Exposure, Reading

NO_TAGS = "No column is tagged as personal data. Tag one in dbt, in OpenLineage or in a declarations file."
NEW_EXPOSURE = "Personal data reaches new places"
PAST = (
    "Lineage and schemas are those of that time. Tags, declassifications and owners have no history, "
    "so today's are used."
)


def form_of(entry: Exposure | Reading) -> str:
    return "possible" if entry.possible else "masked" if entry.masked else "unmasked"


def path_of(entry: Exposure) -> str | None:
    return f"from {' → '.join(entry.via)}" if entry.via else None
