"""An asset is found without `PROJECT.KIND:` when nothing else has its name."""

import pytest

from lineal.analysis.finding import suggestions
from lineal.errors import AmbiguousNameError, NotFoundError
from lineal.ingest.writer import ingest
from lineal.model.observation import Description, Scope
from lineal.sources.bi.assets import Asset, Value, asset_ref, observation_of
from tests.support.observations import ask


def test_a_bare_name_or_label_is_the_last_resort(graph, warehouse, store):
    def asset(kind, name, **properties):
        description = Description(kind, properties=properties)
        return Asset(asset_ref("bi", kind, name), description, fields={"value": Value()})

    assets = [
        asset("metric", "net_revenue", label="Net revenue"),
        asset("chart", "Sales: v1.2"),
        *(asset(kind, name) for kind in ("view", "explore") for name in ("orders", "visits")),
    ]
    ingest(store, observation_of("lookml", Scope("bi", "bi"), assets))
    for typed, found in {
        "net_revenue": "bi.metric:net_revenue",
        "NET REVENUE": "bi.metric:net_revenue",
        "net_revenue.value": "bi.metric:net_revenue.value",
        "sales: v1.2": "bi.chart:Sales: v1.2",
        "orders": "shop.marts.orders",
    }.items():
        assert graph.reached(typed) == {found}
    with pytest.raises(AmbiguousNameError, match=r"bi.explore:visits\s+bi.view:visits"):
        graph.reached("visits")
    with pytest.raises(NotFoundError):
        graph.reached("net")
    assert ask(store, suggestions, "Net revenue") == ["bi.metric:net_revenue"]
