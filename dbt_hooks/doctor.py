"""The dbt checks of `lineal doctor`."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import yaml

from dbt_hooks import HOOK_LINE, MARKER
from lineal.model.checkup import Finding

OLDEST_DBT = (1, 8)
_USE_INGEST = "Run `lineal ingest dbt target` after each dbt command."
# Runs in dbt's own Python, and looks for the hook the way dbt does.
_PROBE = """
import json, pkgutil, sys
from importlib.metadata import distributions
sys.path = [entry for entry in sys.path if entry]
found = {"python": sys.version_info[:2]}
found["dbt"] = next((each.version for each in distributions(name="dbt-core")), None)
found["listed"] = any(module.name == "dbt_hooks" for module in pkgutil.iter_modules())
try:
    import dbt_hooks.artifacts.observe, lineal.emit
except Exception as error:
    found["error"] = f"{type(error).__name__}: {error}"
print(json.dumps(found))
"""


def checks(project_dir: Path) -> Iterator[Finding]:
    project_file = project_dir / "dbt_project.yml"
    if not project_file.exists():
        yield Finding("ok", "dbt", f"Not checked, as {project_dir} has no dbt_project.yml.")
        return
    yield _hook_line(project_file)
    yield from _installation()


def _hook_line(path: Path) -> Finding:
    subject, line = "dbt hook", f'"{HOOK_LINE}"'
    try:
        project = yaml.safe_load(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, RecursionError, yaml.YAMLError) as error:
        detail = f"{path} cannot be read ({type(error).__name__})."
        return Finding("problem", subject, detail, "Run `dbt parse`, which says what is wrong with it.")
    hooks = project.get("on-run-end") if isinstance(project, dict) else None
    if re.search(rf"log\s*\(\s*\\?['\"]{re.escape(MARKER)}\\?['\"]\s*\)", str(hooks)):
        return Finding("ok", subject, f"{path} has the on-run-end line.")
    remedy = f"Add {line} to its on-run-end list." if hooks else f"Add this line to it: on-run-end: [{line}]"
    return Finding("problem", subject, f"{path} lacks the on-run-end line.", remedy)


def _installation() -> Iterator[Finding]:
    if not (program := shutil.which("dbt")):
        remedy = "Put the bin folder of dbt's environment on PATH, and run `lineal doctor` again."
        yield Finding("warning", "dbt version", "No dbt program is on PATH.", remedy)
        return
    python = _interpreter(Path(program).resolve())
    try:
        probe = subprocess.run([python or "", "-c", _PROBE], capture_output=True, timeout=60, check=True)
        found = json.loads(probe.stdout.splitlines()[-1])
    except (OSError, IndexError, ValueError, subprocess.SubprocessError):
        found = {"dbt": None}
    if not found["dbt"]:
        yield Finding(
            "warning", "dbt version", f"{program} is not dbt-core, so it loads no hook.", _USE_INGEST
        )
        return
    version = tuple(map(int, re.findall(r"\d+", found["dbt"])[:2]))
    if not OLDEST_DBT <= version < (2, 0):
        detail = f"dbt {found['dbt']} cannot run the hook, which needs dbt-core 1.8 or a later 1.x."
        yield Finding("warning", "dbt version", detail, _USE_INGEST)
        return
    yield Finding("ok", "dbt version", f"dbt-core {found['dbt']}")
    subject, install = (
        "dbt's environment",
        f"Run: {python} -m pip install --no-deps PATH_OR_GIT_URL_OF_LINEAL",
    )
    if found["python"] < [3, 11]:
        yield Finding(
            "problem", subject, f"{python} is older than Python 3.11.", f"Upgrade it. Or: {_USE_INGEST}"
        )
    elif not found["listed"]:
        yield Finding(
            "problem", subject, f"{python} has no dbt_hooks, so the hook line does nothing.", install
        )
    elif "error" in found:
        yield Finding("problem", subject, f"{python} cannot import dbt_hooks ({found['error']}).", install)
    else:
        yield Finding("ok", subject, f"{python} can import dbt_hooks.")


def _interpreter(program: Path) -> str | None:
    """The Python that runs a console script. A compiled dbt has none."""
    with program.open("rb") as file:
        first_line = file.readline(4096).decode(errors="replace").strip()
    if not first_line.startswith("#!"):
        return None
    named = first_line[2:].split()[:1]
    if named and Path(named[0]).name.startswith("python"):
        return named[0]
    # Installers and version managers write shell scripts that start the Python beside them.
    return shutil.which("python", path=program.parent)
