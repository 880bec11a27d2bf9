"""The six flows with no pointer, and axe-core on each screen that the demo has."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.axe import needs_axe, serious_findings
from tests.browser.test_flows import group, link, propose, row

MOST_TABS = 150
TAB = "/dags/shop_transform/plugin/lineage?"
PAGE = "/plugin/lineage-home?"
SHEETS = ("columns", "about", "job", "history", "trends", "tests", "impact", "cause")
SCREENS = {
    "path": TAB + "dataset={dataset}&column={column}&open={dataset}&indirect=1&full=1",
    **{sheet: TAB + "dataset={dataset}&panel=" + sheet for sheet in SHEETS},
    "drift": TAB + "view=drift",
    "gaps": TAB + "view=gaps",
    "task": "/dags/shop_load/tasks/load_orders/plugin/task-lineage",
    "not found": TAB + "dataset=0123456789abcdef",
    "home": PAGE,
    "search": PAGE + "q=customer",
    "privacy": PAGE + "page=privacy",
    "coverage": PAGE + "page=coverage",
}


def press(tab, target):
    """Reaches the target with Tab alone, and presses Enter there."""
    element = target.element_handle()
    for _ in range(MOST_TABS):
        tab.page.keyboard.press("Tab")
        if element.evaluate("element => element === document.activeElement"):
            expect(target).to_be_in_viewport()
            return tab.page.keyboard.press("Enter")
    pytest.fail(f"Tab does not reach {target}")


def choose(tab, name_ending):
    press(tab, tab.card(name_ending).get_by_role("button").first)
    expect(tab.panel).to_be_focused()


def test_the_tabs_flows_work_by_keyboard(tab):
    tab.leave()
    press(tab, tab.page.locator('a[href$="/plugin/lineage"]'))
    choose(tab, "fct_orders")
    press(tab, group(tab.panel, "paid").get_by_role("button", name="What breaks"))
    expect(group(tab.panel, "Breaks")).to_contain_text("daily_sales")
    tab.page.keyboard.press("Escape")
    expect(tab.card("fct_orders").get_by_role("button").first).to_be_focused()

    choose(tab, "marts.daily_sales")
    press(tab, tab.button("Looks wrong?"))
    expect(tab.panel.get_by_role("article", name="main.orders")).to_be_visible()
    tab.page.keyboard.press("Escape")

    choose(tab, "Revenue by region")
    press(tab, tab.panel.get_by_role("button", name="Revenue"))
    expect(tab.panel).to_contain_text(re.compile(r"Traced back to.*orders\.total_cents"))

    press(tab, link(tab.root, "Drift"))
    press(tab, link(tab.root, "main.orders"))
    expect(tab.panel.get_by_role("table", name="Schema versions")).to_contain_text("coupon_code")


def test_the_pages_flows_work_by_keyboard(tab, demo):
    propose(demo, "shop#20", "Drop revenue", "alter table marts.daily_sales drop column revenue")
    tab.leave()
    press(tab, tab.page.locator('a[href$="plugin/lineage-home"]'))
    press(tab, link(tab.root, "Drop revenue"))
    press(tab, tab.button("Acknowledge"))
    expect(group(tab.root, "finance")).to_contain_text("Acknowledged")

    press(tab, link(tab.root, "Personal data"))
    expect(row(tab, "crm_sync.contact_email")).to_contain_text("Leaves")
    press(tab, link(tab.root, "Coverage"))
    press(tab, tab.root.get_by_text("Manual steps"))
    expect(row(tab, "set_sales_targets")).to_be_visible()


@needs_axe
@pytest.mark.parametrize("address", SCREENS.values(), ids=SCREENS)
def test_no_screen_has_a_serious_finding(tab, demo, address):
    column = demo.airflow.client.get("/lineal/api/v1/search?q=fct_orders.paid").json()[0]
    tab.leave()
    tab.visit(address.format(dataset=column["dataset_id"], column=column["id"]))
    assert serious_findings(tab) == []


@needs_axe
def test_nothing_that_floats_has_a_serious_finding(tab):
    tab.leave()
    tab.visit(TAB)
    for flyout in ("Filter", "Legend"):
        tab.button(flyout).click()
        expect(tab.root.get_by_role("dialog", name=flyout)).to_be_visible()
        assert serious_findings(tab) == []
        tab.page.keyboard.press("Escape")

    tab.light("fct_orders", "paid")
    tab.root.locator("[data-tone=lit] [data-from]").first.dispatch_event("click")
    tab.root.get_by_role("combobox").fill("orders")
    expect(tab.root.get_by_role("option").first).to_be_visible()
    assert serious_findings(tab) == []


@needs_axe
def test_a_review_has_no_serious_finding(tab, demo):
    propose(demo, "shop#21", "Drop region", "alter table marts.daily_sales drop column region")
    tab.leave()
    tab.visit(PAGE + "page=changes")
    assert serious_findings(tab) == []
    link(tab.root, "Drop region").click()
    tab.button("Acknowledge").wait_for()
    assert serious_findings(tab) == []
    tab.button("Acknowledge").click()
    expect(group(tab.root, "finance")).to_contain_text("Acknowledged")
