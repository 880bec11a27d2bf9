"""An impact, for people at a terminal."""

from collections import Counter

from rich.text import Text

from lineal.cli.output import console, counted, printable
from lineal.model.impact import Affected, Effect, Impact, Unknown

HEADINGS: dict[Effect, str] = {
    "breaks": "Will fail",
    "blocked": "Blocked behind a failure",
    "values": "Values change silently",
    "rows": "Rows change silently",
    "schema": "Columns change",
}
_STYLES = {"breaks": "bold red", "blocked": "bold yellow"}
_NOUNS = {"manual": "manual step", "ml_model": "ML model", "ml_feature": "ML feature"}
_COLUMNS_LISTED = 6


def print_impact(impact: Impact, *, paths: bool = False, most: int | None = None) -> None:
    console().print(Text("\n").join(impact_lines(impact, paths=paths, most=most)))


def impact_lines(impact: Impact, *, paths: bool = False, most: int | None = None) -> list[Text]:
    """A section for each effect, of at most `most` entries, then the totals and the owners."""
    sections: list[tuple[Text, list[Affected] | list[Unknown]]] = [
        (
            Text(heading, _STYLES.get(effect, "bold")),
            [each for each in impact.affected if each.effect == effect],
        )
        for effect, heading in HEADINGS.items()
    ]
    sections.append((Text("Unknown: lineage has a gap", "bold magenta"), impact.unknown))
    lines = []
    for heading, entries in sections:
        if entries:
            lines.append(heading.append(f" ({len(entries):,})"))
            lines += [line for entry in entries[:most] for line in _entry_lines(entry, paths)]
            if most is not None and len(entries) > most:
                lines.append(Text(f"  and {len(entries) - most:,} more", "dim"))
            lines.append(Text())
    lines.append(Text(printable(summary(impact))))
    if impact.owners:
        lines.append(Text(printable(f"Owners: {', '.join(impact.owners)}")))
    if impact.truncated:
        lines.append(Text("The change reaches further than one answer can hold.", "yellow"))
    return lines


def summary(impact: Impact) -> str:
    """One sentence of totals."""
    types = Counter(_NOUNS.get(entry.type, entry.type) for entry in impact.affected)
    listed = ", ".join(counted(number, name) for name, number in types.most_common())
    if impact.unknown:
        return f"Affected: {listed or 'nothing for certain'}; unknown for {len(impact.unknown):,} more."
    return f"Affected: {listed}." if listed else "Nothing that Lineal knows of is affected."


def _entry_lines(entry: Affected | Unknown, paths: bool) -> list[Text]:
    line = Text(f"  {printable(entry.name)}")
    line.append(f"  {printable(entry.type)}", "cyan").append(f"  {counted(entry.hops, 'hop')}", "dim")
    line.append(
        f"  {printable(', '.join(entry.owners) or 'no owner')}", "green" if entry.owners else "yellow"
    )
    details = []
    if isinstance(entry, Unknown):
        details.append(entry.reason)
    elif entry.columns:
        more = len(entry.columns) - _COLUMNS_LISTED
        listed = ", ".join(entry.columns[:_COLUMNS_LISTED])
        details.append(f"columns: {listed} and {more:,} more" if more > 0 else f"columns: {listed}")
    if paths:
        details.append(f"path: {' → '.join(entry.path)}")
    return [line, *(Text(f"      {printable(detail)}", "dim") for detail in details)]
