"""The Lineage tab in Chromium, on lineage that a real scheduler and dbt have just produced."""

import re
import struct
from itertools import pairwise
from urllib.parse import quote

from playwright.sync_api import expect

from tests.browser.tab import API, MARKUP

ORDERS_TO_DASHBOARD = [
    "main.orders",
    "warehouse.raw.app_orders",
    "warehouse.staging.stg_orders",
    "warehouse.marts.fct_orders",
    "warehouse.marts.daily_sales",
    "Weekly sales",
]


def edit_answers(tab, pattern, edit):
    """Changes the real API's answers, to bring about what the demo does not have."""

    def answer(route):
        body = route.fetch().json()
        edit(body)
        route.fulfill(json=body)

    tab.page.route(API + pattern, answer)


def test_the_tab_shows_the_path_from_the_application_to_the_dashboard(tab, demo):
    tab.page.goto(f"{demo.url}/dags/shop_transform")
    tab.page.locator("a[href$='/plugin/lineage']").click()

    for name in ORDERS_TO_DASHBOARD:
        expect(tab.card(name)).to_be_in_viewport()
    assert set(pairwise(ORDERS_TO_DASHBOARD)) <= tab.edges()
    lefts = [tab.card(name).bounding_box()["x"] for name in ORDERS_TO_DASHBOARD]
    assert lefts == sorted(set(lefts))
    expect(tab.card("fct_orders")).to_have_attribute("data-role", "written")
    expect(tab.card("fct_orders").get_by_role("img", name="Last run: Success")).to_be_visible()
    expect(tab.card("main.orders").get_by_role("img", name="2 schema changes, breaking")).to_be_visible()
    expect(tab.card("stg_customers").get_by_role("img", name="Holds personal data")).to_be_visible()
    expect(tab.card("stg_refunds").get_by_role("img", name="personal data")).to_have_count(0)
    expect(tab.card("set_sales_targets")).to_contain_text("Manual")

    with tab.page.expect_download() as download:
        tab.button("Save as an image").click()
    width, height = struct.unpack(">II", download.value.path().read_bytes()[16:24])
    assert width > 2000 > height > 300


def test_drift_names_its_run_and_what_it_hits(tab, demo):
    tab.open("shop_load", "?view=drift")
    entries = tab.root.get_by_role("listitem")

    expect(entries.filter(has_text="main.customers")).to_contain_text(
        re.compile(r"Renamed\s*country → country_code")
    )
    orders = entries.filter(has_text="main.orders")
    expect(orders).to_contain_text(re.compile(r"Added\s*coupon_code"))
    expect(orders).to_contain_text(re.compile(r"Retyped\s*discount_percent"))
    expect(orders.get_by_role("link", name="Weekly sales").first).to_be_visible()

    orders.get_by_role("link", name="Show on graph").click()
    expect(tab.panel.get_by_role("tabpanel", name="History")).to_contain_text("coupon_code")
    expect(tab.root.get_by_role("status")).to_contain_text("main.orders")
    expect(tab.card("main.refunds")).to_have_count(0)

    tab.page.go_back()
    run_id = demo.rounds[1]["shop_load"]
    orders.get_by_role("link", name=run_id).click()
    expect(tab.page).to_have_url(f"{demo.url}/dags/shop_load/runs/{quote(run_id, safe='')}")


