"""What people come to find out, each within three clicks of a DAG's page."""

import re

from playwright.sync_api import expect
from typer.testing import CliRunner

from lineal.cli.main import build_app
from tests.browser.tab import API, MARKUP


def propose(demo, key, title, migration):
    """Opens or updates a change request as a CI job does. The graph stays as it is."""
    path = demo.home / "migration.sql"
    path.write_text(migration)
    arguments = ["gate", "--migration", str(path), "--dialect", "duckdb", "--change", key, "--title", title]
    done = CliRunner().invoke(build_app(), arguments, env={"LINEAL_HOME": str(demo.lineal_home)})
    assert "Missing: finance" in done.output, done.output


def click_tab(tab, dag_id="shop_transform"):
    tab.leave(dag_id)
    tab.page.locator(f'a[href$="/{dag_id}/plugin/lineage"]').click()


def click_navigation(tab):
    tab.leave()
    tab.page.locator('a[href$="plugin/lineage-home"]').click()


def link(area, name):
    return area.get_by_role("link", name=name)


def group(area, name):
    return area.get_by_role("group", name=name, exact=True)


def row(tab, text):
    return tab.root.get_by_role("row").filter(has_text=text)


def test_where_a_dashboards_number_comes_from(tab):
    click_tab(tab)
    expect(tab.card("Revenue by region")).to_be_in_viewport(ratio=0.99)
    tab.card("Revenue by region").click()
    tab.panel.get_by_role("button", name="Revenue").click()

    expect(tab.panel).to_contain_text(re.compile(r"Traced back to.*orders\.total_cents"))
    expect(tab.card("fct_orders").locator("[data-lit=true]")).to_contain_text(["paid"])


def test_what_drifted_in_which_run_and_what_it_hits(tab, demo):
    click_tab(tab, "shop_load")
    tab.show("Drift")

    orders = tab.root.get_by_role("listitem").filter(has_text="main.orders")
    expect(orders).to_contain_text(re.compile(r"Retyped\s*discount_percent"))
    expect(link(orders, demo.rounds[1]["shop_load"])).to_be_visible()
    expect(link(orders, "Revenue by region").first).to_be_visible()

    link(orders, "main.orders").click()
    versions = tab.panel.get_by_role("table", name="Schema versions")
    retyped = versions.get_by_role("row").filter(has_text="discount_percent").locator("mark")
    expect(retyped).to_have_text([re.compile("integer", re.I), re.compile("real", re.I)])


def test_what_breaks_without_a_column_and_whom_to_tell(tab):
    click_tab(tab)
    tab.select("fct_orders")
    group(tab.panel, "paid").get_by_role("button", name="What breaks").click()

    expect(group(tab.panel, "Breaks")).to_contain_text("daily_sales")
    expect(group(tab.panel, "Blocked")).to_contain_text("Revenue by region")
    expect(tab.panel).to_contain_text(re.compile(r"Whom to tell[^A-Z]*finance[^A-Z]*growth"))

    tab.panel.get_by_label("Change", exact=True).select_option("recompute")
    expect(group(tab.panel, "Other values")).to_contain_text("daily_sales")
    expect(group(tab.panel, "Breaks")).to_have_count(0)
    tab.page.go_back()
    expect(group(tab.panel, "Breaks")).to_be_visible()


def test_the_likely_cause_of_a_wrong_number(tab):
    click_tab(tab)
    tab.select("marts.daily_sales")
    tab.button("Looks wrong?").click()

    expect(tab.panel.get_by_role("article", name="main.orders")).to_contain_text("discount_percent")


def test_acknowledging_what_awaits_me(tab, demo):
    drop = "alter table marts.daily_sales drop column "
    propose(demo, "shop#12", MARKUP, drop + "revenue")
    click_navigation(tab)
    link(tab.root, MARKUP).click()
    expect(tab.root).to_contain_text(re.compile(r"Removed\s*warehouse.marts.daily_sales.revenue"))
    expect(tab.root.locator("#injected")).to_have_count(0)

    propose(demo, "shop#12", MARKUP, drop + "region")
    tab.button("Acknowledge").click()
    expect(tab.root.get_by_role("alert")).to_contain_text("Not acknowledged")
    expect(tab.root).to_contain_text("daily_sales.region")

    tab.root.get_by_label("Note").fill("Dashboard updated")
    tab.button("Acknowledge").click()
    expect(group(tab.root, "finance")).to_contain_text(re.compile("Acknowledged.*admin.*Dashboard updated"))
    tab.show("Change requests")
    expect(row(tab, "shop#12")).to_contain_text("Awaits others")
    tab.root.get_by_label("Show").select_option("Awaiting me")
    expect(tab.root).to_contain_text("Nothing awaits you")


def test_where_personal_data_goes(tab):
    click_navigation(tab)
    tab.show("Personal data")
    expect(row(tab, "main.customers.email")).to_contain_text("Enters")
    expect(row(tab, "crm_sync.contact_email")).to_contain_text(re.compile("Leaves.*growth"))
    link(tab.root, "Show on graph").first.click()
    expect(tab.card("crm_sync").locator("[data-lit=true]")).to_contain_text(["contact_email"])


def test_coverage_narrows_to_an_owner(tab, demo):
    click_navigation(tab)
    tab.show("Coverage")
    expect(tab.root).to_contain_text("Nothing is missing.")

    link(tab.root, "finance").click()
    counts = demo.airflow.client.get("/lineal/api/v1/coverage?owner=finance").json()
    expect(tab.root).to_contain_text(f"{counts['covered']} of {counts['total']} assets")
    tab.root.get_by_text("Manual steps").click()
    expect(row(tab, "set_sales_targets")).to_contain_text("Targets are agreed in a meeting")


def test_search_leads_to_a_datasets_charts_and_keys(tab):
    click_navigation(tab)
    icon = tab.page.locator('a[href$="plugin/lineage-home"] img')
    assert icon.evaluate("image => image.decode().then(() => true)")
    box = tab.root.bounding_box()
    assert box["y"] + box["height"] <= 720
    expect(tab.root).to_contain_text("Lineage is kept in a SQLite file. It is up to date.")
    tab.root.get_by_role("searchbox").fill("churn model")
    expect(row(tab, "churn_features")).to_contain_text("knows about each customer")
    tab.root.get_by_role("searchbox").fill("fct_orders")
    tab.root.get_by_role("link", name="warehouse.marts.fct_orders", exact=True).first.click()

    tab.panel.get_by_role("tab", name="About").click()
    keys = tab.panel.get_by_role("figure", name="Related tables")
    expect(link(keys, "stg_customers")).to_be_visible()
    expect(keys.get_by_role("img", name="many to one")).to_be_visible()
    tab.select("raw.app_orders", "Trends")
    chart = tab.panel.get_by_role("img", name="Duration")
    expect(chart.locator("circle")).to_have_count(2)
    expect(chart).to_contain_text("coupon_code")


def test_a_page_that_fails_says_what_to_do(tab, demo):
    tab.page.route(f"{API}/privacy", lambda route: route.fulfill(status=403, json={"detail": "No."}))
    tab.page.goto(f"{demo.url}/plugin/lineage-home?page=changes&request=gone")
    expect(tab.root).to_contain_text("No change request is called 'gone'")
    tab.show("Personal data")
    expect(tab.root).to_contain_text("Ask an Airflow administrator")
