"""`lineal graph-changes`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import JsonOption, console, print_json, printable

if TYPE_CHECKING:
    from lineal.model.graph_changes import ChangedDataset, Flow

_STYLES = {"+": "green", "-": "red", "~": "yellow"}
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


def graph_changes(
    name: Annotated[
        str | None, typer.Argument(help="Only this dataset, its sources and what it feeds.")
    ] = None,
    since: Annotated[
        str, typer.Option(metavar="TIME", help="A date, an ISO time, or an age like 36h.")
    ] = "7d",
    until: Annotated[str | None, typer.Option(metavar="TIME", help="The later time, if not now.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how datasets, columns, jobs and the flows between them differ between two times."""
    from rich.text import Text

    from lineal.cli.asking import ask_as_of
    from lineal.questions.incidents import get_graph_changes

    result = ask_as_of(until, get_graph_changes, since, name)
    if as_json:
        print_json(result)
        return
    period = f"from {result.since:%Y-%m-%d %H:%M} to {result.until:%Y-%m-%d %H:%M} UTC"
    lines = [Text(f"Changes {period}" if result.datasets else f"No changes {period}.")]
    for dataset in result.datasets:
        sign = _SIGNS[dataset.change]
        lines.append(Text(printable(f"{sign} {dataset.name}  {dataset.type}"), f"bold {_STYLES[sign]}"))
        lines += [Text(f"    {printable(line)}", _STYLES[line[0]]) for line in _details(dataset)]
    console().print(Text("\n").join(lines))


def _details(dataset: "ChangedDataset") -> Iterator[str]:
    yield from (f"~ code of {job}" for job in dataset.jobs_edited)
    yield from (f"~ column {each.name}  {each.before} → {each.after}" for each in dataset.columns_retyped)
    for sign, jobs, inputs, columns, flows in (
        ("-", dataset.jobs_removed, dataset.inputs_removed, dataset.columns_removed, dataset.flows_removed),
        ("+", dataset.jobs_added, dataset.inputs_added, dataset.columns_added, dataset.flows_added),
    ):
        yield from (f"{sign} written by {job}" for job in jobs)
        yield from (f"{sign} reads {each}" for each in inputs)
        yield from (f"{sign} column {each.name}  {each.type or ''}".rstrip() for each in columns)
        yield from (f"{sign} {_flow(each)}" for each in flows)


def _flow(flow: "Flow") -> str:
    if flow.relation == "direct":
        return f"{flow.column or 'values'} from {flow.source}"
    return f"{flow.column or 'rows'} picked by {flow.source}"


COMMANDS = {"graph-changes": graph_changes}