def test_a_column_lights_its_path_at_an_address_that_can_be_shared(tab):
    tab.open()
    tab.light("marts.daily_sales", "revenue")
    tab.page.reload()

    expect(tab.card("main.orders").locator("[data-lit=true]")).to_have_text(
        ["discount_percent", "total_cents"]
    )
    expect(tab.card("stg_customers")).to_have_attribute("data-on-path", "false")
    expect(tab.panel).to_contain_text(re.compile(r"Traced back to.*orders\.total_cents"))
    step = ("warehouse.marts.fct_orders.paid", "warehouse.marts.daily_sales.revenue")
    assert step in tab.edges("[data-tone=lit] [data-from]")

    tab.root.locator(f'[data-from="{step[0]}"][data-to="{step[1]}"]').dispatch_event("click")
    expect(tab.root.get_by_role("region", name="Edge")).to_contain_text(re.compile("Values flow.*paid"))
    tab.root.get_by_text("Indirect edges").click()
    expect(tab.card("dim_customers").locator("[data-lit=true]")).to_have_text(["customer_id", "region"])
    for _ in range(3):
        tab.page.go_back()
    expect(tab.root.locator(".lineal-row")).to_have_count(0)
    expect(tab.panel.get_by_role("heading", name="daily_sales")).to_be_visible()


def test_the_graph_grows_in_place_and_is_filtered_by_kind_and_date(tab):
    def gap_between_cards():
        first, second = (tab.card(name).bounding_box() for name in ("app_orders", "marts.daily_sales"))
        return [round(second[axis] - first[axis]) for axis in "xy"]

    tab.open(query="?up=0&down=0")
    before = gap_between_cards()
    tab.button("Show 1 more upstream of app_orders").click()
    expect(tab.card("main.orders")).to_be_in_viewport()
    expect(tab.card("main.refunds")).to_have_count(0)
    assert gap_between_cards() == before

    opened = tab.card("fct_orders")
    for control in ("Fit the whole graph", "Zoom out", "Zoom out", "Zoom out"):
        tab.button(control).click()
    top = opened.bounding_box()["y"]
    tab.button("Columns of fct_orders").click()
    expect(opened).to_contain_text("order_date")
    assert opened.bounding_box()["y"] == top

    tab.button("Filter").click()
    tab.root.get_by_role("dialog").get_by_text("View", exact=True).click()
    expect(tab.card("stg_orders")).to_have_count(0)
    assert ("warehouse.raw.app_orders", "warehouse.marts.fct_orders") in tab.edges()
    tab.root.get_by_label("Past date").fill("2020-01-01")
    expect(tab.root).to_contain_text("No lineage at that time")
    tab.page.go_back()
    expect(tab.card("main.orders")).to_be_visible()


def test_a_run_a_task_and_an_asset_each_have_their_own_graph(tab, demo):
    first_run = quote(demo.rounds[0]["shop_load"], safe="")
    tab.page.goto(f"{demo.url}/dags/shop_load/runs/{first_run}/plugin/run-lineage")
    tab.button("Columns of orders").click()
    expect(tab.card("main.orders")).to_contain_text("total_cents")
    expect(tab.card("main.orders")).not_to_contain_text("coupon_code")
    expect(tab.card("fct_orders")).to_have_count(0)

    tab.page.goto(f"{demo.url}/dags/shop_load/tasks/load_orders/plugin/task-lineage")
    expect(tab.card("app_orders")).to_have_attribute("data-role", "written")
    expect(tab.card("app_refunds")).to_have_count(0)

    assets = demo.airflow.rest("GET", "/assets?name_pattern=app_refunds")["assets"]
    tab.page.goto(f"{demo.url}/assets/{assets[0]['id']}/plugin/asset-lineage")
    expect(tab.card("stg_refunds")).to_be_visible()
    expect(tab.card("app_orders")).to_have_count(0)
    # That page is too narrow for the panel and the graph.
    tab.card("app_refunds").click()
    expect(tab.root).to_have_css("position", "fixed")
    expect(tab.card("stg_refunds")).to_be_in_viewport(ratio=0.99)
    tab.button("Leave full screen").click()
    expect(tab.panel).to_have_count(0)


def test_the_panel_shows_the_job_and_code_that_wrote_a_dataset(tab):
    tab.open("shop_export")
    tab.select("fct_orders", "Tests")
    expect(tab.panel.get_by_role("tabpanel", name="Tests")).to_contain_text("Success")
    tab.select("fct_orders", "Job")
    expect(tab.panel).to_contain_text("{{ ref('stg_orders') }}")

    tab.select("regional_sales.csv", "Job")
    expect(tab.panel).to_contain_text("def export_regional_sales() -> None:")
    expect(tab.panel).not_to_contain_text("import DuckDBHook")
    tab.panel.get_by_role("link", name="Log").first.click()
    expect(tab.page).to_have_url(re.compile(r"/runs/[^/]+/tasks/export_regional_sales\?try_number=1"))


