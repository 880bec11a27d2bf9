"""Serves reports as files. Each is a rendering of a question's answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Response

from lineal.analysis.lens import Lens
from lineal.analysis.privacy.audit import audit_csv, audit_html
from lineal.analysis.rights import Viewer, rights_of
from lineal.analysis.schemas.change_log import log_csv
from lineal.api.dependencies import StoreDep, allowed
from lineal.model.times import parse_time
from lineal.questions.privacy import get_privacy
from lineal.questions.registry import READERS, Name
from lineal.questions.schemas import get_change_log
from lineal.store.database import Store

router = APIRouter()
ViewerDep = Annotated[Viewer, Depends(allowed(*READERS))]


@contextmanager
def _lens(viewer: Viewer, store: Store, env: str | None, as_of: str | None) -> Iterator[Lens]:
    moment = parse_time(as_of) if as_of else None
    with store.read() as connection:
        yield Lens(connection, env or store.settings.environment, rights_of(viewer, connection), moment)


@router.get("/privacy/audit", response_class=Response)
def get_audit(
    viewer: ViewerDep,
    store: StoreDep,
    format: Literal["html", "csv"] = "html",
    tags: Name = "",
    env: Name | None = None,
    as_of: Name | None = None,
) -> Response:
    """The audit report, as a page that needs nothing else, or as CSV."""
    with _lens(viewer, store, env, as_of) as lens:
        report = get_privacy(lens, tags=tags, by_tag=True)
    return _file("personal-data-audit", format, audit_csv(report) if format == "csv" else audit_html(report))


@router.get("/schema/log.csv", response_class=Response)
def get_change_log_csv(
    viewer: ViewerDep,
    store: StoreDep,
    name: Name | None = None,
    dag: Name | None = None,
    since: Name | None = None,
    env: Name | None = None,
) -> Response:
    """The change log of the dataset `name`, or of all that `dag` writes."""
    with _lens(viewer, store, env, None) as lens:
        return _file("change-log", "csv", log_csv(get_change_log(lens, name, dag, since)))


def _file(name: str, suffix: str, text: str) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{suffix}"'}
    # Without the mark, Excel reads CSV in the system's code page.
    return Response(text.encode("utf-8-sig", "replace"), headers=disposition, media_type=f"text/{suffix}")
