"""What teams have declared in files, apart from assets."""

from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import select

from lineal.analysis.lens import ENVIRONMENT, Lens, once_per_lens
from lineal.model.declared import Declarations
from lineal.store.tables import declarations, scopes

_FILES = (
    select(declarations.c.content)
    .join(scopes, scopes.c.id == declarations.c.scope_id)
    .where(scopes.c.environment == ENVIRONMENT)
    .order_by(scopes.c.name)
)


@once_per_lens
def declared(lens: Lens) -> Declarations:
    """All files' declarations in this environment, joined in the order of the files' names."""
    joined = Declarations()
    for content in lens.run(_FILES).scalars():
        one = _adapter().validate_json(content)
        joined.teams += one.teams
        joined.annotations += one.annotations
        joined.glossary += one.glossary
    return joined


@cache
def _adapter() -> TypeAdapter[Declarations]:
    return TypeAdapter(Declarations)
