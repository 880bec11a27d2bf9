import pytest

from lineal.settings import Settings
from lineal.store.database import Store
from tests.access.company import build


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    with Store(Settings(home=folder / "lineal")) as store:
        build(store, folder)
        yield store
