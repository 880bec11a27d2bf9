"""`lineal gate`, `lineal changes` and `lineal acknowledge`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import JsonOption, print_json, printable
from lineal.errors import InputError

if TYPE_CHECKING:
    from lineal.model.review import ChangeRequest

KEY_HELP = "The change request, such as org/repo#12."


def gate(
    change: Annotated[str, typer.Option(metavar="KEY", help=KEY_HELP)],
    base: Annotated[str | None, typer.Argument(help="As for `lineal diff`.")] = None,
    head: Annotated[str | None, typer.Argument(help="Without both, the stored request is checked.")] = None,
    migration: Annotated[Path | None, typer.Option(help="A file of DDL that belongs to the change.")] = None,
    instance: Annotated[str | None, typer.Option(help="As for `lineal diff`.")] = None,
    dialect: Annotated[str | None, typer.Option(help="As for `lineal diff`.")] = None,
    title: str | None = None,
    url: Annotated[str | None, typer.Option(help="Of the pull request.")] = None,
    author: Annotated[str | None, typer.Option(metavar="HANDLE")] = None,
    commit: Annotated[str | None, typer.Option(help="The pull request's head commit.")] = None,
    approved_by: Annotated[
        list[str] | None,
        typer.Option(metavar="HANDLE[@COMMIT]", help="Every approval that stands. Repeat it, or use commas."),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Also write the outcome here, as Markdown.")] = None,
    close: Annotated[bool, typer.Option("--close", help="Close the request: merged, or given up.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Fail until every owner whom a change affects has acknowledged it."""
    from lineal.cli import gating
    from lineal.cli.asking import ask
    from lineal.questions import changes

    if close:
        print(printable(f"Closed {ask(changes.close_change, change).key}."))
        return
    if base or migration:
        from lineal.cli.diffing import compute_diff

        push = gating.push_of(change, approved_by or [], title=title, url=url, author=author, commit=commit)
        push.diff = compute_diff(base, head, migration=migration, instance=instance, dialect=dialect)
        request: ChangeRequest = ask(changes.push_change, push)
    elif approved_by or commit:
        raise InputError("--approved-by and --commit need the change itself: give BASE and HEAD too.")
    else:
        request = ask(changes.get_change, change)
    if report:
        gating.write_report(request, report)
    if as_json:
        print_json(request)
    else:
        print(gating.outcome(request))
    if not request.passed:
        raise typer.Exit(1)


def list_changes(
    mine: Annotated[bool, typer.Option("--mine", help="Only those that await the logged-in user.")] = False,
    closed: Annotated[bool, typer.Option("--closed", help="The closed ones, in place of the open.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List change requests, and who has yet to acknowledge them."""
    from lineal.cli import gating
    from lineal.cli.asking import ask
    from lineal.questions.changes import get_changes

    found = ask(get_changes, awaiting_me=mine, closed=closed, limit=1000)
    if as_json:
        print_json(found)
    else:
        print("\n".join(map(gating.headline, found)) or "No change requests.")


def acknowledge(
    key: Annotated[str, typer.Argument(help=KEY_HELP)],
    revision: Annotated[int, typer.Option(help="The revision that you read.")],
    note: Annotated[str | None, typer.Option(help="Kept with the acknowledgement.")] = None,
) -> None:
    """Agree to a change. LINEAL_URL names Airflow, and LINEAL_TOKEN is your own Airflow token."""
    from lineal.cli import gating
    from lineal.cli.asking import ask
    from lineal.model.review import Consent
    from lineal.questions.changes import acknowledge_change

    consent = gating.checked(Consent, revision=revision, note=note)
    print(gating.headline(ask(acknowledge_change, key, consent)))


COMMANDS = {"gate": gate, "changes": list_changes, "acknowledge": acknowledge}
