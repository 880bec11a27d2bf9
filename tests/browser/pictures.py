"""Regenerates docs/images from a run of the demo: `python -m tests.browser.pictures`."""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from airflow_plugin.demo.launcher import Demo
from airflow_plugin.demo.signals import interruptible
from tests.browser.tab import NO_CHROMIUM, Tab, chromium, logged_in_page, wait_for_lineage
from tests.browser.test_flows import click_navigation, group, link, propose

IMAGES = Path(__file__).parents[2] / "docs" / "images"


def save(area, tab, name):
    tab.wait_until_loaded()
    tab.page.mouse.move(0, 0)
    tab.page.evaluate("document.activeElement.blur()")
    tab.page.wait_for_timeout(1000)
    area.screenshot(path=IMAGES / f"{name}.png")


def picture_the_tab(tab):
    tab.open()
    tab.card("fct_orders").wait_for()
    save(tab.page, tab, "tab")
    tab.show("Drift")
    save(tab.root, tab, "drift")

    tab.page.set_viewport_size({"width": 1280, "height": 560})
    tab.open(query="?full=1")
    tab.light("Revenue by region", "Revenue")
    save(tab.root, tab, "column")
    tab.select("fct_orders")
    group(tab.panel, "paid").get_by_role("button", name="What breaks").click()
    save(tab.root, tab, "impact")


def picture_the_page(tab):
    renaming = "alter table marts.daily_sales rename column revenue to net_revenue"
    propose(tab.demo, "shop#12", "Call revenue net_revenue", renaming)
    click_navigation(tab)
    link(tab.root, "Call revenue").click()
    tab.button("Acknowledge").wait_for()
    save(tab.page, tab, "review")
    tab.show("Personal data")
    save(tab.page, tab, "privacy")


def picture_the_dark(tab):
    tab.page.set_viewport_size({"width": 1280, "height": 560})
    tab.open(query="?full=1")
    tab.select("raw.app_orders", "Trends")
    save(tab.root, tab, "panel")
    tab.select("marts.daily_sales")
    tab.button("Looks wrong?").click()
    save(tab.root, tab, "cause")


def take_pictures(browser, demo):
    tab = Tab(logged_in_page(browser, demo), demo)
    picture_the_tab(tab)
    picture_the_page(tab)
    picture_the_dark(Tab(logged_in_page(browser, demo, color_scheme="dark"), demo))


def main():
    expect.set_options(timeout=30_000)
    with interruptible(), chromium() as browser, tempfile.TemporaryDirectory() as home:
        if browser is None:
            sys.exit(NO_CHROMIUM)
        with Demo(Path(home), progress=print) as demo:
            demo.play()
            wait_for_lineage(demo)
            take_pictures(browser, demo)


if __name__ == "__main__":
    main()
