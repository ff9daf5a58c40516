"""The OAuth flow, with a loopback token endpoint and a stand-in for the person in the browser."""

import base64
import hashlib
import json
import os
import threading
import webbrowser
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from typer.testing import CliRunner

from research.cli.gmail import app
from research.errors import BadInputError, ServiceError
from research.web.gmail_grant import FILE, READ, SEND, Grant
from tests.stand_in import Raw


class Person:
    def __init__(self):
        self.says = {"code": "the-code"}
        self.unticks = None

    def open(self, url, **_):
        self.asked = dict(parse_qsl(urlsplit(url).query))
        back = self.asked["redirect_uri"].replace("localhost", "127.0.0.1")
        params = {"state": self.asked["state"], **self.says}
        threading.Thread(target=httpx.get, args=[back], kwargs={"params": params}).start()

    def token(self, _):
        scope = " ".join(scope for scope in self.asked["scope"].split() if scope != self.unticks)
        return {"access_token": "a", "refresh_token": "refresh-secret", "expires_in": 3599, "scope": scope}


@pytest.fixture
def person(services, monkeypatch, tmp_path):
    person = Person()
    monkeypatch.setattr(webbrowser, "get", lambda *_: person)
    monkeypatch.setenv("OAUTHLIB_INSECURE_TRANSPORT", "1")  # the endpoint here has no certificate
    monkeypatch.setenv("RESEARCH_DATA_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    client = {"client_id": "id", "client_secret": "s", "auth_uri": services.url, "token_uri": f"{services.url}/token"}
    (tmp_path / "client.json").write_text(json.dumps({"installed": client}))
    services.routes = {"/token": person.token, "/revoke": {}}
    return person


def gmail(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def test_connecting_refreshing_and_disconnecting(person, services, tmp_path):
    output = gmail("client.json")
    assert "reading and sending" in output and "refresh-secret" not in output
    assert (person.asked["scope"].split(), person.asked["access_type"]) == ([READ, SEND], "offline")
    exchange = services.received("/token")[0].form
    challenge = base64.urlsafe_b64encode(hashlib.sha256(exchange["code_verifier"].encode()).digest())
    assert (exchange["code"], challenge.decode().rstrip("=")) == ("the-code", person.asked["code_challenge"])
    assert os.name == "nt" or (tmp_path / FILE).stat().st_mode & 0o777 == 0o600

    services.routes["/token"] = [
        {"access_token": "spent", "expires_in": 1},
        {"access_token": "new", "expires_in": 3599},
    ]
    assert [Grant.stored(tmp_path).access_token() for _ in range(3)] == ["spent", "new", "new"]
    assert len(services.received("/token")) == 3

    assert "disconnected" in gmail("--disconnect")
    assert services.received("/revoke")[0].form == {"token": "refresh-secret"} and not (tmp_path / FILE).exists()


def test_only_the_scopes_that_were_asked_for_and_ticked_are_kept(person, tmp_path):
    gmail("client.json", "--send-only")
    assert (person.asked["scope"], Grant.stored(tmp_path).scopes) == (SEND, (SEND,))
    person.unticks = SEND
    gmail("client.json")
    assert Grant.stored(tmp_path).scopes == (READ,)


@pytest.mark.parametrize("says", [{"error": "access_denied"}, {"code": "c", "state": "forged"}, {"code": "stale"}])
def test_a_failed_consent_keeps_the_earlier_one(person, services, tmp_path, says):
    gmail("client.json")
    earlier, person.says = Grant.stored(tmp_path), says
    services.routes["/token"] = Raw({"error": "invalid_grant"}, 400)
    with pytest.raises(ServiceError, match="no permission"):
        gmail("client.json", "--send-only")
    assert Grant.stored(tmp_path) == earlier


@pytest.mark.parametrize("text", ["", "[]", "7", '{"type": "service_account"}', '{"installed": {"client_id": "id"}}'])
def test_a_wrong_file_is_named(person, tmp_path, text):
    (tmp_path / "client.json").write_text(text)
    with pytest.raises(BadInputError, match="not an OAuth client's file"):
        gmail("client.json")
