import re

from lineal.analysis.privacy.report import privacy_report
from lineal.model.observation import ForeignKey
from lineal.questions.dictionary import get_conflicts
from lineal.questions.relationships import get_relationships
from tests.privacy.shop import described
from tests.support.observations import ask, flows, project, short, store_all, table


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


def test_a_foreign_key_is_no_namesake_of_what_it_refers_to(store):
    keyed(store)
    store_all(store, project(1, {"dim": "select id as buyer from customers"}))
    assert ask(store, get_conflicts, "buyer").namesakes == []


def test_names_stay_text_in_mermaid(store, run):
    name = 'a"] {\n} %%{init: {}}%% <b>direction LR'
    store_all(
        store, described(name, "pk numeric(9,2)", foreign_keys=[ForeignKey(["pk"], table(name), ["pk"])])
    )
    _, entity, column, _, _ = run("relationships", "--mermaid").splitlines()
    assert re.fullmatch(r' *t1\["[\w .#;]*"\] {', entity)
    assert "direction LR" not in entity
    assert column.split() == ["numeric(9_2)", "_pk", "FK", '"pk"']
