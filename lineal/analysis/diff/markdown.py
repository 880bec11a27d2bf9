"""The review report as a pull request's comment."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from lineal.analysis.diff.wording import EFFECTS, by_dataset, contrasted, no_changes, reviewers, shortened
from lineal.analysis.privacy.wording import NEW_EXPOSURE, form_of
from lineal.model.diff import Diff, Edit
from lineal.model.impact import Affected

MAX_BYTES = 55_000
"""GitHub takes 65,536 characters in a comment. The rest is room for what a workflow adds."""
_MOST_ROWS = 64
_MOST_NODES = 20
_LONGEST_TEXT = 240
_LONGEST_LABEL = 40
_NAMES_LISTED = 4


def render(diff: Diff) -> str:
    most = _MOST_ROWS
    while len((text := _report(diff, most)).encode(errors="replace")) > MAX_BYTES and most > 1:
        most //= 2
    return text


def _report(diff: Diff, most: int) -> str:
    worst_first = sorted(diff.affected, key=lambda entry: list(EFFECTS).index(entry.effect))
    # What people look at comes before the tables that lead to it.
    worst_first.sort(key=lambda entry: entry.effect != "breaks" and entry.type in ("table", "view"))
    changes = [_change_row(edit) for edit in diff.changes]
    affected = [
        (_code(e.name), _code(e.type), EFFECTS[e.effect], str(e.hops), _names(e.columns), _owners(e.owners))
        for e in worst_first
    ]
    unknown = [(_code(e.name), _code(e.reason), _owners(e.owners)) for e in diff.unknown]
    asked = [(_code(owner), _names(names)) for owner, names in reviewers(diff).items()]
    exposed = [
        (_code(e.column), _names(e.tags), form_of(e), _names(e.via[:1]), _owners(e.owners))
        for e in diff.privacy
    ]
    blocks = [
        "## Lineage review",
        _summary(diff),
        *_table(NEW_EXPOSURE, ("Place", "Tags", "Form", "From", "Owners"), exposed, most),
        *_table("Changes", ("Dataset", "Column", "Change", "Before", "After"), changes, most),
        *_table("Required reviewers", ("Owner", "For"), asked, most),
        *_table("Affected", ("Asset", "Type", "Effect", "Hops", "Columns", "Owners"), affected, most),
        *_graph(diff, worst_first),
        *_table("Unknown: lineage has a gap", ("Asset", "Reason", "Owners"), unknown, most),
        *_table("Not compared in full", ("Note",), [(_code(note),) for note in diff.notes], most),
    ]
    return "\n\n".join(blocks) + "\n"


def _summary(diff: Diff) -> str:
    if not diff.changes:
        return no_changes(diff)
    effects = Counter(entry.effect for entry in diff.affected)
    parts = [f"{words}: **{effects[effect]:,}**" for effect, words in EFFECTS.items() if effects[effect]]
    parts += [f"unknown: **{len(diff.unknown):,}**"] if diff.unknown else []
    downstream = ", ".join(parts) or "nothing that Lineal knows of"
    cut = " The change reaches further than one answer can hold." if diff.truncated else ""
    return f"Datasets changed: **{len(by_dataset(diff)):,}**. Downstream, {downstream}.{cut}"


def _change_row(edit: Edit) -> tuple[str, ...]:
    before, after = contrasted(edit, _LONGEST_TEXT)
    return _code(edit.dataset), _code(edit.column or ""), edit.kind, _code(before), _code(after)


def _table(title: str, heads: tuple[str, ...], rows: Iterable[tuple[str, ...]], most: int) -> list[str]:
    if not (rows := list(rows)):
        return []
    lines = [f"| {' | '.join(row)} |" for row in (heads, ("---",) * len(heads), *rows[:most])]
    rest = [f"And {len(rows) - most:,} more; `lineal diff --json` lists all."] if len(rows) > most else []
    return [f"### {title}", "\n".join(lines), *rest]


def _names(names: list[str]) -> str:
    listed = ", ".join(map(_code, names[:_NAMES_LISTED]))
    return f"{listed} and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else listed


def _owners(owners: list[str]) -> str:
    return _names(owners) or "no owner"


def _code(text: str) -> str:
    """A code span for a table's cell, where no markup, link or mention takes effect."""
    text = shortened(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip(), _LONGEST_TEXT)
    # Renderers disagree on a bar after a backslash, and some would end the cell there.
    text = text.replace("\\|", "\\\N{ZERO WIDTH SPACE}|").replace("|", "\\|")
    if "`" not in text:
        return f"`{text}`" if text else ""
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"


def _graph(diff: Diff, affected: list[Affected]) -> list[str]:
    """Whole paths to the first of the affected, as many as fit."""
    changed = {edit.cause: edit.dataset for edit in diff.changes}
    kinds = {entry.name: entry.effect for entry in diff.affected} | dict.fromkeys(changed.values(), "changed")
    nodes: dict[str, int] = {}
    edges: dict[tuple[int, int], None] = {}
    for entry in affected:
        path = list(dict.fromkeys(changed.get(step) or _holder(step, kinds) for step in entry.path))
        if len(nodes.keys() | path) <= _MOST_NODES:
            numbers = [nodes.setdefault(name, len(nodes)) for name in path]
            edges |= dict.fromkeys(pairwise(numbers))
    if not edges:
        return []
    styles = {"changed": "stroke:#0969da", "breaks": "stroke:#cf222e", "blocked": "stroke:#bf8700"}
    lines = ["```mermaid", "flowchart LR"]
    for name, number in nodes.items():
        style = f":::{kinds[name]}" if kinds.get(name) in styles else ""
        lines.append(f'  n{number}["{_label(name)}"]{style}')
    lines += [f"  n{source} --> n{target}" for source, target in edges]
    lines += [f"  classDef {kind} {style},stroke-width:3px" for kind, style in styles.items()]
    return ["\n".join([*lines, "```"])]


def _holder(step: str, known: dict[str, str]) -> str:
    """The dataset of a path's step, which may be a column."""
    name = step
    while name and name not in known:
        name = name.rpartition(".")[0]
    return name or step


def _label(name: str) -> str:
    short = shortened(".".join(name.split(".")[-2:]), _LONGEST_LABEL)
    return re.sub(r"[^\w .-]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", short)
