"""Prints the API's OpenAPI document, from which the UI's types are generated."""

import json
from typing import NoReturn

from lineal.api.app import create_api


def _never_called() -> NoReturn:
    raise NotImplementedError


if __name__ == "__main__":
    print(json.dumps(create_api(_never_called, _never_called).openapi(), indent=2))
