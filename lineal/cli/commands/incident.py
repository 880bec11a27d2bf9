"""`lineal incident` and `lineal signals`"""

from typing import Annotated

import typer

from lineal.cli.output import AsOfOption, JsonOption, print_json

_Since = Annotated[
    str, typer.Option(metavar="TIME", help="The start: a date, an ISO time, or an age like 36h.")
]


def incident(
    name: Annotated[str, typer.Argument(help="The dashboard, metric, table or column that looks wrong.")],
    since: _Since = "3d",
    everything: Annotated[bool, typer.Option("--all", help="Also show the evidence at every hop.")] = False,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the likely causes of a wrong number, and say what else is affected and whom to tell."""
    from lineal.cli.asking import ask_as_of
    from lineal.cli.incident_text import print_incident
    from lineal.questions.incidents import get_incident

    result = ask_as_of(as_of, get_incident, name, since=since)
    if as_json:
        print_json(result)
    else:
        print_incident(result, everything)


def signals(
    name: Annotated[str, typer.Argument(help="A dataset, or one of its columns.")],
    since: _Since = "4w",
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a dataset's rows, freshness, durations and tests over time, and what changed when."""
    from lineal.cli.asking import ask_as_of
    from lineal.cli.incident_text import print_signals
    from lineal.questions.incidents import get_signals

    result = ask_as_of(as_of, get_signals, name, since=since)
    if as_json:
        print_json(result)
    else:
        print_signals(result)


COMMANDS = {"incident": incident, "signals": signals}