def test_search_and_full_screen_work_by_keyboard(tab):
    tab.open()
    tab.button("Full screen").press("Enter")
    expect(tab.root).to_have_css("position", "fixed")
    tab.page.keyboard.press("/")
    tab.page.keyboard.type("stg_refunds")
    expect(tab.root.get_by_role("option").first).to_contain_text("staging.stg_refunds")
    tab.page.keyboard.press("Enter")
    expect(tab.panel.get_by_role("heading", name="stg_refunds")).to_be_visible()
    expect(tab.panel).to_be_focused()

    tab.page.keyboard.press("Escape")
    expect(tab.panel).to_have_count(0)
    expect(tab.root.get_by_role("combobox")).to_be_focused()
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Escape")
    expect(tab.root).to_have_css("position", "static")


def test_markup_stays_text_and_only_web_addresses_are_links(tab):
    edit_answers(tab, "/dags/*/graph?*", lambda graph: [node.update(label=MARKUP) for node in graph["nodes"]])
    edit_answers(tab, "/datasets/*", lambda found: found.update(description=MARKUP, url="javascript:void(0)"))
    tab.open()
    tab.select("Weekly sales", "About")

    expect(tab.card("Weekly sales")).to_contain_text(MARKUP)
    expect(tab.panel).to_contain_text(MARKUP)
    expect(tab.panel).to_contain_text("javascript:void(0)")
    expect(tab.root.locator("#injected, a[href^=javascript]")).to_have_count(0)


def test_a_thousand_readers_fold_and_unfold(tab):
    def add_readers(graph):
        hub = next(node for node in graph["nodes"] if node["label"] == "Weekly sales")
        for name in (f"reader_{number}" for number in range(1000)):
            graph["nodes"].append(hub | {"id": name, "name": name, "label": name})
            graph["edges"].append(graph["edges"][0] | {"source_id": hub["id"], "target_id": name})

    edit_answers(tab, "/dags/*/graph?*", add_readers)
    tab.open()
    tab.root.get_by_role("button", name="994 more").press("Enter")
    expect(tab.root.get_by_role("button", name="982 more")).to_be_attached()
    expect(tab.root.locator("[data-name^=reader_]")).to_have_count(18)


def test_failures_and_emptiness_say_what_to_do(tab):
    tab.page.route(
        f"{API}/dags/*/graph?*", lambda route: route.fulfill(status=503, json={"detail": "Locked."})
    )
    tab.page.route(f"{API}/dags/*/drift", lambda route: route.fulfill(status=403, json={"detail": "No."}))
    tab.open(query="?view=drift&dataset=0123456789abcdef")
    expect(tab.root).to_contain_text("Ask an Airflow administrator")
    expect(tab.panel).to_contain_text("Not found")
    tab.show("Graph")
    expect(tab.root).to_contain_text("Locked. If this goes on, run lineal doctor")

    edit_answers(tab, "/dags/*/graph?*", lambda graph: graph.update(has_runs=False, nodes=[], edges=[]))
    tab.button("Try again").click()
    expect(tab.root).to_contain_text("Trigger this Dag")


def test_waiting_and_an_ended_session_are_announced(tab):
    held = []
    tab.page.route(f"{API}/dags/*/graph?*", lambda route: held.append(route))
    with tab.page.expect_request(f"{API}/dags/*/graph?*"):
        tab.open()
    expect(tab.root.get_by_role("status")).to_have_text("Loading lineage…")
    held[0].fulfill(status=401, json={"detail": "Expired."})
    expect(tab.button("Log in")).to_be_visible()
