"""Regenerates docs/images from a run of the demo: `python -m tests.browser.pictures`."""

import sys
import tempfile
from pathlib import Path

from airflow_plugin.demo.launcher import Demo
from airflow_plugin.demo.signals import interruptible
from tests.browser.tab import NO_CHROMIUM, Tab, chromium, logged_in_page, wait_for_lineage

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def save(area, tab, name):
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("document.activeElement.blur()")
    tab.page.wait_for_timeout(1000)
    area.screenshot(path=IMAGES / f"{name}.png")


def take_pictures(browser, demo):
    tab = Tab(logged_in_page(browser, demo), demo)
    tab.open()
    tab.card("Weekly sales").wait_for()
    save(tab.page, tab, "tab")
    tab.show("Drift")
    tab.root.get_by_role("listitem").first.wait_for()
    save(tab.root, tab, "drift")
    tab.open(query="?full=1")
    tab.light("marts.daily_sales", "revenue")
    tab.button("Close the panel").click()
    tab.page.set_viewport_size({"width": 1280, "height": 500})
    save(tab.root, tab, "column")

    tab = Tab(logged_in_page(browser, demo, color_scheme="dark"), demo)
    tab.open(query="?full=1")
    tab.select("fct_orders", "Job")
    save(tab.root, tab, "panel")


def main():
    with interruptible(), chromium() as browser, tempfile.TemporaryDirectory() as home:
        if browser is None:
            sys.exit(NO_CHROMIUM)
        with Demo(Path(home), progress=print) as demo:
            demo.play()
            wait_for_lineage(demo)
            take_pictures(browser, demo)


if __name__ == "__main__":
    main()
