from lineal.analysis.privacy.report import privacy_report
from lineal.model.observation import ForeignKey
from lineal.questions.relationships import get_relationships
from tests.privacy.shop import described
from tests.support.observations import ask, flows, short, store_all, table


def keyed(store):
    def refers(column, target):
        return [ForeignKey([column], table(target), ["ID"])]

    store_all(
        store,
        described("customers", "id int, email text", primary_key=["id"], tags={"id": ["pii"]}),
        described(
            "orders", "id int, buyer int", primary_key=["id"], foreign_keys=refers("buyer", "customers")
        ),
        described("orders", scope="tests", foreign_keys=refers("BUYER", "customers")),
        described("receipts", "id int", primary_key=["id"], foreign_keys=refers("id", "orders")),
        described("alone", "id int"),
    )


def test_a_key_that_two_sources_state_is_drawn_once(store):
    keyed(store)
    found = ask(store, get_relationships)
    assert [
        (short(each.dataset), each.columns, short(each.target), each.target_columns, each.one_to_one)
        for each in found.relationships
    ] == [("orders", ["buyer"], "customers", ["id"], False), ("receipts", ["id"], "orders", ["id"], True)]
    assert 't1 ||--o{ t2 : "buyer"' in found.mermaid
    assert "int id PK, FK" in found.mermaid


def test_the_keys_around_one_dataset(store):
    keyed(store)

    def around(name, **options):
        return [each.label for each in ask(store, get_relationships, name, **options).entities]

    assert around("customers") == ["customers", "orders"]
    assert around("customers", depth=2) == ["customers", "orders", "receipts"]
    assert around("alone") == ["alone"]


def test_keys_are_not_data_flow(store):
    keyed(store)
    assert not flows(store)
    assert [short(each.column) for each in ask(store, privacy_report).exposures] == ["customers.id"]
