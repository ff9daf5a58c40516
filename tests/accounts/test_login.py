from datetime import timedelta

import pytest
from sqlalchemy import select, update
from starlette.websockets import WebSocketDisconnect

from research.accounts.users import USER_HEADER
from research.storage.tables import credentials, now, users
from tests.accounts.conftest import PASSWORD

GUARDED = (
    "/",
    "/knowledge",
    "/_stcore/health",
    "/_stcore/upload_file/a/b",
    "/media/a.png",
    "/api/docs",
    "/mcp",
    "/ask",
)
STREAM = "ws://localhost/_stcore/stream"


def test_loopback_needs_no_login_until_there_is_an_account(site):
    note = site.visitor().post("/api/knowledge", json={"text": "From before there were accounts."}).json()["id"]
    first, second = site.member("ada"), site.member("bo")

    assert {site.visitor().get(path).status_code for path in GUARDED} == {401}
    assert site.visitor().get("/api/health").json()["status"] == "ok"
    assert [client.get(f"/api/knowledge/{note}").status_code for client in (first, second)] == [200, 404]
    with pytest.raises(WebSocketDisconnect), site.visitor().websocket_connect(STREAM):
        pass


def test_a_passer_by_cannot_claim_the_first_account(open_site):
    site = open_site("0.0.0.0")
    form = {"name": "Ada", "password": PASSWORD, "again": PASSWORD}
    assert {site.visitor().get(path).status_code for path in GUARDED} == {401}
    assert [site.visitor().post(f"/setup?token={t}", data=form).status_code for t in ("", "guess")] == [403, 403]

    owner, link = site.visitor(), f"/setup?token={site.users.secret('setup_secret')}"
    assert "differ" in owner.post(link, data=form | {"again": "other"}).text
    assert owner.post(link, data=form).status_code == 303
    assert owner.get("/").text == "page of local"
    assert site.visitor().post(link, data=form | {"name": "eve"}).status_code == 403
    assert [(user.name, user.is_admin) for user in site.users.all()] == [("ada", True)]


def test_a_host_can_supply_the_first_password(open_site):
    site = open_site("0.0.0.0", research_admin_password=PASSWORD, research_public_url="https://research.test")
    login = site.visitor(Host="research.test").post("/login", data={"name": "admin", "password": PASSWORD})
    assert all(flag in login.headers["set-cookie"].lower() for flag in ("httponly", "secure", "samesite=lax"))
    assert site.visitor(Host="elsewhere.test").get("/login").status_code == 403


@pytest.mark.parametrize(("asked", "led_to"), [("/history?a=b", "/history?a=b"), ("//evil.test", "/"), ("/\\e", "/")])
def test_login_leads_back_only_within_the_site(site, asked, led_to):
    site.users.add("ada", PASSWORD)
    assert site.visitor(Accept="text/html").get("/history").headers["location"] == "/login?next=%2Fhistory"
    login = site.visitor().post("/login", params={"next": asked}, data={"name": " ADA", "password": PASSWORD})
    assert login.headers["location"] == led_to


def test_sessions_end(site):
    site.users.add("admin", None)
    ada = site.users.add("ada", PASSWORD)
    installation = site.installation
    endings = [
        lambda client: site.visitor(Cookie=f"research_session={client.cookies['research_session']}").post("/logout"),
        lambda _: installation.database.write(update(credentials).values(expires_at=now() - timedelta(seconds=1))),
        lambda _: installation.credentials.revoke(ada, installation.credentials.of(ada, "session")[0].id),
        lambda _: site.users.set_password(ada, PASSWORD),
        lambda _: site.users.set_disabled(ada, True),
    ]
    for end in endings:
        client = site.log_in("ada")
        with client.websocket_connect(STREAM) as socket:
            socket.send_text("click")
            assert socket.receive_text() == "click"
            end(client)
            socket.send_text("click")
            with pytest.raises(WebSocketDisconnect):
                socket.receive_text()
        assert client.get("/").status_code == 401
    assert site.log_in("ada").login.status_code == 403


def test_guessing_is_throttled(site):
    site.users.add("ada", PASSWORD)
    assert [site.log_in("ada", "wrong").login.status_code for _ in range(6)] == [403] * 5 + [429]
    assert int(site.log_in("ada").login.headers["retry-after"]) > 0
    assert "&lt;b&gt;" in site.log_in("<b>").login.text


def test_secrets_are_stored_only_as_hashes(site):
    key = site.installation.credentials.issue(site.users.add("ada", PASSWORD), "key", "")
    session = site.log_in("ada").cookies["research_session"]
    dump = str([tuple(row) for table in (users, credentials) for row in site.installation.database.rows(select(table))])
    assert "$argon2id$" in dump
    assert not any(secret in dump for secret in (PASSWORD, key, session))


def test_a_key_does_only_what_its_scope_allows(site, web):
    web.replies = ["Answer: Hello!"]
    ada = site.users.add("ada", None)
    statuses = {}
    for scope in ("read", "ask", "write"):
        client = site.key_holder(ada, scope)
        calls = client.get("/api/runs"), client.get("/ask?q=hi"), client.post("/api/knowledge", json={"text": "Tides."})
        assert not web.prompts or ("write_file" in web.prompts[-1]) == (scope == "write")
        statuses[scope] = [response.status_code for response in calls]
    assert statuses == {"read": [200, 403, 403], "ask": [200, 200, 403], "write": [200, 200, 200]}
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(STREAM):
        pass
    assert client.put("/_stcore/upload_file/session/file").status_code == 401
    assert client.get("/api/conversations/none/files/upload_file.py").status_code == 404
    site.installation.credentials.revoke(ada, site.installation.credentials.of(ada, "key")[0].id)
    assert client.get("/api/runs").status_code == 401


def test_nobody_can_name_themselves_or_reach_what_is_the_administrators(site):
    assert site.visitor(**{USER_HEADER: "someone"}).get("/").text == "page of None"
    admin, member = site.member("ada"), site.member("bo")
    change = {"json": {"gemini_api_key": "a-new-key"}}
    refused = member.put("/api/settings", **change), member.get("/api/usage?everyone=1")
    assert {r.status_code for r in (*refused, member.post("/api/knowledge/index?afresh=1"))} == {403}
    assert "a-new-key" not in admin.put("/api/settings", **change).raise_for_status().text
    assert admin.put("/api/settings", json={"research_mcp_file": "servers.json"}).status_code == 422
