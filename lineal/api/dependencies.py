"""What routes ask for."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request

from lineal.analysis.lens import Lens
from lineal.analysis.rights import Viewer, rights_of

STORABLE_TEXT = r"^[^\x00]*$"
"""PostgreSQL refuses text with a NUL in it."""


def current_viewer() -> Viewer:
    """Refuses everyone until the server that mounts the API overrides it."""
    raise HTTPException(401, "Log in first.")


ViewerDep = Annotated[Viewer, Depends(current_viewer)]


def current_lens(request: Request, viewer: ViewerDep) -> Iterator[Lens]:
    store = request.app.state.open_store()
    with store.read() as connection:
        yield Lens(connection, store.settings.environment, rights_of(viewer, connection))


def readable_dag(dag_id: Annotated[str, Path(pattern=STORABLE_TEXT)], viewer: ViewerDep) -> str:
    if not viewer.readable_dags({dag_id}):
        raise HTTPException(403, "You may not read this DAG. Ask an Airflow administrator for access.")
    return dag_id


LensDep = Annotated[Lens, Depends(current_lens)]
ReadableDag = Annotated[str, Depends(readable_dag)]
