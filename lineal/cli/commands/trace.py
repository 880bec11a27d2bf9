"""`lineal trace`"""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

from lineal.cli.output import AsOfOption, JsonOption, console, print_json, printable

if TYPE_CHECKING:
    from rich.text import Text

    from lineal.model.results import Edge, Node, Trace

_DEEPEST_INDENT = 40


def trace(
    name: Annotated[str, typer.Argument(help="A dataset or column, or any unambiguous ending of one.")],
    up: Annotated[bool, typer.Option("--up", help="Only where it comes from.")] = False,
    down: Annotated[bool, typer.Option("--down", help="Only where it goes.")] = False,
    depth: Annotated[int | None, typer.Option(min=0, help="At most this many hops.")] = None,
    indirect: Annotated[
        bool, typer.Option("--indirect", help="Also follow joins, filters and conditions.")
    ] = False,
    as_of: AsOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show where a dataset or column comes from, and where it goes."""
    from lineal.analysis.trace import Direction
    from lineal.analysis.walk import MAX_NODES
    from lineal.cli.asking import ask_as_of
    from lineal.questions.graph import get_trace

    direction: Direction = "both" if up == down else "up" if up else "down"
    result = ask_as_of(
        as_of, get_trace, name, direction=direction, depth=depth, indirect=indirect, limit=MAX_NODES
    )
    if as_json:
        print_json(result)
    else:
        _print_trace(result, direction, indirect)


def _print_trace(result: "Trace", direction: str, indirect: bool) -> None:
    from rich.text import Text

    start = result.nodes[0]
    lines = [_line(start, None, "bold")]
    for heading, side in (("Comes from", "up"), ("Goes to", "down")):
        if direction in (side, "both"):
            branches = _tree(result, side)
            hint = (
                " Try --indirect for conditions, joins and filters."
                if start.type == "column" and not indirect
                else ""
            )
            lines += [Text(), Text(heading, "bold"), *(branches or [Text(f"  Nothing known.{hint}", "dim")])]
    if result.truncated:
        lines += [
            Text(),
            Text("There is more beyond this. Trace from a name at the edge, or raise --depth.", "yellow"),
        ]
    console().print(Text("\n").join(lines))


def _tree(result: "Trace", side: str) -> list["Text"]:
    """Each node opens once, where it is nearest to the start."""
    from rich.text import Text

    nodes = {node.id: node for node in result.nodes}
    children: dict[str, dict[str, Edge]] = defaultdict(dict)
    for edge in result.edges:
        near, far = (edge.target_id, edge.source_id) if side == "up" else (edge.source_id, edge.target_id)
        if near != far:
            children[near].setdefault(far, edge)
    start = result.nodes[0].id
    parents = {start: start}
    queue = [start]
    for near in queue:
        queue += [far for far in children[near] if far not in parents]
        parents |= {far: near for far in children[near] if far not in parents}

    def below(near: str, indent: str) -> list[tuple[str, str, str, bool]]:
        last = len(children[near]) - 1
        return [(near, far, indent, index == last) for index, far in enumerate(children[near])][::-1]

    lines = []
    stack = below(start, "")
    while stack:
        near, far, indent, is_last = stack.pop()
        line = Text()
        line.append(indent + ("└─ " if is_last else "├─ "), "dim").append(
            _line(nodes[far], children[near][far])
        )
        if parents[far] == near and far != start:
            stack += below(far, (indent + ("   " if is_last else "│  "))[-3 * _DEEPEST_INDENT :])
        elif children[far]:
            line.append("  (opened elsewhere)", "dim")
        lines.append(line)
    return lines


def _line(node: "Node", edge: "Edge | None", style: str = "") -> "Text":
    from rich.text import Text

    line = Text().append(printable(node.name), style)
    if node.type not in ("column", "table"):
        line.append(f"  {printable(node.type)}", "cyan")
    if edge and edge.kind == "indirect":
        line.append("  indirect", "magenta")
    if edge and edge.jobs and edge.jobs != [node.name]:
        line.append(f"  via {printable(', '.join(edge.jobs))}", "dim")
    if node.gap:
        line.append(f"  (gap: {printable(node.gap)})", "yellow")
    return line


COMMANDS = {"trace": trace}
