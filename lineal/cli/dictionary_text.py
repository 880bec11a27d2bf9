"""The dictionary and the keys, for people at a terminal."""

from itertools import groupby

from rich.text import Text

from lineal.cli.lines import line, print_lines, section
from lineal.model.dictionary import Conflicts, Dictionary, Entry, Namesakes, TypeConflict
from lineal.model.relationships import Relationships

_NAMES_LISTED = 5


def print_dictionary(found: Dictionary) -> None:
    lines = []
    for _, group in groupby(found.entries, lambda entry: entry.dataset_id):
        entries = list(group)
        if entries[0].column:
            lines.append(line((entries[0].dataset, "bold")))
        lines += [*(each for entry in entries for each in _entry_lines(entry)), Text()]
    lines += section(
        "Glossary", found.terms, lambda term: [line(term.name, (term.definition, "dim"), indent=1)]
    )
    if found.truncated:
        lines += [line(("There is more. Narrow the search, or raise --limit.", "yellow")), Text()]
    print_lines(lines[:-1] or [line("Nothing in the dictionary matches.")])


def _entry_lines(entry: Entry) -> list[Text]:
    indent = 1 if entry.column else 0
    marks = (entry.type, "cyan"), (", ".join(entry.tags), "red"), (", ".join(entry.terms), "magenta")
    lines = [line(entry.column or (entry.dataset, "bold"), *marks, indent=indent)]
    if entry.description:
        origin = entry.inherited_from and f"(from {entry.inherited_from})"
        lines.append(line(entry.description, (origin, "dim"), indent=indent + 2))
    return lines


def print_conflicts(found: Conflicts) -> None:
    lines = section("One name, several origins", found.namesakes, _namesake_lines)
    lines += section("Sources disagree on the type", found.types, _type_lines)
    print_lines(
        lines[:-1] or [line("No name has two origins, and no column's sources disagree on its type.")]
    )


def _namesake_lines(namesakes: Namesakes) -> list[Text]:
    lines = [line((namesakes.name, "cyan"), indent=1)]
    for each in namesakes.meanings:
        copies = [name for name in each.columns if name not in each.origins]
        lines.append(line(_some(each.origins), (f"→ {_some(copies)}" if copies else None, "dim"), indent=2))
    return lines


def _type_lines(conflict: TypeConflict) -> list[Text]:
    sources = (line((each.type, "cyan"), each.column, indent=2) for each in conflict.sources)
    return [line(conflict.column, indent=1), *sources]


def _some(names: list[str]) -> str:
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def print_relationships(found: Relationships) -> None:
    lines = [
        line(
            f"{each.dataset} ({', '.join(each.columns)}) → {each.target} ({', '.join(each.target_columns)})",
            ("one to one" if each.one_to_one else "many to one", "dim"),
        )
        for each in found.relationships
    ]
    advice = (
        "No foreign keys are known. They come from dbt's constraints and tests, and `lineal scan warehouse`."
    )
    print_lines(lines or [line(advice)])
