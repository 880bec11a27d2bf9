"""A schema check as plain text, for a terminal and for a task's log."""

from lineal.cli.output import counted, printable
from lineal.model.guard import Difference, SchemaCheck

_CONSUMERS_LISTED = 20
_ASKED_BY = {
    "contract": "its dbt contract requires",
    "declaration": "its declaration requires",
    "consumers": "its consumers read",
}


def check_text(check: SchemaCheck) -> str:
    schema = "live" if check.live else "latest stored"
    verdict = "passes" if check.passed else "fails"
    expected = counted(len(check.expected), "column")
    lines = [f"The {schema} schema of {check.dataset} {verdict} ({expected} expected)."]
    if not check.expected:
        lines.append("  It has no contract or declaration, and no known consumer names its columns.")
    for difference in check.differences:
        lines.append(f"  {'BREAKING' if difference.breaking else 'allowed '}  {_described(difference)}")
        lines += [
            f"      {each.effect:<7}  {each.name}  ({each.type}; {', '.join(each.owners) or 'no owner'})"
            for each in difference.consumers[:_CONSUMERS_LISTED]
        ]
        if (more := len(difference.consumers) - _CONSUMERS_LISTED) > 0:
            lines.append(f"      and {more:,} more")
    if any(each.breaking and each.change == "retyped" for each in check.differences):
        lines.append("To accept a new type, declare it among the table's expected columns.")
    return printable("\n".join(lines))


def _described(difference: Difference) -> str:
    column, asked_by = difference.column, _ASKED_BY.get(difference.basis or "", "it was")
    if difference.change == "added":
        return f"{column} is new"
    if difference.change == "retyped":
        return f"{column} is {difference.found}, but {asked_by} {difference.expected}"
    return f"{column} is missing, and {asked_by} it" if difference.basis else f"{column} is gone"
