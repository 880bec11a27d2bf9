"""Reads a running Superset: lists its objects page by page, and has it export them."""

import io
import json
import os
from http.client import HTTPException
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from lineal.errors import InputError
from lineal.sources.bi.files import Json
from lineal.sources.superset.bundle import MAX_FILES, NAME_KEYS, Export

PAGE_SIZE = 100
MAX_ANSWER_BYTES = 256 * 1024**2
_TIMEOUT = 120
_LOGIN = "/security/login"
_CREDENTIALS = "SUPERSET_USERNAME and SUPERSET_PASSWORD, or SUPERSET_TOKEN"
_CUSTOM_TAG = ("1", "custom", "TagType.custom")


def read_server(url: str) -> Export:
    """All or nothing, so that a failure halfway retires nothing."""
    server = _Server(url)
    export = Export(server.root, is_whole=True)
    try:
        # A dashboard's export brings its charts and their datasets, which then need no request.
        listings = {kind: server.listing(kind) for kind in ("dashboard", "chart", "dataset")}
        for kind, rows in listings.items():
            wanted = [int(row["id"]) for row in rows if row.get("uuid") not in export.items[kind]]
            for start in range(0, len(wanted), PAGE_SIZE):
                path = f"/{kind}/export/?q=!({','.join(map(str, wanted[start : start + PAGE_SIZE]))})"
                export.add_zip(io.BytesIO(server.call(path)), f"{server.root}/api/v1/{kind}/export")
        export.listed = _details([row for rows in listings.values() for row in rows], server.root)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{server.root} answers, but not as Superset's API. Check the address.") from None
    if not any(listings.values()):
        raise InputError(f"This user sees nothing in {server.root}, so nothing was stored. Check its roles.")
    return export


class _Server:
    def __init__(self, url: str) -> None:
        self.root = url.rstrip("/").removesuffix("/api/v1")
        if not url.startswith(("http://", "https://")) or {"@", "?"} & set(url):
            raise InputError(
                f"Give Superset's bare address, like https://bi.example, and set {_CREDENTIALS}."
            )
        self._token = os.environ.get("SUPERSET_TOKEN", "").strip()
        self._login = {key: os.environ.get(f"SUPERSET_{key.upper()}") for key in ("username", "password")}
        if not self._token and not all(self._login.values()):
            raise InputError(f"Superset's API needs a login. Set {_CREDENTIALS}.")
        # With no handler for redirects, which would take the token elsewhere.
        self._opener = OpenerDirector()
        for handler in (ProxyHandler(), HTTPHandler(), HTTPSHandler()):
            self._opener.add_handler(handler)

    def listing(self, kind: str) -> list[Json]:
        rows: dict[int, Json] = {}
        order = f"order_column:{NAME_KEYS[kind]},order_direction:asc"
        for page in range(MAX_FILES):
            answer = json.loads(self.call(f"/{kind}/?q=({order},page:{page},page_size:{PAGE_SIZE})"))
            if answer["count"] > MAX_FILES:
                raise InputError(f"{self.root} has over {MAX_FILES:,} {kind}s. Ingest exports of it instead.")
            before = len(rows)
            rows |= {row["id"]: row for row in answer["result"]}
            if len(rows) in (before, answer["count"]):
                break
        if len(rows) != answer["count"]:
            raise InputError(f"The {kind}s of {self.root} changed while they were read. Run this again.")
        return list(rows.values())

    def call(self, path: str) -> bytes:
        status, content = self._send(path) if self._token else (401, b"")
        # A token lasts 15 minutes, and reading a large Superset may take longer.
        if status == 401 and all(self._login.values()):
            provider = os.environ.get("SUPERSET_PROVIDER", "db")
            login = self._checked(_LOGIN, *self._send(_LOGIN, self._login | {"provider": provider}))
            self._token = json.loads(login)["access_token"]
            status, content = self._send(path)
        return self._checked(path, status, content)

    def _send(self, path: str, body: Json | None = None) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json"} if body else {"Authorization": f"Bearer {self._token}"}
        try:
            request = Request(
                f"{self.root}/api/v1{path}", json.dumps(body).encode() if body else None, headers
            )
            with self._opener.open(request, timeout=_TIMEOUT) as answer:
                return answer.status, answer.read(MAX_ANSWER_BYTES + 1)
        except (OSError, HTTPException, ValueError) as error:
            # Other errors may quote the token.
            cause = getattr(error, "reason", error) if isinstance(error, OSError) else type(error).__name__
            raise InputError(
                f"Cannot read {self.root} ({cause}). Check the address; nothing was stored."
            ) from None

    def _checked(self, path: str, status: int, content: bytes) -> bytes:
        place = f"{self.root}/api/v1{path.partition('?')[0]}"
        if len(content) > MAX_ANSWER_BYTES:
            raise InputError(f"{place} answered with over 256 MiB. Ingest smaller exports instead.")
        if status == 200:
            return content
        if status in (401, 422):
            remedy = f"Check {_CREDENTIALS}"
        elif status == 403:
            remedy = "The user must be able to read and export datasets, charts and dashboards"
        else:
            remedy = "Try again later" if status >= 429 else "Check the address"
        raise InputError(f"{place} answered {status}. {remedy}; nothing was stored.")


def _details(rows: list[Json], root: str) -> dict[str, Json]:
    # The list of datasets leaves out the addresses of owners.
    emails = {
        each["id"]: each["email"] for row in rows for each in row.get("owners", ()) if each.get("email")
    }
    return {
        row["uuid"]: {
            "owners": [
                emails.get(each["id"]) or f"{each['first_name']} {each['last_name']}"
                for each in row.get("owners", ())
            ],
            "tags": [tag["name"] for tag in row.get("tags", ()) if str(tag.get("type")) in _CUSTOM_TAG],
            "url": _address(root, row.get("url") or row.get("explore_url")),
        }
        for row in rows
        if row.get("uuid")
    }


def _address(root: str, path: str | None) -> str | None:
    return root + path if path and path.startswith("/") else None
