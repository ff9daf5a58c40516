"""Two real servers, started at the same moment on an empty database."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from research.runs.store import INTERRUPTED
from research.storage.database import Database
from research.storage.tables import attempts
from tests.interfaces.conftest import environment, serving
from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.servers import eventually, on_servers
from tests.stand_in import Slow, act, answer

PASSWORD = "correct horse"
REQUESTS_A_MINUTE = 20


@pytest.fixture(scope="module")
def pair(stand_in, tmp_path_factory):
    limits = {"research_user_runs": 2, "research_user_requests_per_minute": REQUESTS_A_MINUTE}
    settings = on_servers() | limits | {"research_admin_password": PASSWORD}
    env = environment(stand_in, tmp_path_factory.mktemp("replicas") / "data", **settings)  # one volume, as in compose
    with ExitStack() as running:
        with ThreadPoolExecutor() as pool:
            first, second = pool.map(running.enter_context, [serving(env), serving(env)])
        first.api.post(f"{first.url}/login", data={"name": "admin", "password": PASSWORD})
        second.api.cookies = first.api.cookies
        yield first, second


@pytest.fixture
def apis(pair, web):
    with closing(Database(pair[0].env["RESEARCH_DATABASE_URL"])) as database:
        database.write(attempts.delete())
    return [server.api for server in pair]


def start(api, question, **options):
    return api.post("/runs", json={"question": question, **options}).raise_for_status().json()["id"]


def events(api, run):
    with api.stream("GET", f"/runs/{run}/events") as stream:
        yield from (json.loads(line[6:]) for line in stream.iter_lines() if line.startswith("data: "))


def result(api, run):
    return list(events(api, run))[-1]["result"]


def test_one_follows_the_others_run_as_it_goes(apis, web):
    first, second = apis
    web.replies = [act("search_web", query=BRIDGE_QUESTION), Slow("Thought: Found.\nAnswer: ", f"{BRIDGE_FACT} [1].")]
    run = start(first, BRIDGE_QUESTION)
    followed = events(second, run)
    assert next(event for event in followed if event.get("evidence"))["evidence"][0]["passage"]["title"] == BRIDGE
    assert second.get(f"/runs/{run}").json()["status"] == "running"
    web.release.set()
    ending = list(followed)[-1]["result"]
    assert (ending, ending["claims"][0]["verdict"]) == (result(first, run), "supported")


def test_one_approves_the_others_run(apis, web):
    first, second = apis
    note = first.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."}).json()["id"]
    web.replies = [act("update_research", source="Audit", text="The audit is in June."), answer("Done.")]
    run = start(second, "Move the audit to June")
    request = next(event for event in events(first, run) if event["type"] == "approval_request")
    first.post(f"/runs/{run}/approval", json={"approved": True, "id": request["id"]}).raise_for_status()
    assert result(first, run)["answer"] == "Done."
    assert first.get(f"/knowledge/{note}").json()["text"] == "The audit is in June."
    first.delete(f"/knowledge/{note}")


def test_questions_at_once_are_counted_across_both_and_either_stops_them(apis, web):
    web.replies = [Slow("Thought: ")]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda api: api.post("/runs", json={"question": "Hi"}), apis * 3))
    assert sorted(reply.status_code for reply in replies) == [200] * 2 + [429] * 4
    for reply, other in zip(replies, apis[::-1] * 3, strict=True):
        if reply.is_success:
            other.post(f"/runs/{reply.json()['id']}/stop")
            assert result(other, reply.json()["id"])["status"] == "stopped"


def test_requests_are_counted_across_both(apis):
    statuses = [api.get("/runs/none/export").status_code for api in apis * (REQUESTS_A_MINUTE // 2 + 1)]
    assert statuses == [404] * REQUESTS_A_MINUTE + [429] * 2


def test_a_nul_or_half_a_character_is_no_server_error(apis, web):
    api, headers = apis[0], {"Content-Type": "application/json"}
    web.replies = [answer("Hello.")]
    for path in ("/runs/%00", "/runs?q=%00", "/knowledge/%00", "/conversations/%00", "/conversations?q=%00"):
        assert api.get(path).status_code < 500
    for odd in ("a\0b", "a\ud83db"):
        for path, body in (
            ("/knowledge", {"title": odd, "text": odd, "tags": [odd]}),
            ("/research", {"question": odd}),
        ):
            assert api.post(path, content=json.dumps(body), headers=headers).status_code in (200, 201, 422)
    assert [api.get(path).status_code for path in ("/knowledge", "/runs", "/conversations")] == [200] * 3


def test_killing_one_loses_nothing_and_its_run_can_be_asked_again(pair, apis, web):
    """It must come last."""
    doomed, survivor = apis
    web.replies = [answer("Hello."), act("search_web", query="Quillfruit berry"), Slow("Thought: ")]
    finished = result(doomed, start(doomed, "Hi"))
    cut_off = start(doomed, "When does the quillfruit ripen?")
    followed = events(survivor, cut_off)
    next(event for event in followed if event["type"] == "tool_result" and event["tool"] == "search_web")
    eventually(lambda: len(web.prompts) == 3)
    note = doomed.post("/knowledge", json={"title": "Ferry", "text": "The ferry leaves at nine."}).json()["id"]
    pair[0].process.kill()

    ending = list(followed)[-1]["result"]
    assert (ending["status"], ending["error"]) == ("failed", INTERRUPTED)
    assert survivor.get(f"/runs/{finished['id']}").json() == finished
    assert survivor.get(f"/knowledge/{note}").json()["text"] == "The ferry leaves at nine."
    assert "Quillfruit" in [source["title"] for source in survivor.get("/knowledge").json()["sources"]]

    web.replies = [act("search_web", query="Quillfruit berry"), answer("The quillfruit ripens in late autumn [1].")]
    again = result(survivor, survivor.post(f"/runs/{cut_off}/again").json()["id"])
    assert (again["status"], again["sources"][0]["title"]) == ("answered", "Quillfruit")
