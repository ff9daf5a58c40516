"""The gate, the login pages and the API in this process, with a stub where Streamlit's pages would be."""

import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient

from research.accounts.users import USER_HEADER
from research.api.app import Server

PASSWORD = "correct horse"


async def _page(request):
    return PlainTextResponse(f"page of {request.headers.get(USER_HEADER)}")


async def _echo(socket):
    await socket.accept()
    async for text in socket.iter_text():
        await socket.send_text(text)


class Site:
    def __init__(self, installation, address):
        server = Server(installation, address, 8501)
        routes = [*server.routes, WebSocketRoute("/_stcore/stream", _echo), Route("/{rest:path}", _page)]
        self.installation, self.users = installation, installation.users
        self.app = Starlette(routes=routes, middleware=server.middleware)

    def visitor(self, **headers):
        return TestClient(self.app, "http://localhost", headers=headers, follow_redirects=False)

    def key_holder(self, user, scope="write"):
        key = self.installation.credentials.issue(user, "key", "", scope)
        return self.visitor(Authorization=f"Bearer {key}")

    def member(self, name):
        return self.key_holder(self.users.add(name, None))

    def log_in(self, name, password=PASSWORD):
        client = self.visitor()
        client.login = client.post("/login", data={"name": name, "password": password})
        return client


@pytest.fixture
def open_site(open_assistant):
    return lambda address="127.0.0.1", **settings: Site(open_assistant(**settings).installation, address)


@pytest.fixture
def site(open_site):
    return open_site()
