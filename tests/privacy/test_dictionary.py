from lineal.model.declared import Term
from lineal.questions.datasets import get_dataset
from lineal.questions.dictionary import get_conflicts, get_dictionary
from tests.privacy.shop import declaring, described
from tests.support.observations import ask, project, short, store_all, task_run


def documented(store):
    store_all(
        store,
        described(
            "orders",
            "id int, status text, cents int",
            notes={"status": "Where the parcel is.", "CENTS": "Größe"},
        ),
        described("orders", scope="tags", tags={"status": ["pii"]}),
        described("tickets", "id text, status varchar(9)", notes={"status": "Open or closed."}),
        project(
            1,
            {
                "staged": "select id, status as state, cents / 100 as amount from orders",
                "mart": "with a as (select * from staged ) select state as status, amount from a",
                "queue": "select lower(status) as status from tickets",
            },
        ),
        declaring(
            {"match": "staged", "column": "amount", "description": "In euros."},
            {"match": "mart", "description": "For finance."},
            glossary=[Term("Revenue", "Paid orders.", ["*.amount"])],
        ),
    )


def meanings(store, *arguments, **options):
    return {
        short(f"{each.dataset}.{each.column}"): (
            each.description,
            each.inherited_from and short(each.inherited_from),
        )
        for each in ask(store, get_dictionary, *arguments, **options).entries
        if each.column
    }


def test_descriptions_are_inherited_along_unchanged_columns_only(store):
    documented(store)
    assert meanings(store, "mart") == {
        "mart.status": ("Where the parcel is.", "orders.status"),
        "mart.amount": ("In euros.", "staged.amount"),
    }
    assert meanings(store, "queue.status") == {"queue.status": (None, None)}


def test_a_union_of_two_meanings_inherits_neither_and_a_cycle_ends(store):
    documented(store)
    both = "create table mixed as select status from orders union all select status from tickets"
    loop = (
        "insert into a (s) select s from b",
        "insert into b (s) select s from a union select status from orders",
    )
    store_all(store, task_run("etl.union", 2, both), task_run("etl.loop", 2, *loop))
    assert meanings(store, "mixed") == {"mixed.status": (None, None)}
    assert meanings(store, "a.s") == {"a.s": ("Where the parcel is.", "orders.status")}


def test_search_finds_names_descriptions_heirs_and_terms(store, run):
    documented(store)
    assert set(meanings(store, q="PARCEL where")) == {"orders.status", "staged.state", "mart.status"}
    assert set(meanings(store, q="revenue")) == {"staged.amount", "mart.amount"}
    assert set(meanings(store, q="GRÖ")) == set(meanings(store, q="cent")) == {"orders.cents"}
    assert meanings(store, q="%") == {}
    assert ask(store, get_dictionary, limit=2).truncated
    printed = run("dictionary", "--search", "euros")
    assert "In euros.  (from shop.public.staged.amount)" in printed
    assert "Revenue  Paid orders." in printed


def test_a_datasets_detail_shows_what_is_inherited(store):
    documented(store)
    detail = ask(store, get_dataset, ask(store, get_dictionary, "mart").entries[0].id)
    status, amount = detail.columns
    assert (status.description, short(status.inherited_from)) == ("Where the parcel is.", "orders.status")
    assert (status.tags, status.inherited_tags, amount.terms) == (["pii"], ["pii"], ["Revenue"])
    assert detail.description == "For finance."


def test_two_kinds_of_status(store, run):
    documented(store)
    (found,) = ask(store, get_conflicts).namesakes
    assert [([*map(short, each.origins)], [*map(short, each.columns)]) for each in found.meanings] == [
        (["orders.status"], ["mart.status", "orders.status"]),
        (["tickets.status"], ["queue.status", "tickets.status"]),
    ]
    assert ask(store, get_conflicts, "Status").namesakes == [found]
    assert "shop.public.tickets.status  → shop.public.queue.status" in run("dictionary", "conflicts")


def test_sources_whose_types_disagree(store):
    documented(store)
    sql = "create table mixed as select id, status from orders union all select id, status from tickets"
    store_all(store, task_run("etl.union", 2, sql))
    assert [
        (short(each.column), [source.type for source in each.sources])
        for each in ask(store, get_conflicts).types
    ] == [("mixed.id", ["int", "text"])]
