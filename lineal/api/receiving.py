"""Takes in what programs report."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from lineal.api.clocks import shift
from lineal.emit import encode
from lineal.errors import InputError, LinealError
from lineal.ingest.apart import failure_of
from lineal.ingest.parsing import parse_observation
from lineal.ingest.queues import leave
from lineal.store.database import Store

MAX_BODY_BYTES = 256 << 20
_CHECKED_BYTES = 1 << 20


async def _plain_body(request: Request) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "Send the body as it is, or with Content-Encoding: gzip.")
    unzip = zlib.decompressobj(wbits=31) if encoding == "gzip" else None
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += unzip.decompress(chunk, MAX_BODY_BYTES + 1 - len(body)) if unzip else chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(
                    413, f"The body is over {MAX_BODY_BYTES >> 20} MB unpacked. Send it in parts."
                )
    except zlib.error:
        raise HTTPException(400, "The body is not gzip, though Content-Encoding says so.") from None
    return bytes(body)


BodyDep = Annotated[bytes, Depends(_plain_body)]
"""The request's body, unpacked and within the size limit. Declare it after the caller's check."""


def accept(store: Store, body: bytes, lag: float) -> None:
    """Returns once the observation is durable. The background ingest stores it."""
    # Checking a large one would outlast its sender's deadline. Ingest sets it aside if it is bad.
    if lag or len(body) <= _CHECKED_BYTES:
        observation = parse_observation(body)
        if lag or (store.settings.env and not observation.environment):
            shift(observation, lag)
            observation.environment = observation.environment or store.settings.env
            body = encode(observation)
    elif store.settings.env:
        # Of two equal keys the later counts, so this is only a default.
        body = body.replace(b"{", b'{"environment":%b,' % json.dumps(store.settings.env).encode(), 1)
    leave(store, body)


@contextmanager
def storing_at_once() -> Iterator[None]:
    """Tells the sender of what would have put a waiting report in quarantine."""
    try:
        yield
    except LinealError:
        raise
    except Exception as error:
        raise InputError(f"This was not stored: {failure_of(error)}.") from error
