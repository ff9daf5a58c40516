"""The API's rarer paths, in this process."""

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from research.api.app import Server
from research.connection.client import Client
from research.errors import ServiceError
from tests.samples import BRIDGE


@pytest.fixture
def api(assistant):
    server = Server(assistant.installation, "127.0.0.1", 8501)
    return TestClient(Starlette(routes=server.routes, middleware=server.middleware), "http://localhost/api")


def test_a_page_added_again_keeps_its_tags_and_gains_the_new_ones(api, web):
    tags = [f"tag {number:02}" for number in range(80)]
    api.post("/knowledge", json={"url": web.link(BRIDGE), "tags": tags[:60]})
    again = api.post("/knowledge", json={"url": web.link(BRIDGE), "tags": tags[20:], "title": "Mine"}).json()
    assert (again["title"], again["tags"]) == ("Mine", tags)


def test_a_file_downloads_under_its_own_name(api):
    source = api.post("/knowledge/files", files={"file": ("plan.md", b"The picnic is in June.")}).json()["id"]
    api.patch(f"/knowledge/{source}", json={"title": "Summer"})
    assert api.get(f"/knowledge/{source}/file").headers["content-disposition"].endswith("''plan.md")


def test_indexing_that_fails_tells_a_client_why(api, assistant, monkeypatch):
    def fail(_):
        raise ServiceError("The Chroma server is down.")

    monkeypatch.setattr(assistant.installation.library, "reindex", fail)
    monkeypatch.setattr("httpx.Client", lambda **_: api)
    with pytest.raises(ServiceError, match="Chroma server is down"):
        Client("", "token").reindex()


def test_a_tool_call_is_counted_but_not_as_a_question(api):
    api.post("/tools/search_web", json={"arguments": {"query": "Karsel"}})
    assert [(day["questions"], day["searches"]) for day in api.get("/usage").json()["days"]] == [(0, 1)]
