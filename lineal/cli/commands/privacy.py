"""`lineal privacy`"""

from typing import Annotated, Literal

import typer

from lineal.cli.output import AsOfOption, JsonOption, print_json
from lineal.cli.saving import OutputOption, save
from lineal.errors import InputError

_LISTED = 50
TagsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--tag", metavar="TAG", help="Follow this tag, in place of pii, phi and the like. Repeat it."
    ),
]


def privacy(
    name: Annotated[str | None, typer.Argument(help="Only this dataset or column.")] = None,
    tags: TagsOption = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List more than {_LISTED} of each kind.")
    ] = False,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show where personal data goes. See also `privacy audit`, `privacy subject` and `privacy suggest`."""
    from lineal.cli.asking import ask_as_of
    from lineal.cli.privacy_text import print_privacy
    from lineal.questions.privacy import get_privacy

    report = ask_as_of(as_of, get_privacy, name, tags=",".join(tags or ()))
    if as_json:
        print_json(report.exposures)
    else:
        print_privacy(report, bool(name or tags), None if everything else _LISTED)


def audit(
    output: OutputOption = None,
    form: Annotated[
        Literal["html", "csv"] | None,
        typer.Option("--format", case_sensitive=False, help="By default as the file ends, or else HTML."),
    ] = None,
    tags: TagsOption = None,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report where each kind of personal data enters, lives and leaves, by which jobs, and who owns it."""
    from lineal.analysis.privacy.audit import audit_csv, audit_html
    from lineal.cli.asking import ask_as_of
    from lineal.questions.privacy import get_privacy

    ending = output.suffix.lower().removeprefix(".") if output else ""
    chosen = "json" if as_json else form or ending or "html"
    if chosen not in ("html", "htm", "csv", "json"):
        raise InputError(
            f"{output} was not written: an audit is HTML, CSV or JSON. End its name in .html, .csv or .json. "
            "For a PDF, print the HTML from a browser."
        )
    report = ask_as_of(as_of, get_privacy, tags=",".join(tags or ()), by_tag=True)
    if chosen == "json":
        save(report.model_dump_json(indent=2) + "\n", output)
    else:
        save(audit_csv(report) if chosen == "csv" else audit_html(report), output)


def subject(
    name: Annotated[str, typer.Argument(help="The column that identifies a person, like customers.email.")],
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the datasets to search for a data subject's request, and the columns to search them by."""
    from lineal.cli.asking import ask_as_of
    from lineal.cli.privacy_text import print_search
    from lineal.questions.privacy import get_subject_search

    (print_json if as_json else print_search)(ask_as_of(as_of, get_subject_search, name))


def suggest(as_json: JsonOption = False) -> None:
    """List untagged columns whose names look personal. Nothing is tagged."""
    from lineal.cli.asking import ask
    from lineal.cli.privacy_text import print_suggestions
    from lineal.questions.privacy import get_privacy

    (print_json if as_json else print_suggestions)(ask(get_privacy).suggestions)


COMMANDS = {
    "privacy": privacy,
    "privacy.audit": audit,
    "privacy.subject": subject,
    "privacy.suggest": suggest,
}
