import time

import pytest

from tests.stand_in import Raw, Slow, act, answer

HELLO = {"json": {"question": "hello"}}


def refusal(response):
    assert response.status_code == 429
    assert int(response.headers["retry-after"]) >= 1
    return response.json()["detail"]


def test_without_accounts_there_is_no_rate_limit(open_site):
    site = open_site(research_user_requests_per_minute=2)
    assert [site.visitor().get("/api/knowledge/search?q=a").status_code for _ in range(3)] == [200] * 3
    ada, bo = site.member("ada"), site.member("bo")
    assert [ada.get("/api/knowledge/search?q=a").status_code for _ in range(2)] == [200] * 2
    assert "2 requests a minute" in refusal(ada.post("/research", **HELLO))
    assert bo.get("/api/knowledge/search?q=a").status_code == 200


def test_questions_at_once(open_site, web):
    site = open_site(research_user_runs=1)
    ada, bo = site.member("ada"), site.member("bo")
    web.replies = [Slow("Answer: Hel", "lo!")]
    run = ada.post("/api/runs", **HELLO).json()["id"]
    assert "at once" in refusal(ada.post("/api/runs", **HELLO))
    assert bo.post("/api/runs", **HELLO).status_code == 200
    web.release.set()
    ada.get(f"/api/runs/{run}/events")
    assert ada.post("/research", **HELLO).json()["answer"] == "Hello!"


@pytest.mark.parametrize(
    ("caps", "cause", "name", "used"),
    [
        ({"research_user_daily_tokens": 100}, "100 tokens for today", "Tokens today", 220),
        (
            {"research_user_daily_dollars": 1, "research_prices": {"openai:scripted": (10_000, 0)}},
            "$1.00",
            "Dollars today",
            2,
        ),
    ],
)
def test_a_daily_cap_ends_the_run_and_outlives_the_conversation(open_site, web, caps, cause, name, used):
    ada = open_site(**caps).member("ada")
    web.replies = [act("calculate", expression="6*7"), answer("It is 42 [1].")]
    result = ada.post("/research", json={"question": "What is six times seven?"}).json()
    assert (result["status"], "limit of tokens" in result["notices"][0]) == ("partial", True)
    ada.post("/clear", json={"conversation": result["conversation"]})
    assert cause in refusal(ada.post("/research", **HELLO))
    assert {limit["name"]: limit["used"] for limit in ada.get("/api/usage").json()["limits"]}[name] == used


@pytest.mark.parametrize(("other", "status"), [("ada", "partial"), ("bo", "answered")])
def test_a_users_overlapping_runs_spend_from_one_daily_cap(open_site, web, other, status):
    site = open_site(research_user_daily_tokens=200)  # a call costs 110
    members = {name: site.member(name) for name in ("ada", "bo")}
    ada, step = members["ada"], act("calculate", expression="6*7")
    web.replies = [Slow(step[:10], step[10:]), answer("Hello!"), answer("It is 42 [1].")]
    run = ada.post("/api/runs", json={"question": "What is six times seven?"}).json()["id"]
    while len(web.replies) == 3:
        time.sleep(0.02)
    members[other].post("/research", **HELLO)
    web.release.set()
    ada.get(f"/api/runs/{run}/events")
    assert ada.get(f"/api/runs/{run}").json()["status"] == status


def test_storage(open_site):
    ada = open_site(research_user_storage_mb=0.001).member("ada")
    first = ada.post("/api/knowledge", json={"text": "Tides rise. " * 60}).json()["id"]
    more = {"json": {"text": "Tides fall. " * 60}}
    assert "storage limit" in ada.post("/api/knowledge", **more).json()["detail"]
    assert ada.get("/api/knowledge").json()["total"] == 1
    ada.delete(f"/api/knowledge/{first}")
    assert ada.post("/api/knowledge", **more).status_code == 200


def test_a_full_queue_refuses_and_a_waiting_run_gets_its_turn(open_site, web):
    client = open_site(research_max_runs=1, research_max_queue=2).visitor()
    web.replies = [Slow("Answer: Hel", "lo!")]
    runs = [client.post("/api/runs", **HELLO).json()["id"] for _ in range(3)]
    assert "as many questions as it can" in refusal(client.post("/research", **HELLO))
    assert len(client.get("/api/runs").json()) == 3
    client.post(f"/api/runs/{runs[1]}/stop")
    web.release.set()
    assert "Waiting" not in client.get(f"/api/runs/{runs[0]}/events").text
    client.get(f"/api/runs/{runs[2]}/events")
    assert [client.get(f"/api/runs/{run}").json()["status"] for run in runs] == ["answered", "stopped", "answered"]
    assert len(web.prompts) == 2


def test_a_paid_fallback_is_dropped_once_the_dollars_are_spent(open_site, web):
    prices = {"openai:free": (0, 0), "openai:paid": (10_000, 0)}
    site = open_site(research_model="openai:free,openai:paid", research_prices=prices, research_user_daily_dollars=1)
    ada, refused = site.member("ada"), Raw({"error": {"message": "No such model."}}, 404)
    web.replies = [refused, answer("Hello!"), refused]
    assert [ada.post("/research", **HELLO).json()["status"] for _ in range(2)] == ["answered", "failed"]
    assert [request["body"]["model"] for request in web.requests] == ["free", "paid", "free"]
