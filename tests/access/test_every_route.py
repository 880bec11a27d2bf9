"""Walks the OpenAPI document, so that a new route is held to these rules too."""

import re

import pytest
from fastapi import HTTPException, Request
from fastapi.testclient import TestClient

from lineal.api.app import create_api
from lineal.store.tokens import revoke_tokens
from tests.access.asking import all_requests, ids_by_name, operations
from tests.access.company import OPEN_CODE, User, add_hidden_dag, do_chores
from tests.support.api import new_token

USERS = {"viewer": User(), "limited": User(frozenset({"open"})), "no-code": User(code=False)}
ONLY_FOR = {
    "POST /api/v1/observations": {"ingest"},
    "POST /api/v1/observations/now": {"ingest"},
    "POST /api/v1/lineage": {"ingest"},
    "POST /api/v1/lineage/batch": {"ingest"},
    "POST /api/v1/changes": {"ci"},
    "POST /api/v1/change/close": {"ci"},
    "POST /api/v1/change/acknowledge": {"viewer"},
}
"""Every other route is for users and ci tokens."""
_TIMES = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*")


def log_in(request: Request):
    if request.cookies.get("user") not in USERS:
        raise HTTPException(401)
    return USERS[request.cookies["user"]]


@pytest.fixture(scope="module")
def client(company):
    with TestClient(create_api(lambda: company, log_in)) as opened:
        yield opened


@pytest.fixture(scope="module")
def requests(client, company):
    return list(all_requests(client.app.openapi(), ids_by_name(company)))


@pytest.fixture(scope="module")
def seen_when_limited(client, requests):
    return answers(client, requests, "limited")


def signed_in(user):
    return {"Cookie": f"user={user}", "X-Requested-With": "tests"}


def answers(client, requests, user):
    return [(asked, asked.send(client, headers=signed_in(user))) for asked in requests]


def statuses(client, headers):
    return {
        f"{method} {path}": client.request(method, path, headers=headers).status_code
        for method, path, _ in operations(client.app.openapi())
    }


def unprompted(asked, answer):
    """The answer, without what it only repeats of the question."""
    text = answer.text
    for given in sorted(re.findall(r"secret[\w-]*", str(asked)), key=len, reverse=True):
        text = text if answer.is_success and not asked.body else text.replace(given, "")
    return text


def test_strangers_and_false_tokens_are_refused_everywhere(client, company):
    revoked = new_token(company, "ci")
    with company.write() as connection:
        revoke_tokens(connection, "ci")
    for token in ("", "Bearer other", "Bearer lineal_guess", f"Bearer {revoked}"):
        assert set(statuses(client, {"Authorization": token}).values()) == {401}


def test_each_route_admits_only_its_kinds_of_caller(client, company):
    callers = {kind: {"Authorization": f"Bearer {new_token(company, kind)}"} for kind in ("ci", "ingest")}
    found = {
        name: statuses(client, each) for name, each in (callers | {"viewer": signed_in("viewer")}).items()
    }
    admitted = {
        route: {name for name in found if found[name][route] not in (401, 403)} for route in found["ci"]
    }
    assert {route: names for route, names in admitted.items() if names != {"viewer", "ci"}} == ONLY_FOR


def test_the_cookie_alone_can_write_nothing(client):
    found = statuses(client, {"Cookie": "user=viewer"})
    assert {status for route, status in found.items() if not route.startswith("GET")} == {403}


def test_a_viewer_sees_the_other_dag_through_most_routes_but_no_code(client, requests):
    """Without this, the tests below could pass on answers that are empty for everyone."""
    found = answers(client, [asked for asked in requests if "secr" not in str(asked)], "no-code")
    assert [
        asked for asked, answer in found if OPEN_CODE in answer.text or "secret_pay >" in answer.text
    ] == []
    answered = {(asked.method, asked.path) for asked, answer in found if answer.is_success}
    telling = {(asked.method, asked.path) for asked, answer in found if "secret" in answer.text}
    assert len(answered & telling) > 0.7 * len(answered) > 15


def test_a_limited_user_meets_no_name_or_id_of_the_other_dag(company, seen_when_limited):
    hidden_ids = [key for name, key in ids_by_name(company).items() if "secret" in name]
    leaks = [
        (asked, leak[0])
        for asked, answer in seen_when_limited
        if (
            leak := re.search(
                f".{{,60}}({'|'.join(['secret', *hidden_ids])}).{{,40}}", unprompted(asked, answer)
            )
        )
    ]
    assert leaks == []
    assert any(OPEN_CODE in answer.text for _, answer in seen_when_limited)


def test_another_hidden_dag_changes_no_answer_to_a_limited_user(client, company, requests, seen_when_limited):
    """So neither a count nor an error tells of it."""
    add_hidden_dag(company, "secret2", feeds="secret2_raw", reads="secret2_raw")
    do_chores(company)

    def timeless(found):
        return {str(asked): (answer.status_code, _TIMES.sub("", answer.text)) for asked, answer in found}

    assert timeless(answers(client, requests, "limited")) == timeless(seen_when_limited)


@pytest.mark.parametrize(
    ("sql", "status"),
    [(r'"hunter2\u0000"', 400), (r'"hunter2\ud800"', 400), ("NaN", 422), ('["hunter2"]', 422)],
)
def test_a_body_that_cannot_be_stored_is_refused_and_not_repeated(client, sql, status):
    headers = signed_in("viewer") | {"Content-Type": "application/json"}
    answer = client.post("/api/v1/diff", content=f'{{"migration": {{"sql": {sql}}}}}', headers=headers)
    assert answer.status_code == status
    assert "hunter2" not in answer.text
    assert ("NUL or half a character" in answer.text) == (status == 400)
