import pytest

from tests.support.api import new_token

KEY = "acme/shop#12"
ORDERS, REVENUE, FUNNEL = (f"shop.public.{name}" for name in ("orders", "revenue", "funnel"))
A, B, C = (letter * 40 for letter in "abc")
ON_BOTH_DATABASES = pytest.mark.parametrize("store", ["sqlite", "postgres"], indirect=True)


def diff(total="1", channel="1", growth=("growth",), **more):
    """Finance's asset is affected by one edit. Growth's lies behind a gap, from another."""
    changes = [
        {"dataset": ORDERS, "column": name, "kind": "logic", "digest": digest, "cause": f"{ORDERS}.{name}"}
        | {"before": "old_formula", "after": "new_formula"}
        for name, digest in (("total", total), ("channel", channel))
    ]
    revenue = {"name": REVENUE, "effect": "values", "columns": ["total"], "owners": ["finance"]}
    funnel = {"name": FUNNEL, "reason": "unparsed", "owners": list(growth)}
    return {
        "changes": changes,
        "affected": [revenue | {"type": "table", "hops": 1, "causes": [f"{ORDERS}.total"], "path": [ORDERS]}],
        "unknown": [funnel | {"type": "table", "hops": 1, "causes": [f"{ORDERS}.channel"]}],
        "owners": ["finance"],
        **more,
    }


@pytest.fixture
def ci(store, client_for):
    return client_for(new_token(store, "ci"))


@pytest.fixture
def push(ci):
    def send(head=A, *approvals, **edits):
        given = [dict(zip(("handle", "commit"), each.split("@"), strict=False)) for each in approvals]
        body = {"key": KEY, "diff": diff(**edits), "head": head, "author": "dev-hub", "approvals": given}
        return ci.post("changes", json=body).raise_for_status().json()

    return send


def acknowledge(client, revision=1, **more):
    return client.post("change/acknowledge", params={"key": KEY}, json={"revision": revision, **more})


def story(request):
    return [(each["kind"], each["revision"], each["person"]) for each in request["history"]]


@ON_BOTH_DATABASES
def test_it_passes_once_every_owner_has_acknowledged(push, client_for):
    assert push()["missing"] == ["finance", "growth"]
    fin = client_for("fin")
    (awaiting,) = fin.get("changes", params={"awaiting_me": True}).json()
    assert fin.get("change", params={"key": awaiting["id"]}).json()["key"] == KEY
    assert acknowledge(fin, note="fine by us").json()["missing"] == ["growth"]
    assert fin.get("changes", params={"awaiting_me": True}).json() == []
    acknowledge(fin)
    assert not push()["passed"]
    acknowledge(client_for("gro"))
    assert push()["passed"]
    assert story(push()) == [("pushed", 1, None), ("acknowledged", 1, "fin"), ("acknowledged", 1, "gro")]


def test_nobody_acknowledges_for_another_and_no_token_does(store, ci, push, client_for):
    push()
    assert acknowledge(client_for("dev"), owner="finance", person="fin").status_code == 403
    assert acknowledge(client_for("fin-hub")).status_code == 403
    assert acknowledge(ci).status_code == 403
    assert acknowledge(client_for("fin"), owner="growth").json()["missing"] == ["growth"]
    for outsider in (client_for("fin"), client_for(new_token(store, "ingest"))):
        assert outsider.post("changes", json={"key": KEY, "diff": diff()}).status_code == 403
        assert outsider.post("change/close", params={"key": KEY}).status_code == 403


@ON_BOTH_DATABASES
def test_a_push_voids_only_the_parts_that_it_alters_and_for_good(push, client_for):
    push()
    acknowledge(client_for("fin"))
    acknowledge(client_for("gro"))
    assert push(B)["passed"]
    assert push(C, total="2")["missing"] == ["finance"]
    back = push(A)
    assert back["missing"] == ["finance"]
    assert [each for each in story(back) if each[2] == "fin"] == [
        ("acknowledged", 1, "fin"),
        ("voided", 3, "fin"),
    ]


