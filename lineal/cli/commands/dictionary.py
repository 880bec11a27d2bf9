"""`lineal dictionary` and `lineal relationships`"""

from typing import Annotated

import typer

from lineal.cli.output import JsonOption, print_json
from lineal.cli.saving import OutputOption, save


def dictionary(
    name: Annotated[str | None, typer.Argument(help="Only this dataset or column.")] = None,
    search: Annotated[
        str,
        typer.Option(metavar="WORDS", help="Only entries with these in a name, description, tag or term."),
    ] = "",
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="The most entries to list.")] = 2000,
    as_json: JsonOption = False,
) -> None:
    """Show what datasets and columns mean. See also `dictionary conflicts`."""
    from lineal.cli.asking import ask
    from lineal.cli.dictionary_text import print_dictionary
    from lineal.questions.dictionary import get_dictionary

    (print_json if as_json else print_dictionary)(ask(get_dictionary, name, search, limit))


def conflicts(
    column: Annotated[str | None, typer.Argument(help="Only columns of this name, like status.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List columns that share a name but not an origin, and those whose sources' types disagree."""
    from lineal.cli.asking import ask
    from lineal.cli.dictionary_text import print_conflicts
    from lineal.questions.dictionary import get_conflicts

    (print_json if as_json else print_conflicts)(ask(get_conflicts, column))


def relationships(
    name: Annotated[str | None, typer.Argument(help="Only the keys around this dataset.")] = None,
    depth: Annotated[int, typer.Option(min=0, help="How many keys away from the dataset to go.")] = 1,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print an ER diagram for Mermaid.")] = False,
    output: OutputOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the foreign keys between tables. `--output` writes them as an ER diagram for Mermaid."""
    from lineal.cli.asking import ask
    from lineal.cli.dictionary_text import print_relationships
    from lineal.questions.relationships import get_relationships

    found = ask(get_relationships, name, depth=depth)
    if as_json:
        save(found.model_dump_json(indent=2) + "\n", output)
    elif mermaid or output:
        save(found.mermaid, output)
    else:
        print_relationships(found)


COMMANDS = {"dictionary": dictionary, "dictionary.conflicts": conflicts, "relationships": relationships}
