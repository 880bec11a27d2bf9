"""Calls the REST API at `LINEAL_URL`. Standard library only, since tasks and dbt use it too."""

import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lineal.errors import InputError, StoreError
from lineal.settings import Settings


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the token elsewhere, and turn a POST into a GET that seems to succeed."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def call(settings: Settings, path: str, body: bytes | None = None, *, timeout: float = 300) -> bytes:
    """GET, or POST a JSON body. Raises `InputError` if refused, `StoreError` if trying later may help."""
    root = str(settings.url).rstrip("/").removesuffix("/api/v1").removesuffix("/lineal")
    if not root.startswith(("http://", "https://")) or "@" in root:
        raise StoreError(
            "LINEAL_URL must be Airflow's address, like https://airflow.example, with no login in it."
        )
    headers = {"Authorization": f"Bearer {settings.token or ''}".strip(), "Content-Type": "application/json"}
    try:
        with build_opener(_NoRedirects).open(
            Request(f"{root}/lineal/api/v1{path}", body, headers), timeout=timeout
        ) as answer:
            if "html" in answer.headers.get_content_type():
                raise StoreError(
                    f"{root} answers, but not as Lineal. Install Lineal in that Airflow, or mend LINEAL_URL."
                )
            content: bytes = answer.read()
    except HTTPError as error:
        detail = _detail(error)
        if error.code in (400, 404, 409, 413, 422):
            raise InputError(detail) from None
        remedy = " Check LINEAL_TOKEN." if error.code in (401, 403) else ""
        raise StoreError(f"{root} answered {error.code}: {detail}{remedy}") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", None) or (
            error if isinstance(error, OSError) else type(error).__name__
        )
        raise StoreError(
            f"Cannot reach {root} ({cause}). Check LINEAL_URL, and that Airflow is up."
        ) from None
    return content


def _detail(error: HTTPError) -> str:
    try:
        return str(json.load(error)["detail"])
    except (ValueError, LookupError, TypeError, OSError):
        return f"{error.reason}."
