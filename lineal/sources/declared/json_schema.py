"""The published JSON Schema. `python -m lineal.sources.declared.json_schema` prints it."""

import json
from typing import Any

from lineal.sources.declared import format as written


def json_schema() -> str:
    schema = written.Declarations.model_json_schema()
    for name, definition in schema["$defs"].items():
        section = getattr(written, name)
        _add_spellings(definition, section)
        if issubclass(section, written.Named | written.Member):
            definition["type"] = ["object", "string"]
    _add_spellings(schema, written.Declarations)
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1) + "\n"


def _add_spellings(definition: dict[str, Any], section: type[written.Section]) -> None:
    keys, properties = section.accepted_keys(), definition["properties"]
    definition["properties"] = {key: properties[name] for key, name in keys.items()}
    if required := definition.pop("required", None):
        definition["allOf"] = [
            {"anyOf": [{"required": [key]} for key in keys if keys[key] == name]} for name in required
        ]


if __name__ == "__main__":
    print(json_schema(), end="")
