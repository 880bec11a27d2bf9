"""Writes an ER diagram in Mermaid's language. No name can end its quotes, or start a directive or a tag."""

import re

from lineal.model.relationships import Entity, EntityColumn, Relationship


def er_diagram(entities: list[Entity], relationships: list[Relationship]) -> str:
    handles = {entity.id: f"t{number}" for number, entity in enumerate(entities, 1)}
    lines = ["erDiagram"]
    for entity in entities:
        lines.append(f"    {handles[entity.id]}[{_quoted(entity.name)}] {{")
        lines += [f"        {_attribute(column)}" for column in entity.columns]
        lines.append("    }")
    for each in relationships:
        line = "||--o|" if each.one_to_one else "||--o{"
        label = _quoted(", ".join(each.columns))
        lines.append(f"    {handles[each.target_id]} {line} {handles[each.dataset_id]} : {label}")
    return "\n".join(lines) + "\n"


def _attribute(column: EntityColumn) -> str:
    keys = ", ".join(key for key, given in (("PK", column.primary), ("FK", column.foreign)) if given)
    name = _word(column.name)
    comment = "" if name == column.name else _quoted(column.name)
    return " ".join(filter(None, (_word(column.type or "unknown"), name, keys, comment)))


def _word(text: str) -> str:
    word = re.sub(r"[^A-Za-z0-9_()\[\]]", "_", text)
    is_plain = re.match("[A-Za-z_]", word) and not re.match(r"(?i)(pk|fk|uk)\b", word)
    return word if is_plain else f"_{word}"


def _quoted(text: str) -> str:
    # Mermaid takes any line with `direction LR` for that statement, quoted or not.
    special = r"[^\w .,-]|(?<=(?i:direction)) |(?<!\w)_|_(?!\w)"
    return '"' + re.sub(special, lambda match: f"#{ord(match[0])};", text) + '"'
