"""Drives Chromium against a played demo."""

import shutil
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
API = "**/lineal/api/v1"
MARKUP = '<img src="x" id="injected"><b>bold</b>'
NO_CHROMIUM = "No Chromium found. Install your system's, or run `playwright install chromium`."


@contextmanager
def chromium():
    """Yields the browser, or None if there is none."""
    with sync_playwright() as playwright:
        candidates = [*map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))]
        candidates.append(playwright.chromium.executable_path)
        path = next((path for path in candidates if path and Path(path).exists()), None)
        if path is None:
            yield None
            return
        with playwright.chromium.launch(executable_path=path, args=QUIET) as browser:
            yield browser


def wait_for_lineage(demo):
    """Ingest runs in the background. The second dbt run's drift is the last news that the tab needs."""
    deadline = time.monotonic() + 30
    while True:
        response = demo.airflow.client.get("/lineal/api/v1/dags/shop_transform/drift").raise_for_status()
        if any(event["dataset"].endswith("stg_orders") for event in response.json()):
            return
        assert time.monotonic() < deadline, f"The demo's drift was not ingested. See {demo.airflow.logs}"
        time.sleep(0.3)


def logged_in_page(browser, demo, **options):
    page = browser.new_page(viewport={"width": 1280, "height": 720}, reduced_motion="reduce", **options)
    page.goto(demo.url)
    page.locator("input[name=username]").fill(demo.user)
    page.locator("input[name=password]").fill(demo.password)
    page.locator("button[type=submit]").click()
    page.get_by_role("link", name="Dags").first.wait_for()
    return page


class Tab:
    def __init__(self, page, demo):
        self.page = page
        self.demo = demo
        self.root = page.locator(".lineal")
        self.panel = self.root.get_by_role("complementary", name="Dataset")

    def open(self, dag_id="shop_transform", query=""):
        self.page.goto(f"{self.demo.url}/dags/{dag_id}/plugin/lineage{query}")
        self.root.wait_for()

    def visit(self, path):
        """Through Airflow's router, as loading its page again takes seconds."""
        self.page.evaluate(
            "to => { history.pushState({idx: 0}, '', to); dispatchEvent(new PopStateEvent('popstate')); }",
            urlsplit(self.demo.url).path + path,
        )

    def leave(self, dag_id="shop_transform"):
        """For a DAG's own page, where every flow starts."""
        self.visit(f"/dags/{dag_id}")
        expect(self.root).to_have_count(0)

    def wait_until_loaded(self):
        self.root.wait_for()
        expect(self.root.get_by_text("Loading")).to_have_count(0)

    def show(self, view):
        self.root.get_by_role("navigation").get_by_role("link", name=view).click()

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def card(self, name_ending):
        return self.root.locator(f'.lineal-card[data-name$="{name_ending}"]')

    def select(self, name_ending, sheet=None):
        """By keyboard, which also reaches cards that are off screen."""
        head = self.card(name_ending).get_by_role("button").first
        head.press("Enter")
        expect(head).to_have_attribute("aria-pressed", "true")
        if sheet:
            self.panel.get_by_role("tab", name=sheet).click()

    def light(self, name_ending, column):
        self.select(name_ending, "Columns")
        self.panel.get_by_role("button", name=column).click()
        self.root.locator("[data-on-path=true] .lineal-row[aria-pressed=true]").wait_for()

    def edges(self, selector="[data-from]"):
        """The drawn edges, as pairs of names."""
        pairs = self.root.locator(selector).evaluate_all(
            "all => all.map(({dataset}) => [dataset.from, dataset.to])"
        )
        return {tuple(pair) for pair in pairs}
