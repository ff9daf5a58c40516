"""What a second user can and can't reach."""

import re
from dataclasses import replace

import pytest

from research.assistant import Assistant
from research.documents import Document, Section
from research.knowledge.writer import Incoming
from tests.samples import ARTICLES, BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, act, answer

SECRET = "The Zorvath merger closes in March"
QUESTION = "When does the Zorvath merger close?"
SEARCH_AND_ANSWER = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1].")]
BODIES = {"approved": True, "title": "Mine now", "tags": ["x"]}


@pytest.fixture
def team(site, web):
    """Ada has a private file, an answer about it, and a file in that conversation's workspace."""
    ada, bo = site.member("ada"), site.member("bo")
    source = ada.post("/api/knowledge/files", files={"file": ("Zorvath.txt", f"{SECRET}.")}).json()["id"]
    web.replies = [answer(f"{SECRET} [1].\n\n| Deal | Month |\n|---|---|\n| Zorvath | March [1] |")]
    result = ada.post("/research", json={"question": QUESTION}).json()
    assert result["sources"][0]["source_id"] == source
    Assistant(site.installation).workspace(result["conversation"]).write({"a.txt": SECRET.encode()})
    ids = {"source_id": source, "run_id": result["id"], "conversation": result["conversation"]}
    return ada, bo, ids | {"path": "a.txt", "number": 1, "name": "calculate"}


def test_no_route_gives_or_changes_another_users_data(team):
    ada, bo, ids = team
    ada.post(f"/api/runs/{ids['run_id']}/share")
    paths = ada.get("/api/openapi.json").json()["paths"]
    readable = [path for path in paths if "get" in paths[path] and path != "/ask"]

    def seen_by(client):
        return {path: client.get(f"/api{path.format(**ids)}", params={"q": "Zorvath"}) for path in readable}

    before = seen_by(ada)
    assert {response.status_code for response in before.values()} == {200}
    assert not [path for path, response in seen_by(bo).items() if re.search("zorvath", response.text, re.I)]
    for path, methods in paths.items():
        for method in methods if re.search("{(source_id|run_id|conversation)}", path) else ():
            status = bo.request(method, f"/api{path.format(**ids)}", json=BODIES).status_code
            assert status == (204 if path.startswith("/memory") else 404), (method, path)
    bo.delete("/api/memory")
    for path, body in [
        ("/clear", {"conversation": ids["conversation"]}),
        ("/chat", {"message": "Go on", "conversation": ids["conversation"]}),
        ("/research", {"question": "Go on", "attachments": [ids["source_id"]]}),
        ("/research", {"question": "Go on", "mode": "deep", "resumes": ids["run_id"]}),
    ]:
        assert bo.post(path, json=body).status_code == 404
    assert bo.get("/api/usage").json()["days"] == []
    after = seen_by(ada)
    assert [path for path in readable if after[path].text != before[path].text] in ([], ["/usage"])


def test_neither_search_nor_recall_puts_it_in_another_users_prompt(team, web):
    _, bo, _ = team
    web.requests.clear()
    web.replies = [act("search_knowledge", query="merger"), act("forget_research", source="Zorvath.txt"), answer("No.")]
    result = bo.post("/research", json={"question": QUESTION}).json()
    assert "March" not in "".join(web.prompts) + str(result)
    assert "No stored sources match" in str(result["trace"])


def test_a_page_that_a_search_found_serves_everyone_and_is_listed_to_its_readers(site, web, monkeypatch):
    monkeypatch.setattr("research.knowledge.pages.Incoming", _public)
    ada, bo = site.member("ada"), site.member("bo")
    web.replies = list(SEARCH_AND_ANSWER)
    page = ada.post("/research", json={"question": BRIDGE_QUESTION}).json()["sources"][0]["source_id"]
    ada.patch(f"/api/knowledge/{page}", json={"title": "Zorvath's next target", "tags": ["zorvath"]})
    assert (bo.get("/api/knowledge").json()["total"], bo.get(f"/api/knowledge/{page}").status_code) == (0, 404)

    result = bo.post("/research", json={"question": BRIDGE_QUESTION}).json()
    assert (result["sources"][0]["origin"], result["sources"][0]["title"]) == ("memory", BRIDGE)
    assert ada.get(f"/api/knowledge/{page}").json()["title"] == "Zorvath's next target"
    ada.delete(f"/api/knowledge/{page}")
    held = bo.get(f"/api/knowledge/{page}").json()
    assert (held["title"], held["tags"]) == (BRIDGE, [])


