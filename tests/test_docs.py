import re
from pathlib import Path

import pytest
import typer

from lineal.cli.main import build_app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def command_lines(group, start):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_lines(command, f"{start} {name}")
        else:
            yield start if command.hidden else f"{start} {name}"


def test_every_command_is_in_the_manual():
    manual = "\n".join(page.read_text() for page in PAGES)
    lines = list(command_lines(typer.main.get_command(build_app()), "lineal"))
    assert "lineal ingest dbt" in lines
    assert [line for line in lines if line not in manual] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
