"""What a task says of itself: inlets, outlets and OpenLineage facets."""

from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

import attrs

from lineal.model import identity
from lineal.model.observation import DatasetRef
from lineal.sources.openlineage_datasets import DatasetFacts, read_datasets

# These only parse the SQL and query the catalog, as capture does at a fraction of the cost.
_SQL_OPERATORS_MODULE = "airflow.providers.common.sql."


def asset_refs(assets: Iterable[Any]) -> list[DatasetRef]:
    """The datasets behind inlets or outlets. An alias is not one, and shows through its events."""
    refs = []
    for asset in assets:
        if isinstance(uri := getattr(asset, "uri", None), str):
            refs.append(identity.dataset_from_uri(uri))
        elif isinstance(getattr(asset, "namespace", None), str) and hasattr(asset, "facets"):
            refs.append(identity.dataset_from_openlineage(asset.namespace, asset.name))
        elif type(asset).__name__ == "AssetNameRef":
            refs.append(identity.asset(asset.name))
    return refs


def aliased_outlets(task_instance: Any) -> list[DatasetRef]:
    """The assets that the task attached to its aliases while it ran."""
    if not any(type(outlet).__name__ == "AssetAlias" for outlet in task_instance.task.outlets):
        return []
    accessors = task_instance.get_template_context()["outlet_events"].values()
    return asset_refs(event.dest_asset_key for accessor in accessors for event in accessor.asset_alias_events)


def describes_itself(task: Any) -> bool:
    methods = [getattr(task, f"get_openlineage_facets_on_{moment}", None) for moment in ("start", "complete")]
    has_own = any(method and not method.__module__.startswith(_SQL_OPERATORS_MODULE) for method in methods)
    return has_own and find_spec("airflow.providers.openlineage") is not None


def facet_facts(task_instance: Any, succeeded: bool) -> DatasetFacts:
    """Ask the operator for its OpenLineage datasets. This runs its code, which may call its service."""
    task = task_instance.task
    moments = ("complete",) if succeeded else ("failure", "complete")
    method = next(
        filter(None, (getattr(task, f"get_openlineage_facets_on_{each}", None) for each in moments)), None
    )
    described = method(task_instance) if method else task.get_openlineage_facets_on_start()
    inputs, outputs = (_as_json(getattr(described, side, None) or ()) for side in ("inputs", "outputs"))
    return read_datasets(inputs, outputs, run=str(task_instance.id))


def _as_json(datasets: Iterable[Any]) -> list[dict[str, Any]]:
    # Airflow's file transfer drops a local path's leading slash. The paths themselves report it whole.
    return [
        attrs.asdict(dataset)
        for dataset in datasets
        if dataset.namespace not in ("", "file") or dataset.name.startswith(("/", "file:"))
    ]
