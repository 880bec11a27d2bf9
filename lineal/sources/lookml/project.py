"""The models of a project, each with the views, explores and dashboards that it includes."""

import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from lineal.errors import InputError
from lineal.sources.bi.files import Json, files_under
from lineal.sources.lookml.syntax import overlaid, parse_file

_MANIFEST = "manifest.lkml"
_MODEL = ".model.lkml"


@dataclass
class Model:
    name: str
    connection: str
    views: dict[str, Json] = field(default_factory=dict)
    explores: dict[str, Json] = field(default_factory=dict)
    """Like the views: with refinements and `extends` applied, and their file under `path`."""


class Project:
    def __init__(self, folder: Path) -> None:
        paths = {
            path.relative_to(folder).as_posix(): path for path in files_under(folder, ".lkml", ".lookml")
        }
        if not paths:
            raise InputError(f"{folder} is no folder with .lkml files. Give the root of a LookML project.")
        manifest = parse_file(paths.pop(_MANIFEST), {}) if _MANIFEST in paths else {}
        self.name: str = manifest.get("project_name") or folder.resolve().name
        self.constants = {name: each.get("value", "") for name, each in manifest.get("constant", {}).items()}
        self.dashboards = {name: path for name, path in paths.items() if name.lower().endswith(".lookml")}
        self._files = {
            name: parse_file(path, self.constants)
            for name, path in paths.items()
            if name not in self.dashboards
        }
        self._matching = cache(self._find_matching)
        self.left_out = set(self._files)
        """Files that no model includes."""
        roots = [name for name in self._files if name.lower().endswith(_MODEL)]
        self.models = [self._model(posixpath.basename(root)[: -len(_MODEL)], [root]) for root in roots]
        self.models = self.models or [self._model(self.name, list(self._files))]

    def _model(self, name: str, roots: list[str]) -> Model:
        files: dict[str, Json] = {}
        self._include(roots, files, set())
        self.left_out -= files.keys()
        connections = [content["connection"] for content in files.values() if "connection" in content]
        views, explores = (_settled(files, kind) for kind in ("view", "explore"))
        return Model(name, connections[-1] if connections else name, views, explores)

    def _include(self, names: list[str], files: dict[str, Json], seen: set[str]) -> None:
        """Add each file after those that it includes, which is the order in which refinements apply."""
        for name in names:
            if name not in seen:
                seen.add(name)
                for pattern in self._files[name].get("include", ()):
                    place = posixpath.normpath(posixpath.join("/", posixpath.dirname(name), str(pattern)))
                    self._include(self._matching(place), files, seen)
                files[name] = self._files[name]

    def _find_matching(self, place: str) -> list[str]:
        steps = re.escape(place[1:]).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*")
        pattern = re.compile(steps + r"(?:(?:\.\w+)?\.lkml)?", re.IGNORECASE)
        return [name for name in self._files if pattern.fullmatch(name) and not name.lower().endswith(_MODEL)]


def _settled(files: dict[str, Json], kind: str) -> dict[str, Json]:
    blocks = [block | {"path": path} for path, content in files.items() for block in content.get(kind, ())]
    defined = {block["name"]: block for block in blocks if not block["name"].startswith("+")}
    for block in blocks:
        if block["name"].startswith("+"):
            # A refinement of something that is missing, such as another project's view, still has its fields.
            name = block["name"][1:]
            base = defined.get(name) or {"extends": [name], "path": block["path"]}
            defined[name] = overlaid(base, block) | {"name": name, "path": base["path"]}
    done: dict[str, Json] = {}

    def extended(name: str) -> Json:
        if name not in done:
            done[name] = merged = {"missing": name}
            if block := defined.get(name):
                merged = {}
                for base in map(extended, block.get("extends", ())):
                    merged = overlaid(
                        merged, {key: base[key] for key in base if key not in ("extension", "extends")}
                    )
                done[name] = overlaid(merged, block)
        return done[name]

    return {name: block for name in defined if (block := extended(name)).get("extension") != "required"}
