import pytest
from playwright.sync_api import expect

from tests.browser.tab import NO_CHROMIUM, Tab, chromium, logged_in_page, wait_for_lineage

expect.set_options(timeout=20_000)


# Playwright keeps an event loop running, which must not outlive these tests.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        if launched is None:
            pytest.skip(NO_CHROMIUM)
        yield launched


@pytest.fixture(scope="module")
def page(browser, demo):
    wait_for_lineage(demo)
    return logged_in_page(browser, demo)


@pytest.fixture
def tab(page, demo):
    crashes = []

    def record(error):
        crashes.append(error)

    page.on("pageerror", record)
    yield Tab(page, demo)
    page.remove_listener("pageerror", record)
    page.unroute_all(behavior="ignoreErrors")
    assert not crashes
