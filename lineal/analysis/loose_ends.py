"""Lists the declared NAMEs that match nothing, several things, or a dropped column."""

from collections.abc import Collection

from sqlalchemy import select

from lineal.analysis.finding import suggestions
from lineal.analysis.lens import Lens
from lineal.model.loose_ends import LooseEnd
from lineal.store.link_tables import loose_ends
from lineal.store.tables import jobs, scopes

_MOST_ADVISED = 20
"""Finding near matches compares hundreds of names."""


def find_loose_ends(lens: Lens, files: Collection[str] | None = None) -> list[LooseEnd]:
    ends = loose_ends.c
    query = (
        select(scopes.c.name, ends.line, ends.name, ends.problem, jobs.c.name)
        .join_from(loose_ends, jobs, jobs.c.id == ends.job_id)
        .join(scopes, scopes.c.id == jobs.c.scope_id)
        .where(scopes.c.environment == lens.environment)
        .order_by(scopes.c.name, ends.line, ends.name)
    )
    rows = [row for row in lens.connection.execute(query) if files is None or row[0] in files]
    advice = {
        name: suggestions(lens, name) for name in list(dict.fromkeys(row[2] for row in rows))[:_MOST_ADVISED]
    }
    return [
        LooseEnd(
            name=name,
            problem=problem,
            declared_by=job,
            file=file,
            line=line,
            suggestions=advice.get(name, []),
        )
        for file, line, name, problem, job in rows
    ]
