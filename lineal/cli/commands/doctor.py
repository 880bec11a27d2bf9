"""`lineal doctor`"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lineal.cli.output import JsonOption, console, printable
from lineal.discovery import added
from lineal.errors import LinealError
from lineal.model.checkup import Finding

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def doctor(
    project_dir: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="The dbt project to check.")
    ] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Check the set-up, and say how to mend it. Exits with 1 if something is broken."""
    findings = list(_findings(project_dir))
    if as_json:
        print(json.dumps([vars(finding) for finding in findings], indent=2))
    else:
        _print_findings(findings)
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)


def _findings(project_dir: Path) -> Iterator[Finding]:
    from lineal.analysis.health import checks

    integrations = sorted(added("lineal.checks"), key=lambda entry: entry.name)
    for subject, check in [("Store", checks), *((entry.name, entry.load()) for entry in integrations)]:
        try:
            yield from check(project_dir)
        except LinealError as error:
            yield Finding("problem", subject, str(error))


def _print_findings(findings: list[Finding]) -> None:
    from rich.text import Text

    width = max(len(finding.subject) for finding in findings)
    terminal = console()
    for finding in findings:
        level = f"{finding.level:8}", _STYLES[finding.level]
        terminal.print(
            Text.assemble(level, (f"{finding.subject:{width}}  ", "bold"), printable(finding.detail))
        )
        if finding.remedy:
            terminal.print(f"{'':{width + 10}}→ {printable(finding.remedy)}")


COMMANDS = {"doctor": doctor}
