"""A troubled history, served under a URL prefix, also to a user who may not read every DAG."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from playwright.sync_api import expect

from airflow_plugin.demo.local_airflow import HOST, available_port
from airflow_plugin.demo.processes import Processes
from tests.browser.axe import needs_axe, serious_findings
from tests.browser.eventful import LAST_DAY, fill
from tests.browser.tab import MARKUP, Tab, logged_in_page
from tests.browser.test_flows import click_navigation, click_tab, link, row


@pytest.fixture(scope="module")
def server(demo, tmp_path_factory):
    """A second API server of the demo's Airflow, with a store of its own."""
    home, port = tmp_path_factory.mktemp("eventful"), available_port()
    url = f"http://{HOST}:{port}/team/airflow"
    fill(home)
    (home / "passwords.json").write_text(json.dumps(dict.fromkeys(("admin", "analyst"), demo.password)))
    settings = {
        "LINEAL_HOME": str(home),
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "AIRFLOW__API__PORT": str(port),
        "AIRFLOW__API__BASE_URL": url,
        "AIRFLOW__CORE__AUTH_MANAGER": "tests.browser.auth_manager.AnalystsAuthManager",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin,analyst:viewer",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(home / "passwords.json"),
    }

    def answers():
        try:
            return httpx2.get(f"{url}/api/v2/version", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    processes = Processes(home / "logs", demo.airflow.environment | settings)
    try:
        processes.start("api-server", ["airflow", "api-server"])
        processes.wait_until(answers, "the API server")
        yield SimpleNamespace(url=url, user="admin", password=demo.password)
    finally:
        processes.stop()


@pytest.fixture(scope="module")
def page(browser, server):
    return logged_in_page(browser, server, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def tab(tab, server):
    return Tab(tab.page, server)


def test_links_keep_the_prefix_and_back_works(tab, server):
    click_tab(tab)
    tab.select("public.sales", "Job")
    task = link(tab.panel, "dbt_build")
    expect(task).to_have_attribute("href", "/team/airflow/dags/shop_transform/tasks/dbt_build")
    tab.show("Drift")
    expect(tab.page).to_have_url(re.compile(f"^{server.url}/dags/shop_transform/plugin/lineage.*view=drift"))
    expect(tab.root).to_contain_text(re.compile("Reverts the change of.*Reverted"))
    task.click()
    expect(tab.root).to_have_count(0)

    tab.page.go_back()
    expect(tab.root).to_contain_text("Reverted")
    tab.page.go_back()
    expect(tab.card("public.sales")).to_have_attribute("data-selected", "true")


def test_cycles_unrun_code_and_stranded_lineage_show(tab):
    click_tab(tab, "shop_export")
    expect(tab.card("archive").get_by_role("img", name="Read from code")).to_be_visible()
    sales, forecast, budget = (f"shop.public.{name}" for name in ("sales", "forecast", "budget"))
    assert {(sales, sales), (forecast, budget), (budget, forecast)} <= tab.edges()

    tab.show("Gaps")
    expect(row(tab, "export_regional_sales").locator("code").first).to_have_text("lineal workers setup")
    click_navigation(tab)
    expect(tab.root).to_contain_text("Nothing came from shop_export.export_regional_sales")


def test_trends_are_charted_and_an_edit_is_found_as_the_cause(tab):
    click_tab(tab)
    tab.select("public.orders", "Trends")
    tab.panel.get_by_text("Column profiles").click()
    for chart in ("Rows written", "Age of the newest row", "Median of total"):
        expect(tab.panel.get_by_role("img", name=chart).locator("circle")).to_have_count(LAST_DAY)

    tab.select("public.sales")
    tab.button("Looks wrong?").click()
    tab.panel.get_by_text("The change").click()
    expect(tab.panel.get_by_role("article")).to_contain_text(
        re.compile(r"Likely cause.*\+select.*total > 100")
    )
    tab.button("Copy a message").click()
    assert "shop.public.sales" in tab.page.evaluate("navigator.clipboard.readText()")
    expect(tab.panel).not_to_contain_text("`")


def test_which_assets_lack_lineage_or_an_owner(tab):
    click_navigation(tab)
    tab.show("Coverage")
    expect(tab.root.get_by_role("img", name="Coverage since")).to_be_visible()
    expect(row(tab, "public.budget")).to_contain_text("No owner")
    tab.root.get_by_label("Lacking").select_option("lineage")
    expect(row(tab, "public.budget")).to_have_count(0)
    expect(row(tab, "export_regional_sales")).to_contain_text("No lineage")


def test_stored_markup_stays_text(tab):
    def expect_text(area):
        expect(area).to_contain_text(MARKUP)
        expect(tab.page.locator("#injected")).to_have_count(0)

    click_tab(tab)
    tab.select("bold</b>", "About")
    expect_text(tab.card("bold</b>"))
    expect_text(tab.panel.get_by_role("tabpanel"))
    expect(link(tab.panel, "finance@example.com")).to_have_attribute("href", "mailto:finance@example.com")
    tab.show("Drift")
    expect_text(tab.root.get_by_role("listitem").first)
    click_navigation(tab)
    tab.root.get_by_role("searchbox").fill("injected")
    expect_text(tab.root.get_by_role("table", name="Names"))


def test_empty_places_say_what_to_do(tab):
    tab.visit("/dags/shop_load/tasks/load_refunds/plugin/task-lineage")
    expect(tab.root).to_contain_text("Trigger this Dag")
    click_navigation(tab)
    tab.show("Personal data")
    expect(tab.root).to_contain_text("Tag a source column pii")
    tab.show("Change requests")
    expect(tab.root).to_contain_text("Run lineal gate")


@needs_axe
def test_warnings_charts_and_diffs_have_no_serious_finding(tab):
    click_tab(tab, "shop_export")
    tab.select("public.sales", "Trends")
    assert serious_findings(tab) == []
    tab.show("Gaps")
    tab.button("Looks wrong?").click()
    tab.panel.get_by_text("The change").click()
    assert serious_findings(tab) == []
    click_navigation(tab)
    for view in ("Search", "Coverage"):
        tab.show(view)
        assert serious_findings(tab) == []


def test_a_dag_that_one_may_not_read_shows_as_restricted_in_the_dark(browser, server):
    analyst = SimpleNamespace(**vars(server) | {"user": "analyst"})
    tab = Tab(logged_in_page(browser, analyst, color_scheme="dark"), analyst)
    click_tab(tab)
    tab.select("public.orders", "Job")

    expect(tab.panel).to_contain_text("Ask an Airflow administrator")
    expect(tab.root.locator("[data-type=restricted]").first).to_contain_text("Restricted")
    expect(tab.root).not_to_contain_text(re.compile("landing|webshop|shop_load"))
    text, background = tab.card("public.sales").evaluate("""card => {
        const pixel = new OffscreenCanvas(1, 1).getContext("2d");
        const style = getComputedStyle(card);
        return [style.color, style.backgroundColor].map(colour => {
            pixel.fillStyle = colour;
            pixel.fillRect(0, 0, 1, 1);
            return pixel.getImageData(0, 0, 1, 1).data[1];
        });
    }""")
    assert text > 200 and background < 60
