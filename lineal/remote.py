"""Calls the REST API at `LINEAL_URL`. Standard library only, since tasks and dbt use it too."""

import gzip
import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lineal.errors import InputError, StoreError
from lineal.settings import Settings

_ZIPPED_FROM_BYTES = 64 << 10


class RefusedError(InputError):
    def __init__(self, detail: str, status: int) -> None:
        super().__init__(detail)
        self.status = status


class WrongTokenKindError(StoreError):
    """The token is good, but not for this."""


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would take the token elsewhere, and turn a POST into a GET that seems to succeed."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def root_of(url: str) -> str:
    root = url.strip().rstrip("/").removesuffix("/api/v1").removesuffix("/lineal")
    if not root.startswith(("http://", "https://")) or "@" in root:
        raise StoreError(
            "Lineal's URL must be Airflow's address, like https://airflow.example, with no login in it."
        )
    return root


def call(settings: Settings, path: str, body: bytes | None = None, *, timeout: float = 300) -> bytes:
    """GET, or POST a JSON body. Raises `RefusedError`, or `StoreError` if trying later may help."""
    root = root_of(str(settings.api_url))
    token = (settings.token or "").strip()
    headers = {"Authorization": f"Bearer {token}".strip(), "Content-Type": "application/json"}
    # Proxies refuse large bodies, and these shrink tenfold.
    if body and len(body) > _ZIPPED_FROM_BYTES and path.startswith(("/observations", "/lineage")):
        body, headers["Content-Encoding"] = gzip.compress(body, compresslevel=1), "gzip"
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
        if error.code in (400, 404, 409, 412, 413, 422):
            raise RefusedError(detail, error.code) from None
        message = f"{root} answered {error.code}: {detail}"
        if error.code == 403:
            remedy = "Check LINEAL_TOKEN. Tasks that ask questions need `lineal workers setup URL --guard`."
            raise WrongTokenKindError(f"{message} {remedy}") from None
        raise StoreError(message + " Check LINEAL_TOKEN." * (error.code == 401)) from None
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
