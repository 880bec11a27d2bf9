"""Verifies a played demo from outside, over HTTP, as the tab would see it."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import httpx2

from airflow_plugin.demo.launcher import Demo

API = "/lineal/api/v1"
DASHBOARD = "Weekly sales"
EXPECTED_DRIFT = {
    ("main.customers", "country_code", "renamed"),
    ("main.orders", "coupon_code", "added"),
    ("main.orders", "discount_percent", "retyped"),
}
# Airflow reports a task's success before its lineage has been delivered and ingested.
_INGEST_SECONDS = 20


class _UnmetError(Exception):
    pass


def verify(demo: Demo, patience: float = _INGEST_SECONDS) -> Iterator[tuple[str, str | None]]:
    """Yield each claim, with what is wrong or None."""
    deadline = time.monotonic() + patience
    for claim, check in _CLAIMS.items():
        while (problem := _problem(check, demo)) and time.monotonic() < deadline:
            time.sleep(0.5)
        yield claim, problem


def _problem(check: Callable[[Demo], None], demo: Demo) -> str | None:
    try:
        check(demo)
    except (_UnmetError, httpx2.TransportError) as error:
        return str(error) or repr(error)
    return None


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise _UnmetError(problem)


def _get(demo: Demo, path: str, media_type: str = "json", **query: str) -> httpx2.Response:
    response = demo.airflow.client.get(path, params=query)
    # Airflow answers an unknown path with its own page, and status 200.
    answer = f"{response.status_code} {response.headers.get('content-type')}"
    _require(response.is_success and media_type in answer, f"{path} answered {answer}")
    return response


def _reached_from(start: str, graph: dict[str, Any]) -> set[str]:
    reached, frontier = set[str](), {start}
    while frontier:
        reached |= frontier
        frontier = {edge["to"] for edge in graph["edges"] if edge["from"] in frontier} - reached
    return reached


def _require_path(graph: dict[str, Any], start: str, *ends: str) -> None:
    missing = set(ends) - _reached_from(start, graph)
    _require(not missing, f"no path from {start} to {', '.join(sorted(missing))}")


def _login_is_needed(demo: Demo) -> None:
    for path in ("/dags/shop_load/graph", "/dags/shop_load/drift", "/trace?name=orders", "/search?q=orders"):
        status = httpx2.get(demo.url + API + path, timeout=60, trust_env=False).status_code
        _require(status == httpx2.codes.UNAUTHORIZED, f"{API}{path} answered {status} without a login")


def _tab_is_served(demo: Demo) -> None:
    plugins = _get(demo, "/api/v2/plugins").json()["plugins"]
    tabs = {(app["destination"], app["url_route"]) for plugin in plugins for app in plugin["react_apps"]}
    _require(("dag", "lineage") in tabs, "Airflow lists no Lineage tab")
    bundle = _get(demo, "/lineal/static/lineal.js", "javascript")
    _require("AirflowPlugin" in bundle.text, "lineal.js defines no plugin")


def _tables_connect(demo: Demo) -> None:
    _require_path(_get(demo, f"{API}/dags/shop_transform/graph").json(), "main.orders", DASHBOARD)


def _file_is_reached(demo: Demo) -> None:
    graph = _get(demo, f"{API}/dags/shop_export/graph").json()
    _require_path(graph, "main.orders", str(demo.shop.data / "exports" / "regional_sales.csv"))


def _columns_connect(demo: Demo) -> None:
    trace = _get(demo, f"{API}/trace", name="orders.total_cents", direction="down").json()
    direct = {"edges": [edge for edge in trace["edges"] if edge["kind"] == "direct"]}
    metric = "shop.metric:net_revenue.value"
    _require_path(
        direct, "main.orders.total_cents", metric, "churn_features.spend", "crm_sync.customer_value"
    )
    _require_path(direct, metric, "Revenue by region.Revenue")


def _drift_is_pinned(demo: Demo) -> None:
    events = _get(demo, f"{API}/dags/shop_load/drift").json()
    missing = EXPECTED_DRIFT - {(event["dataset"], event["column"], event["change"]) for event in events}
    _require(not missing, f"not reported: {sorted(missing)}")
    stray = {event["dag_run_id"] for event in events} - set(demo.rounds[1].values())
    _require(not stray, f"drift is pinned on other runs: {stray}")


def _drift_reaches_dashboard(demo: Demo) -> None:
    events = _get(demo, f"{API}/dags/shop_load/drift").json()
    retyped = [event for event in events if (event["dataset"], event["change"]) == ("main.orders", "retyped")]
    downstream = {consumer["name"] for event in retyped for consumer in event["downstream"]}
    _require(DASHBOARD in downstream, f"{DASHBOARD} is not among {sorted(downstream)}")


_CLAIMS = {
    "The API refuses a caller who is not logged in": _login_is_needed,
    "Airflow lists the tab and serves its bundle": _tab_is_served,
    "The application's orders lead through dbt to the dashboard": _tables_connect,
    "They lead to the exported file too": _file_is_reached,
    "orders.total_cents leads to a metric, a dashboard's field, a feature and a sync": _columns_connect,
    "The added, renamed and retyped columns are pinned on the second round": _drift_is_pinned,
    "The dashboard is listed downstream of the retyped column": _drift_reaches_dashboard,
}
