"""Finds the commit that code runs from. Standard library only."""

import re
from pathlib import Path

_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def commit_of(file: Path, unchanged_since: float | None = None) -> str | None:
    """The commit of the checkout that holds a file, if any, and if it already was at `unchanged_since`.

    Git's files are read directly: workers often lack the program, or own no checkout that it would trust.
    """
    try:
        real_dir = file.resolve(strict=True).parent
        git_dir = next(
            folder / ".git" for folder in (real_dir, *real_dir.parents) if (folder / ".git").exists()
        )
        commit, files = _head(git_dir)
        if unchanged_since and any(each.stat().st_mtime > unchanged_since for each in files):
            return None
    except (OSError, RuntimeError, StopIteration, ValueError):
        return None
    return commit if _COMMIT.fullmatch(commit) else None


def _head(git_dir: Path) -> tuple[str, list[Path]]:
    """What HEAD points to, and the files that say so."""
    if git_dir.is_file():
        git_dir = git_dir.parent / _text(git_dir).removeprefix("gitdir: ")
    head = git_dir / "HEAD"
    if not (pointer := _text(head)).startswith("ref: "):
        return pointer, [head]
    branch = pointer.removeprefix("ref: ")
    if (git_dir / "commondir").exists():
        git_dir /= _text(git_dir / "commondir")
    if (loose := git_dir / branch).exists():
        return _text(loose), [head, loose]
    packed = git_dir / "packed-refs"
    commit = next(line.split()[0] for line in _text(packed).splitlines() if line.endswith(f" {branch}"))
    return commit, [head, packed]


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8").strip()
