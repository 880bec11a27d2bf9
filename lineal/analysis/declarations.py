"""What teams have declared in files, apart from assets."""

from functools import cache

from pydantic import TypeAdapter

from lineal.analysis.lens import Lens
from lineal.model.declared import Declarations
from lineal.store.tables import declarations, scopes


def declared(lens: Lens) -> Declarations:
    """All files' declarations in this environment, joined in the order of the files' names."""
    query = declarations.select().join(scopes, scopes.c.id == declarations.c.scope_id)
    joined = Declarations()
    for row in lens.connection.execute(
        query.where(scopes.c.environment == lens.environment).order_by(scopes.c.name)
    ):
        one = _adapter().validate_json(row.content)
        joined.teams += one.teams
        joined.annotations += one.annotations
        joined.glossary += one.glossary
    return joined


@cache
def _adapter() -> TypeAdapter[Declarations]:
    return TypeAdapter(Declarations)
