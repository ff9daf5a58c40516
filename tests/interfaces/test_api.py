import json
import time

import httpx
import pytest

from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION, REPORT_PAGES, pdf
from tests.stand_in import act, answer

RUN = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1].")]


def test_research_returns_the_documented_result(server, web):
    web.replies = list(RUN)
    result = server.api.post("/research", json={"question": BRIDGE_QUESTION}).json()
    assert (result["status"], result["error"], result["steps_used"]) == ("answered", None, 2)
    assert result["sources"][0]["title"] == BRIDGE
    assert result["claims"][0]["quote"] in result["sources"][0]["passage"]
    assert [step["type"] for step in result["trace"]] == [
        "thought",
        "tool_call",
        "tool_result",
        "thought",
        "final_answer",
    ]
    assert server.api.get(f"/runs/{result['id']}").json() == result
    assert server.api.get(f"/runs/{result['id']}/export?format=pdf").content.startswith(b"%PDF")
    assert BRIDGE_FACT in server.api.get(f"/conversations/{result['conversation']}/export").text


def test_events_resume_after_the_last_id(server, web):
    web.replies = list(RUN)
    run = server.api.post("/runs", json={"question": BRIDGE_QUESTION}).json()["id"]

    def stored_types(**headers):
        frames = server.api.get(f"/runs/{run}/events", headers=headers).text.split("\n\n")
        return [json.loads(frame.partition("data: ")[2])["type"] for frame in frames if frame.startswith("id:")]

    assert stored_types() == ["tool_call", "tool_result", "thought", "finished"]
    assert stored_types(**{"Last-Event-ID": "2"}) == ["thought", "finished"]


def test_a_sources_life(server):
    api = server.api
    source = api.post("/knowledge/files", files={"file": ("report.pdf", pdf(*REPORT_PAGES))}).json()["id"]
    best = api.get("/knowledge/search", params={"q": "reservoir capacity", "k": 1}).json()["passages"]
    assert [(passage["source_id"], passage["location"]) for passage in best] == [(source, "p. 3")]
    api.patch(f"/knowledge/{source}", json={"title": "Annual report", "tags": ["Water"]})
    read = api.get(f"/knowledge/{source}").json()
    assert (read["title"], read["tags"]) == ("Annual report", ["water"])
    assert all(page in read["text"] for page in REPORT_PAGES)
    assert [api.get("/knowledge", params={"tags": tag}).json()["total"] for tag in ("water", "fire")] == [1, 0]
    assert [api.delete(f"/knowledge/{source}").status_code for _ in range(2)] == [204, 404]
    assert api.get("/knowledge/search?q=reservoir").json() == {"passages": []}


@pytest.mark.parametrize(("year", "verdict"), [("1987", "supported"), ("1978", "contradicted")])
def test_check(server, web, year, verdict):
    body = {"claim": f"The Karsel Bridge opened to traffic in {year}.", "passage": web.articles[BRIDGE]}
    assert server.api.post("/check", json=body).json() == {"verdict": verdict, "quote": f"{BRIDGE_FACT}."}


def test_approval_is_asked_for_in_the_background_and_refused_where_nobody_can_be_asked(server, web):
    api = server.api
    note = api.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."}).json()["id"]
    script = [act("update_research", source="Audit", text="The audit is in June."), answer("Done.")]
    web.replies = script * 2
    api.post("/research", json={"question": "Move the audit to June"})
    assert "May" in api.get(f"/knowledge/{note}").json()["text"]

    run = api.post("/runs", json={"question": "Move the audit to June"}).json()["id"]
    while not (request := api.get(f"/runs/{run}").json()["approval"]):
        time.sleep(0.05)
    assert request["arguments"] == {"source": note, "title": "Audit", "text": "The audit is in June."}
    assert api.post(f"/runs/{run}/approval", json={"approved": True, "id": "another"}).status_code == 422
    api.post(f"/runs/{run}/approval", json={"approved": True, "id": request["id"]})
    api.get(f"/runs/{run}/events")
    assert api.get(f"/knowledge/{note}").json()["text"] == "The audit is in June."


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/research", {"question": " "}, 422, "The question is empty"),
        ("/research", {"question": "a", "mode": "slow"}, 422, "mode"),
        ("/research", {"question": "a", "sites": ["not a site"]}, 422, "is not a site"),
        ("/research", {"question": "a", "conversation": "none"}, 404, "no such conversation"),
        ("/knowledge", {"title": "a"}, 422, "either text or url"),
        ("/knowledge", {"title": "a", "text": " "}, 422, "empty"),
        ("/knowledge", {"url": "file:///notes.txt"}, 422, "not a web address"),
    ],
)
def test_bad_input_is_explained(server, path, body, status, cause):
    response = server.api.post(path, json=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("headers", [{"Host": "rebound.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}])
def test_another_sites_page_is_kept_out(server, headers):
    for path in ("/", "/api/knowledge"):
        assert httpx.get(server.url + path, headers=headers, trust_env=False).status_code == 403


def test_a_refused_message_leaves_no_empty_conversation(server):
    refused = server.api.post("/chat", json={"message": "hello", "conversation": "unused", "model": "no:such"})
    assert refused.is_client_error
    assert "unused" not in [conversation["id"] for conversation in server.api.get("/conversations").json()]


def test_ask_chat_and_clear_answer_at_the_root_too(server, web):
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as root:
        web.replies = list(RUN)
        assert root.get("/ask", params={"q": BRIDGE_QUESTION}).json()["response"] == f"{BRIDGE_FACT} [1]."

        def said(message):
            return root.post("/chat", json={"message": message, "conversation": "my-chat"}).json()

        web.replies = [answer("Hello!")]
        assert said("Call me Ishmael")["conversation"] == said("hello")["conversation"] == "my-chat"
        assert "Ishmael" in web.prompts[-1]
        assert root.post("/clear", json={"conversation": "my-chat"}).status_code == 200
        said("hello")
        assert "Ishmael" not in web.prompts[-1]
        assert root.get("/ask?q=%20").status_code == 422
