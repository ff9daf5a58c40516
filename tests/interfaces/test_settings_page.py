"""The settings and usage pages, in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from research.assistant import Assistant
from tests.interfaces.conftest import environment, serving
from tests.interfaces.test_browser import send
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, act, answer

KEY = "a-private-gemini-key"


def figure(page, name):
    return page.get_by_test_id("stMetric").filter(has_text=name).get_by_test_id("stMetricValue")


def test_a_newcomer_pastes_a_key_and_gemini_answers(browser, web, tmp_path):
    env = environment(web, tmp_path / "data", research_model="", google_gemini_base_url="")
    with serving(env) as server, browser.new_context(base_url=server.url) as context:
        page, from_server = context.new_page(), []
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: from_server.append(str(frame))))
        page.goto("/settings")
        expect(page.get_by_text("In use:")).to_contain_text("granite")
        key, address = (page.get_by_label(f"Gemini {field}", exact=True) for field in ("key", "address"))
        form = page.get_by_test_id("stForm").filter(has=key)

        web.replies = [Raw({"error": {"code": 401, "message": "No."}}, 401)]
        address.fill(web.url)
        key.fill("a-mistyped-key")
        form.get_by_role("button", name="Save and test").click()
        expect(page.get_by_role("alert")).to_contain_text("rejected")
        web.replies = ["OK"]
        key.fill(KEY)
        key.press("Enter")
        expect(page.get_by_text("It replied.")).to_be_visible()
        expect(page.get_by_text("In use:")).to_contain_text("gemini")
        expect(key).to_have_value("")

        address.fill(f"{web.url}/elsewhere")
        form.get_by_role("button", name="Save and test").click()
        expect(page.get_by_role("alert")).to_contain_text("Enter the key again")
        assert not web.received("/elsewhere")
        page.get_by_role("tab", name="Search").click()
        expect(page.get_by_text("RESEARCH_SEARCH is set by the environment")).to_be_visible()

        web.replies = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1].")]
        page.get_by_role("link", name="Chat").click()
        send(page, BRIDGE_QUESTION)
        expect(page.locator(".ra-summary")).to_contain_text("1 of 1 statement found")
        assert web.received("streamGenerateContent")[-1]["headers"]["x-goog-api-key"] == KEY
        assert server.api.post("/research", json={"question": BRIDGE_QUESTION}).json()["usage"]["searches"] == 0
        page.get_by_role("link", name="Usage").click()
        for name, value in {"Questions": "2", "From memory": "50%", "Searches": "1", "Tokens": "345"}.items():
            expect(figure(page, name)).to_have_text(value)

        page.get_by_role("link", name="Settings").click()
        page.get_by_role("button", name="Remove key").click()
        expect(page.get_by_text("In use:")).to_contain_text("granite")
        assert any("Gemini key" in frame for frame in from_server)
        assert not any(KEY in frame for frame in from_server)


def test_an_unknown_price_is_shown_as_unknown(page, server, web):
    web.replies = [answer("Hello!")]
    server.api.post("/research", json={"question": "Hello"})
    page.goto("/usage")
    expect(figure(page, "Estimated cost")).to_contain_text("unknown")


@pytest.fixture
def open_page(monkeypatch):
    """Without a browser, as the given user."""

    def open_as(assistant, name):
        for module in ("settings", "settings_forms", "usage"):
            monkeypatch.setattr(f"research.ui.{module}.mine", lambda: Assistant(assistant.installation, assistant.user))
        return AppTest.from_file(Path(__file__).parents[2] / "pages" / f"{name}.py", default_timeout=60).run()

    return open_as


def test_the_model_and_its_fallbacks_are_chosen_except_on_a_replica(assistant, open_page):
    page = open_page(assistant, "settings")
    page.multiselect[0].set_value(["ollama:llama3.2", "openai:scripted"]).run()
    assert assistant.installation.settings.chat_models == ["ollama:llama3.2", "openai:scripted"]
    assistant.installation.folder.is_replica = True
    page.run()
    assert {field.disabled for field in (*page.text_input, *page.multiselect)} == {True}


def test_a_member_sees_their_own_usage_and_limits_and_no_settings(assistant, web, open_page):
    web.replies = [answer("Hello!")]
    installation = assistant.installation
    admin, member = (Assistant(installation, installation.users.add(name, None)) for name in ("ann", "bob"))
    for asker in (admin, member):
        list(asker.ask("Hello"))
    page = open_page(member, "usage")
    assert (page.metric[0].value, len(page.toggle)) == ("1", 0)
    assert page.get("progress")[0].proto.text == "Tokens today: 110 of 5,000,000"
    assert open_page(admin, "usage").toggle[0].set_value(True).run().metric[0].value == "2"
    refused = open_page(member, "settings")
    assert (len(refused.exception), len(refused.text_input)) == (1, 0)
