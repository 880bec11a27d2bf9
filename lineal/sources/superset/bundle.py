"""Reads Superset's export format: a YAML file for each object, in a zip file or a folder."""

import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from lineal.errors import InputError
from lineal.files import MAX_FILE_BYTES, read_text, text_of
from lineal.sources.bi.files import Json, files_under, parse_yaml

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 1024**3
NAME_KEYS = {
    "dashboard": "dashboard_title",
    "chart": "slice_name",
    "dataset": "table_name",
    "database": "database_name",
}
_SUFFIXES = (".yaml", ".yml")


class Item(NamedTuple):
    file: str
    content: Json


@dataclass
class Export:
    origin: str | None = None
    """The server or folder that this is all of."""
    is_whole: bool = False
    items: dict[str, dict[str, Item]] = field(default_factory=lambda: defaultdict(dict))
    """By kind and UUID."""
    listed: dict[str, Json] = field(default_factory=dict)
    """What only the API tells, by UUID: owners, tags and address."""

    def add(self, file: str, text: str) -> None:
        content = parse_yaml(text, file)
        folder = PurePosixPath(file).parent
        is_object = folder.name in ("charts", "dashboards", "databases") or folder.parent.name == "datasets"
        content = content if isinstance(content, dict) else {}
        kind = next((kind for kind, key in NAME_KEYS.items() if key in content), None)
        if kind and isinstance(content.get("uuid"), str):
            self.items[kind][content["uuid"]] = Item(file, content)
        elif kind or is_object:
            raise InputError(f"{file} lacks its name or its uuid. Export it again; nothing was stored.")
        elif content.get("type") == "assets":
            self.is_whole = True

    def add_zip(self, file: Path | IO[bytes], name: str) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                for member in _members(archive, name):
                    with archive.open(member) as opened:
                        place = f"{name}/{member.filename}"
                        self.add(place, text_of(opened.read(MAX_FILE_BYTES + 1), place))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise InputError(f"{name} is not a whole, unencrypted zip file. Export it again.") from None
        except OSError as error:
            raise InputError(
                f"{name} cannot be read ({error.strerror}). Check the path and its rights."
            ) from None


def read_bundle(path: Path) -> Export:
    if path.is_dir():
        export = Export(str(path.resolve()), is_whole=True)
        for file in files_under(path, *_SUFFIXES):
            export.add(str(file), read_text(file))
    else:
        export = Export()
        export.add_zip(path, str(path))
    if not export.items.keys() - {"database"}:
        raise InputError(f"{path} holds no dataset, chart or dashboard. Give what Superset's Export saved.")
    return export


def _members(archive: zipfile.ZipFile, name: str) -> list[zipfile.ZipInfo]:
    # macOS adds a hidden twin of each file.
    members = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(_SUFFIXES)
        and not PurePosixPath(member.filename).name.startswith(".")
    ]
    # `zipfile` never gives more of a member than its stated size.
    if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_FILES:,} files or 1 GiB. Export it in parts.")
    return members