def _public(*arguments, **options):
    """The stand-in is on loopback, which would make its pages an intranet's."""
    return replace(Incoming(*arguments, **options), public=True)


def test_intranet_pages_and_searches_stay_private(site, web):
    ada, bo = site.member("ada"), site.member("bo")
    ada.post("/api/knowledge/collect", json={"query": BRIDGE_QUESTION})
    assert bo.get("/api/knowledge/search", params={"q": BRIDGE_QUESTION}).json() == {"passages": []}
    assert bo.post("/api/knowledge/collect", json={"query": BRIDGE_QUESTION}).json()[0]["outcome"] == "read"
    assert len(web.received("/search")) == 2


def test_a_share_link_shows_one_answer_until_it_is_withdrawn(team, site, web):
    ada, _, ids = team
    ada.post("/api/knowledge", json={"title": "Salaries", "text": "The Zorvath merger pays its lawyers nine million."})
    web.replies = [answer(f"{SECRET} [1]. The lawyers of the merger are all based in Lisbon.")]
    result = ada.post("/research", json={"question": QUESTION}).json()
    assert "nine million" in str(result["trace"])
    path = ada.post(f"/api/runs/{result['id']}/share").json()["path"]

    shown = site.visitor().get(path)
    assert SECRET in shown.text
    assert not any(private in shown.text for private in ("nine million", result["id"], result["conversation"]))
    assert site.visitor().get(f"{path}x").status_code == 404
    ada.delete(f"/api/knowledge/{ids['source_id']}")
    assert "This source was deleted" in site.visitor().get(path).text
    ada.delete(f"/api/runs/{result['id']}/share")
    assert site.visitor().get(path).status_code == 404


def test_a_public_page_that_now_leads_to_the_intranet_stays_as_it_was(site, web):
    ada, bo = site.member("ada"), site.member("bo")
    page = Incoming(Document(BRIDGE, (Section(ARTICLES[BRIDGE]),)), "web", f"{web.url}/old", public=True)
    page_id = Assistant(site.installation).knowledge.add(page)
    web.articles["Minutes"] = f"{SECRET}, as the board agreed at its last meeting in the port of Skarn."
    web.routes["/old"] = Raw(status=302, headers={"Location": web.link("Minutes")})
    assert ada.post(f"/api/knowledge/{page_id}/refresh").json()["public"] is False
    assert bo.get("/api/knowledge/search", params={"q": QUESTION}).json() == {"passages": []}


def test_two_users_may_choose_one_name_for_a_conversation(site, web):
    web.replies = [answer("Hello!")]
    for client in [site.member(name) for name in ("ada", "bo", "cy")]:
        said = [client.post("/chat", json={"message": "hi", "conversation": "default"}).json() for _ in range(2)]
        assert len(client.get(f"/api/conversations/{said[0]['conversation']}").json()["turns"]) == 2
    assert client.post("/clear", json={"conversation": "default"}).status_code == 200


def test_deleting_a_table_blanks_what_was_computed_from_it(site, web):
    ada = site.member("ada")
    table = ada.post("/api/knowledge/files", files={"file": ("pay.csv", "name,pay\nIlka,700\nEdda,912")}).json()["id"]
    web.replies = [act("query_table", sql="SELECT * FROM pay"), answer("Ilka is paid 700 [2].")]
    first = ada.post("/research", json={"question": "What is each paid?", "attachments": [table]}).json()
    web.replies = [answer("Ilka is paid 700.")]
    second = ada.post("/chat", json={"message": "Say that again", "conversation": first["conversation"]}).json()
    assert "912" in str(first["exhibits"]) and "912" in str(second["sources"])
    ada.delete(f"/api/knowledge/{table}")
    assert "Edda" not in ada.get(f"/api/conversations/{first['conversation']}").text
    assert ada.get("/api/memory").json() == []
