"""The review report, for people at a terminal."""

from rich.text import Text

from lineal.analysis.diff.wording import by_dataset, contrasted, no_changes
from lineal.analysis.privacy.wording import NEW_EXPOSURE
from lineal.cli.impact_text import impact_lines
from lineal.cli.output import console, counted, printable
from lineal.cli.privacy_text import exposure_section
from lineal.model.diff import Diff, Edit

_LONGEST_TEXT = 400
_MOST_LISTED = 50


def print_diff(diff: Diff) -> None:
    lines = [Text(no_changes(diff))]
    if changed := by_dataset(diff):
        lines = [Text(f"Changed: {counted(len(changed), 'dataset')}", "bold")]
        for dataset, edits in changed.items():
            lines.append(Text(f"  {printable(dataset)}").append(f"  {printable(edits[0].path or '')}", "dim"))
            lines += [line for edit in edits for line in _edit_lines(edit)]
        lines += [Text(), *exposure_section(NEW_EXPOSURE, diff.privacy)]
        lines += impact_lines(diff.model_copy(update={"owners": []}), most=_MOST_LISTED)
    if diff.owners:
        lines.append(Text(printable(f"Required reviewers: {', '.join(diff.owners)}"), "bold"))
    lines += [Text(printable(f"Not compared in full: {note}"), "yellow") for note in diff.notes]
    console().print(Text("\n").join(lines))


def _edit_lines(edit: Edit) -> list[Text]:
    before, after = (printable(" ".join(text.split())) for text in contrasted(edit, _LONGEST_TEXT))
    line = Text("    ").append(f"{edit.kind:<8}", "cyan")
    if edit.kind == "renamed":
        return [line.append(f" {before} → {after}")]
    line.append(f" {printable(edit.column or '')}").rstrip()
    if edit.kind == "retyped":
        return [line.append(f"  {before or 'no cast'} → {after or 'no cast'}")]
    sides = (("-", before, "red"), ("+", after, "green"))
    return [line, *(Text(f"      {sign} {text}", colour) for sign, text, colour in sides if text)]
