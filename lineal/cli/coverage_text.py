"""Coverage, for people at a terminal."""

from collections.abc import Sequence

from rich.text import Text

from lineal.cli.output import console, counted, printable
from lineal.model.coverage import Coverage, Listed, ManualStep, Share

_DAYS_SHOWN = 8


def print_coverage(coverage: Coverage, most: int | None) -> None:
    """At most `most` lines of each list."""
    if not coverage.total:
        print(f"There are no assets to count in {printable(coverage.environment)}. Run a DAG or dbt first.")
        return
    headline = (
        f"{coverage.percent:g}% covered: {coverage.covered:,} of {counted(coverage.total, 'asset')} "
        f"in {coverage.environment} with lineage and an owner."
    )
    sections = {
        "Trend": [_share(each, str(each.day)) for each in coverage.trend[-_DAYS_SHOWN:]]
        if len(coverage.trend) > 1
        else [],
        "By DAG": [_share(each, each.name) for each in coverage.by_dag],
        "By owner": [_share(each, each.name) for each in coverage.by_owner],
        "Not covered": _listed(coverage.gaps),
        "Tasks that sent no lineage": _listed(coverage.silent_tasks),
        "Orphans": _listed(coverage.orphans),
        "Unresolved columns": _listed(coverage.unresolved_columns),
        "Final tables with no registered consumer": _listed(coverage.unconsumed),
        "Manual steps": [_manual_step(each) for each in coverage.manual_steps],
    }
    lines = [Text(printable(headline), "bold")]
    for heading, entries in sections.items():
        if entries:
            lines += [Text(), Text(heading, "bold"), *entries[:most]]
        if most is not None and len(entries) > most:
            lines.append(Text(f"  and {len(entries) - most:,} more; --all lists them", "dim"))
    console().print(Text("\n").join(lines))


def _share(share: Share, label: str) -> Text:
    return _line(f"{share.percent:5.1f}%  {label}", f"{share.covered:,} of {share.total:,}")


def _listed(entries: Sequence[Listed]) -> list[Text]:
    return [_line(each.name, each.reason or "") for each in entries]


def _manual_step(step: ManualStep) -> Text:
    line = _line(step.name, f"review by {step.review_by or 'no date'}")
    return line.append("  overdue", "red") if step.overdue else line


def _line(text: str, note: str) -> Text:
    return Text(f"  {printable(text)}").append(note and f"  {printable(note)}", "dim")
