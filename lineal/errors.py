"""Errors that are the user's to mend. Each message names the object, the cause and the remedy."""

import traceback


class LinealError(Exception):
    """Root of Lineal's errors. The CLI prints the message and exits with status 2."""

    http_status = 400


class InputError(LinealError):
    """A file, observation or argument cannot be used."""


class StoreError(LinealError):
    """The store or the inbox cannot be read or written."""

    http_status = 503


class NotFoundError(LinealError):
    """A name matches nothing that the caller may see."""

    http_status = 404


class AmbiguousNameError(LinealError):
    """A name matches several things."""

    http_status = 409


class ForbiddenError(LinealError):
    """The caller may not do this."""

    http_status = 403


def loggable(error: BaseException) -> str:
    """Our own error's message. Of any other, whose words may quote a secret, its kind and where it arose."""
    if isinstance(error, LinealError):
        return str(error)
    return f"{type(error).__name__}, at\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"
