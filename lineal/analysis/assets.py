"""Finds the dataset behind an Airflow asset."""

from lineal.analysis.lens import Lens
from lineal.analysis.walk import Place
from lineal.model import identity
from lineal.store import naming


def behind_asset(lens: Lens, uri: str) -> list[Place]:
    """The dataset that capture makes of this URI. A namesake on another server is not it."""
    ref = identity.dataset_from_uri(uri)
    name = identity.full_name(ref.instance, ref.parts)
    rows = naming.datasets_ending_in(lens.connection, name.lower())
    same = [row for row in rows if row.instance == ref.instance and row.name.lower() == name.lower()]
    present = lens.present([row.id for row in same])
    closest = naming.closest_spelled(name, [row for row in same if row.id in present])
    return [Place.of_dataset(row.id) for row in closest]