def test_a_stale_page_acknowledges_only_what_it_showed(push, client_for):
    push()
    push(B, total="2")
    refused = acknowledge(client_for("fin"), 1)
    assert (refused.status_code, "Read revision 2" in refused.text) == (409, True)
    assert acknowledge(client_for("fin"), 3).status_code == 409
    assert acknowledge(client_for("gro"), 1).json()["missing"] == ["finance"]


@ON_BOTH_DATABASES
def test_an_approval_counts_while_the_approvers_part_is_as_approved(push):
    push()
    assert push(B, f"Fin-Hub@{A}", f"gro-hub@{A[:7]}")["passed"]
    later = push(C, f"fin-hub@{A}", f"gro-hub@{A}", f"passer-by@{C}", total="2")
    assert later["missing"] == ["finance"]
    assert later["ignored_approvals"] == {
        "fin-hub": "approved revision 1, and their part has changed since",
        "passer-by": "speaks for no affected owner",
    }
    dismissed = push(C, f"fin-hub@{C}", total="2")
    assert dismissed["missing"] == ["growth"]
    assert ("withdrawn", 2, "gro-hub") in story(dismissed)
    assert "never assessed" in push(C, f"gro-hub@{'d' * 40}", total="2")["ignored_approvals"]["gro-hub"]


def test_an_approval_without_a_commit_does_not_follow_later_pushes(push):
    assert push(A, "fin-hub", "gro-hub")["passed"]
    for _ in range(2):
        assert push(B, "fin-hub", "gro-hub", total="2")["missing"] == ["finance"]


def test_what_nobody_owns_needs_an_insider_other_than_the_author(push, client_for):
    assert push(growth=())["missing"] == [None, "finance"]
    assert acknowledge(client_for("dev")).status_code == 403
    assert None in push(A, "dev-hub", "passer-by", growth=())["missing"]
    assert push(A, "gro-hub", growth=())["missing"] == ["finance"]
    push(growth=())
    assert acknowledge(client_for("fin")).json()["passed"]


@pytest.mark.parametrize("doubt", [{"truncated": True}, {"notes": ["a task could not be compared"]}])
def test_what_could_not_be_assessed_does_not_pass_unseen(push, doubt):
    assert push(changes=[], affected=[], unknown=[])["passed"]
    assert push(changes=[], affected=[], unknown=[], **doubt)["missing"] == [None]


@ON_BOTH_DATABASES
def test_a_user_sees_and_acknowledges_only_what_their_dags_hold(push, client_for):
    push(A, "fin-hub")
    partial = client_for("gro", denied=frozenset({"books"})).get("change", params={"key": KEY})
    assert (partial.json()["restricted"], partial.json()["missing"]) == (True, ["growth"])
    assert not any(word in partial.text for word in ("revenue", "finance", "fin-hub"))
    assert acknowledge(client_for("gro", denied=frozenset({"ads"}))).status_code == 403
    blind = client_for("gro", denied=frozenset({"load", "books", "ads"}))
    assert blind.get("changes").json() == []
    missed = blind.get("change", params={"key": "acme/shop#1"})
    assert (missed.status_code, KEY in missed.text) == (404, False)
    assert acknowledge(blind).status_code == 404


def test_expressions_are_for_those_who_may_read_the_code(push, client_for):
    push()
    shown = [
        "new_formula" in client_for("fin", **rights).get("change", params={"key": KEY}).text
        for rights in ({}, {"code": False}, {"denied": frozenset({"load"})})
    ]
    assert shown == [True, False, False]


def test_a_closed_request_awaits_nobody_and_keeps_its_record(ci, push, client_for):
    push(A, "gro-hub")
    ci.post("change/close", params={"key": KEY}).raise_for_status()
    fin = client_for("fin")
    assert fin.get("changes").json() == []
    assert [each["missing"] for each in fin.get("changes", params={"closed": True}).json()] == [["finance"]]
    assert acknowledge(fin).status_code == 409
    assert not push()["closed"]


def test_a_link_that_could_run_script_is_refused(ci):
    assert (
        ci.post("changes", json={"key": KEY, "diff": diff(), "url": "javascript:alert(1)"}).status_code == 422
    )
