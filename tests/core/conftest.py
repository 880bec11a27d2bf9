import pytest

from lineal.settings import Settings
from lineal.store.database import Store


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, home):
    """The same tests hold for both databases."""
    url = None
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        url = server.url(server.create_database(), "postgresql+psycopg")
    with Store(Settings(home=home, db=url)) as opened:
        yield opened
