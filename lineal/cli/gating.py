"""Turns the gate's options into a push, and its verdict into text."""

import re
import shlex
import textwrap
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from lineal.analysis.diff.markdown import render
from lineal.cli.output import counted, printable
from lineal.errors import InputError
from lineal.model.diff import Diff
from lineal.model.review import ChangeRequest, ChangeSummary, Part, Push, Verdict

Model = TypeVar("Model", bound=BaseModel)

_NO_OWNER = "(no owner)"
_NAMES_LISTED = 5
_MOST_OUTCOME_CHARACTERS = 8000
"""What a pull request's comment has room for beside the diff."""
_OPTIONS = {"key": "--change", "head": "--commit", "approvals": "--approved-by"}
_APPROVAL = re.compile(r"(?P<handle>.+?)(?:@(?P<commit>.*))?")


def push_of(key: str, approved_by: list[str], *, commit: str | None, **about: str | None) -> Push:
    """Without its diff yet, so that a bad option is refused before the work."""
    words = (word for given in approved_by for word in given.replace(",", " ").split())
    approvals = [found.groupdict() for found in map(_APPROVAL.fullmatch, words) if found]
    if not commit and any(each["commit"] for each in approvals):
        raise InputError("--approved-by HANDLE@COMMIT needs the pull request's head. Give it with --commit.")
    empty = Diff(changes=[], affected=[], owners=[], unknown=[])
    given = {name: value or None for name, value in about.items()}
    return checked(Push, key=key, diff=empty, head=commit or None, approvals=approvals, **given)


def checked(model: type[Model], **fields: object) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        option = _OPTIONS.get(str(fault["loc"][0]), f"--{fault['loc'][0]}")
        remedy = {"url": "Give an http or https address.", "head": "Give a commit's hash."}
        cause = remedy.get(str(fault["loc"][-1]).replace("commit", "head"), f"{fault['msg']}.")
        raise InputError(f"{option} cannot be {str(fault['input'])[:80]!r}. {cause}") from None


def headline(request: ChangeSummary) -> str:
    missing = ", ".join(owner or _NO_OWNER for owner in request.missing) or "owners in other DAGs"
    state = "passes" if request.passed else f"waits for {missing}"
    return printable(f"{request.key}, revision {request.revision}: {state}.")


def outcome(request: ChangeRequest) -> str:
    diff = request.diff
    reach = f"{len(diff.affected):,} affected, {len(diff.unknown):,} unknown"
    lines = [headline(request), f"{counted(len(diff.changes), 'change')}, {reach}."]
    for part in sorted(request.parts, key=lambda part: bool(part.acknowledgements)):
        lines += _part_lines(part)
    if isinstance(request, Verdict):
        lines += [f"  Not counted: @{handle} {why}." for handle, why in request.ignored_approvals.items()]
    if not request.passed:
        lines.append(
            "An owner approves the pull request, or runs as their Airflow user: "
            f"lineal acknowledge {shlex.quote(request.key)} --revision {request.revision}"
        )
    return printable("\n".join(lines))


def write_report(request: ChangeRequest, path: Path) -> None:
    # Indented text is code to Markdown, so no name in it can become a link or a mention.
    status = textwrap.indent(outcome(request)[:_MOST_OUTCOME_CHARACTERS], "    ")
    try:
        path.write_text(f"## Lineage gate\n\n{status}\n\n{render(request.diff)}", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check the path.") from error


def _part_lines(part: Part) -> list[str]:
    owner = part.owner or _NO_OWNER
    if part.acknowledgements:
        return [f"  Acknowledged: {owner}, by {_listed([each.person for each in part.acknowledgements])}"]
    people = _listed(part.people) if part.owner else "anyone but the author"
    return [
        f"  Missing: {owner} ({people})",
        f"    for {_listed(part.assets) or 'what could not be assessed'}",
    ]


def _listed(names: list[str]) -> str:
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
