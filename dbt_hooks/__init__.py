"""Lineal inside dbt, which imports every top-level `dbt_*` module and starts the classes in `plugins`."""

import re
import sys

MARKER = "dbt_hooks.capture"
HOOK_LINE = "{{ log('dbt_hooks.capture') }}"


def is_hook_line(text: str) -> bool:
    """Whether a hook is Lineal's line and nothing else, however it is spaced and quoted."""
    return re.sub(r"[\s-]", "", text).replace('"', "'") == HOOK_LINE.replace(" ", "")


def __getattr__(name: str) -> list[type]:
    # Answered on demand, so that the `lineal` command never pays for importing dbt.
    if name != "plugins" or "dbt.plugins.manager" not in sys.modules:
        raise AttributeError(name)
    try:
        from dbt_hooks.hook.plugin import LinealPlugin
    except Exception as error:
        print(f"Lineal is off: this dbt cannot load it ({error}). Run `lineal doctor`.", file=sys.stderr)
        return []
    return [LinealPlugin]
