"""The demo's error, apart from the modules that need the `demo` extra."""

from lineal.errors import LinealError


class DemoError(LinealError):
    """A step of the demo failed. The message names the log that says why."""
