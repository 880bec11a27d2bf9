"""Marks a function of a `Lens` as something that users can ask.

The API serves each as a route, and the CLI calls it on its own store or over HTTP. A question's parameters
come from the path and the query; an action's pydantic parameter comes from the body.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from annotated_types import Ge
from pydantic import StringConstraints

from lineal.analysis.rights import Role

Function = TypeVar("Function", bound=Callable[..., Any])

Name = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]
"""Text that is looked up in the store. PostgreSQL refuses a NUL."""
Hops = Annotated[int, Ge(0)]
READERS: tuple[Role, ...] = ("user", "ci")


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    path: str
    roles: tuple[Role, ...]
    writes: bool = False


ROUTES: dict[Callable[..., Any], Route] = {}


def question(path: str, *, roles: tuple[Role, ...] = READERS) -> Callable[[Function], Function]:
    """Reads the store. Over HTTP it also takes `env` and `as_of`."""
    return _registered(Route("GET", path, roles))


def action(path: str, *, roles: tuple[Role, ...], writes: bool = True) -> Callable[[Function], Function]:
    """Takes a body. If it `writes`, its lens holds the store's one write transaction."""
    return _registered(Route("POST", path, roles, writes))


def _registered(route: Route) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        ROUTES[function] = route
        return function

    return register
