"""Schema differences and change logs, for people at a terminal."""

from itertools import groupby

from lineal.cli.lines import Part, line, print_lines
from lineal.cli.output import counted
from lineal.model.schemas import LogEntry, SchemaComparison, SchemaDifference

_COLOURS = {"added": "green", "removed": "red"}


def print_comparison(result: SchemaComparison) -> None:
    lines, differing = [line((f"From {result.before} to {result.after}", "bold"))], 0
    for dataset, differences in groupby(result.differences, lambda each: each.dataset):
        differing += 1
        lines += [line(dataset, indent=1), *(line(*_change(each), indent=2) for each in differences)]
    compared = counted(result.compared, "dataset")
    verdict = f"Differences in {differing:,} of {compared}." if differing else f"No difference in {compared}."
    print_lines([*lines, line(verdict)])


def print_log(entries: list[LogEntry]) -> None:
    lines = []
    for (at, dataset), group in groupby(entries, lambda each: (each.at, each.dataset)):
        own = list(group)
        pin = (own[0].job, "dim"), (own[0].run, "dim"), (own[0].commit and own[0].commit[:10], "dim")
        lines.append(line(f"{at:%Y-%m-%d %H:%M} UTC", (dataset, "bold"), *pin))
        lines += [line(*_change(each), indent=1) for each in own]
    print_lines(lines or [line("No changes are known.")])


def _change(entry: SchemaDifference | LogEntry) -> list[Part]:
    values = " → ".join(dict.fromkeys(filter(None, (entry.before, entry.after))))
    column = None if entry.change == "renamed" else entry.column
    word = "code changed" if entry.change == "code" else entry.change
    return [(f"{word:<7}", _COLOURS.get(entry.change, "yellow")), column, values]
