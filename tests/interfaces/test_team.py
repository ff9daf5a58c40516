"""Two people on one server, in Chromium."""

import re

import httpx
from playwright.sync_api import expect

from tests.interfaces.conftest import environment, serving
from tests.interfaces.test_browser import button, send
from tests.stand_in import answer

PASSWORD = "correct horse"
SECRET = "The Zorvath merger closes in March"


def log_in(browser, server, name, path="/"):
    page = browser.new_context(base_url=server.url, viewport={"width": 1200, "height": 850}).new_page()
    page.goto(path)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Log in").click()
    return page


def test_accounts_privacy_and_sharing(browser, web, tmp_path):
    with serving(environment(web, tmp_path / "data", research_admin_password=PASSWORD)) as server:
        admin = log_in(browser, server, "admin", "/account")
        admin.get_by_role("tab", name="Users").click()
        admin.get_by_role("textbox", name="Name").fill("bo")
        admin.get_by_role("textbox", name="First password").fill(PASSWORD)
        button(admin, "Add the account").click()
        expect(button(admin, "Disable")).to_be_visible()

        source = admin.request.post("/api/knowledge", data={"title": "Zorvath", "text": f"{SECRET}."}).json()["id"]
        web.replies = [answer(f"{SECRET} [1].")]
        admin.goto("/")
        send(admin, "When does the Zorvath merger close?")
        button(admin, "Share").click()
        expect(admin.get_by_role("dialog")).to_contain_text(re.compile(f"your own files.*{SECRET}", re.S))
        button(admin, "Create the link").click()
        link = admin.get_by_role("dialog").locator("code").inner_text()
        assert SECRET in httpx.get(link, trust_env=False).text
        button(admin, "Withdraw the link").click()
        expect(button(admin, "Create the link")).to_be_visible()
        assert httpx.get(link, trust_env=False).status_code == 404

        bo = log_in(browser, server, "bo")
        for path, shown in {
            admin.url: "no longer exists",
            "/knowledge": "Add",
            f"/knowledge?source={source}": "no such source",
            "/history": "Conversations",
            "/usage": "Tokens today",
            "/settings": "Page not found",
            "/account": "Create a key",
        }.items():
            bo.goto(path)
            expect(bo.locator("body")).to_contain_text(shown)
            expect(bo.locator("body")).not_to_contain_text(re.compile("Zorvath|Settings"))
        button(bo, "Create a key").click()
        key = bo.locator("code", has_text="rak_").inner_text()
        assert server.api.get("/knowledge", headers={"Authorization": f"Bearer {key}"}).json()["total"] == 0
        button(bo, "Log out").click()
        expect(button(bo, "Log in")).to_be_visible()
        assert bo.request.get("/api/knowledge").status == 401
