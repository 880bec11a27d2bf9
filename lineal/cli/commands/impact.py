"""`lineal impact`"""

from typing import Annotated, Literal

import typer

from lineal.cli.output import AsOfOption, JsonOption, console, print_json, printable

_LISTED = 40
_VERBS = {
    "drop": "Dropping",
    "rename": "Renaming",
    "retype": "Changing the type of",
    "logic": "Changing the logic of",
    "rows": "Changing the rows of",
    "add": "Adding a column to",
}


def impact(
    name: Annotated[str, typer.Argument(help="A dataset or column, or any unambiguous ending of one.")],
    change: Annotated[
        Literal["drop", "rename", "retype", "logic", "rows", "add"],
        typer.Option(case_sensitive=False, help="What happens to it. `rows` and `add` are about a dataset."),
    ] = "drop",
    everything: Annotated[
        bool, typer.Option("--all", help=f"List more than the nearest {_LISTED} of each effect.")
    ] = False,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a change would break, block or silently alter, and who owns it."""
    from lineal.cli.asking import ask_as_of
    from lineal.cli.impact_text import print_impact
    from lineal.questions.impact import get_impact

    result = ask_as_of(as_of, get_impact, name, change=change)
    if as_json:
        print_json(result)
    else:
        console().print(f"{_VERBS[change]} {printable(result.name)}\n", style="bold")
        print_impact(result, paths=True, most=None if everything else _LISTED)


COMMANDS = {"impact": impact}
