"""Checks Lineal's part of the page with axe-core."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

SCRIPT = Path(__file__).parents[2] / "airflow_plugin/www/node_modules/axe-core/axe.min.js"
FINDINGS = """async () => (await axe.run(".lineal", {resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .flatMap(({id, nodes}) => nodes.map(node => `${id}: ${node.html}\\n${node.failureSummary}`))"""

needs_axe = pytest.mark.skipif(not SCRIPT.exists(), reason="axe-core is not installed. Run `make ui-lint`.")


def serious_findings(tab):
    """Of what is on screen, in the dark theme and in the light."""
    tab.wait_until_loaded()
    if not tab.page.evaluate("'axe' in window"):
        tab.page.add_script_tag(path=SCRIPT)
        tab.page.add_style_tag(content="* { transition: none !important; animation: none !important }")
    found = []
    for theme in ("dark", "light"):
        tab.page.emulate_media(color_scheme=theme)
        expect(tab.page.locator("html")).to_have_class(re.compile(theme))
        found += [f"{theme}, {finding}" for finding in tab.page.evaluate(FINDINGS)]
    return found
