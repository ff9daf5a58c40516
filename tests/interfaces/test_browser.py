"""The pages, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION, REPORT_PAGES, pdf
from tests.stand_in import Raw, Slow, act, answer

SEARCH = act("search_web", "I need the opening date.", query=BRIDGE_QUESTION)
CITED = answer(f"{BRIDGE_FACT} [1].")


def send(page, text):
    box = page.get_by_test_id("stChatInputTextArea")
    box.fill(text)
    expect(page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
    box.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=re.compile(rf"(^|\s){name}$"))


def test_ask_watch_reload_and_open_a_citation(page, web):
    web.replies = [SEARCH, Slow("Thought: I have it.\nAnswer: The Karsel Bridge opened to ", "traffic in 1987 [1].")]
    page.goto("/")
    expect(page.get_by_text("Model: scripted")).to_be_visible()
    send(page, BRIDGE_QUESTION)

    expect(page.locator(".ra-draft")).to_contain_text("The Karsel Bridge opened")
    page.get_by_text(f"Searching the web: {BRIDGE_QUESTION}").click()
    expect(page.locator(".ra-step")).to_contain_text(re.compile(r"I need the opening date.*Time.*412 metres", re.S))
    page.reload()
    expect(page.locator(".ra-draft")).to_have_text("The Karsel Bridge opened to")
    web.release.set()

    expect(page.locator(".ra-summary")).to_have_text("1 of 1 statement found in sources · 1 passage from the web")
    expect(page.get_by_text("Searching the web")).to_be_hidden()
    card = page.locator(".ra-cite .ra-card")
    expect(card).to_be_hidden()
    page.locator(".ra-cite").focus()
    expect(card.locator("mark")).to_have_text(f"{BRIDGE_FACT}.")
    expect(card.get_by_role("link", name=BRIDGE)).to_have_attribute("href", web.link(BRIDGE))
    assert len(web.prompts) == 2


def test_stop(page, web):
    web.replies = [Slow("Thought: This will take a while "), answer("Hello!")]
    page.goto("/")
    send(page, BRIDGE_QUESTION)
    expect(page.get_by_text("This will take a while")).to_be_visible()
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    send(page, "hello")
    expect(page.locator(".ra-result")).to_have_text("Hello!")


def test_attach_a_pdf_on_a_phone_and_tap_its_citation(browser, server, web):
    web.replies = [answer("The reservoir at Melk holds 38 million litres of water [1].")]
    phone = browser.new_context(viewport={"width": 375, "height": 720}, has_touch=True, color_scheme="dark")
    page = phone.new_page()
    page.goto(server.url)
    files = [
        {"name": "report.pdf", "mimeType": "application/pdf", "buffer": pdf(*REPORT_PAGES)},
        {"name": "broken.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.7 and no more"},
    ]
    page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(files)
    send(page, "How much does the reservoir hold?")
    page.locator(".ra-cite").tap()

    card = page.locator(".ra-cite .ra-card")
    expect(card).to_contain_text("p. 3")
    box = card.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 375
    expect(page.get_by_role("alert")).to_contain_text("broken.pdf")
    address = card.get_by_role("link").get_attribute("href")
    assert address.endswith("#page=3")
    assert phone.request.get(server.url + address).headers["content-type"] == "application/pdf"
    phone.close()


def test_outside_text_stays_text(page, web):
    nasty = (
        f"from $5 to $10 <script>alert(1)</script> :red[x] :smile: ![a]({web.url}/pixel.png) <img src={web.url}/p.png>"
    )
    web.articles = {f"Karsel {nasty}": f"{BRIDGE_FACT}. Tolls rose {nasty}."}
    web.send_page_text = True
    web.replies = [act("search_web", nasty, query=f"Karsel Bridge {nasty}"), answer(f"Tolls rose {nasty} [1].")]
    page.goto("/")
    send(page, f"Karsel {nasty}")
    expect(page.locator(".ra-result")).to_contain_text("from $5 to $10 <script>alert(1)</script> :red[x] :smile:")
    page.get_by_text(re.compile(r"\d steps")).click()
    page.get_by_text("Searching the web").click()
    expect(page.locator(".ra-step")).to_be_visible()
    expect(page.locator(".katex, img[src*='.png'], .stMarkdownColoredText")).to_have_count(0)
    page.get_by_role("link", name="Knowledge").click()
    expect(page.locator(".st-key-listing")).to_contain_text("$5 to $10")
    assert not [request for request in web.requests if request["path"].endswith(".png")]


def test_a_failure_and_an_oversized_question_are_explained(page, web):
    web.replies = [Raw({"error": {"message": "no"}}, 401)]
    page.goto("/")
    send(page, "word " * 2000)
    expect(page.get_by_role("alert")).to_contain_text("the limit is 8,000")
    expect(page.get_by_test_id("stChatInputTextArea")).to_have_value(re.compile("word word"))
    send(page, "hello")
    expect(page.get_by_role("alert")).to_contain_text("Check OPENAI_API_KEY")


def test_deleting_waits_for_approval(page, server, web):
    server.api.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."})
    page.goto("/")
    for choice, left in (("Decline", 1), ("Approve", 0)):
        web.replies = [act("forget_research", source="Audit"), answer("Understood.")]
        send(page, "Forget the audit note")
        expect(page.locator(".ra-approval")).to_contain_text("Delete “Audit”")
        assert server.api.get("/knowledge").json()["total"] == 1
        button(page, choice).click()
        expect(page.locator(".ra-result")).to_have_count(2 - left)
        assert server.api.get("/knowledge").json()["total"] == left


def test_knowledge_page_adds_searches_opens_edits_tags_and_deletes(page, server, web):
    for title in web.articles:
        server.api.post("/knowledge", json={"url": web.link(title)})
    page.goto("/knowledge")
    button(page, "Add").click()
    page.get_by_role("tab", name="A note").click()
    page.get_by_label("Title").fill("Audit")
    page.get_by_label("Text", exact=True).fill("The audit is in May.")
    button(page, "Store").click()

    page.locator(".st-key-listing").get_by_role("button", name="Audit").click()
    button(page, "Edit").click()
    page.get_by_role("dialog").get_by_label("Text").fill("The audit is in June.")
    button(page, "Save").click()
    expect(page.locator(".ra-text")).to_have_text("The audit is in June.")
    button(page, "All sources").click()

    page.get_by_role("tab", name="Topic map").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    page.get_by_role("tab", name="Sources").click()
    search = page.get_by_placeholder("Search 4 sources")
    search.fill("When does the quillfruit ripen?")
    search.press("Enter")
    expect(page.locator(".ra-found .ra-item").first).to_contain_text(re.compile(r"late autumn.*relevance \d", re.S))
    search.fill("")
    search.press("Enter")

    page.get_by_text("All 4").click()
    button(page, "Tag").click()
    page.get_by_role("dialog").get_by_role("combobox").first.fill("Coast")
    page.keyboard.press("Enter")
    page.get_by_role("dialog").get_by_text("Add to 4 sources").first.click()
    button(page, "Save").click()
    expect(page.locator(".st-key-listing").get_by_text("#coast")).to_have_count(4)
    page.get_by_text("All 4").click()
    button(page, "Delete").click()
    button(page, "Delete for good").click()
    expect(page.get_by_text("Nothing is stored yet")).to_be_visible()


def test_history_replays_exports_asks_again_and_forgets(page, server, web):
    table = answer(f"{BRIDGE_FACT} [1].\n\n| Bridge | Span |\n|---|---|\n| Karsel | 412 metres [1] |")
    web.replies = [SEARCH, table, SEARCH, CITED]
    server.api.post("/research", json={"question": BRIDGE_QUESTION})
    page.goto("/history")
    page.get_by_test_id("stMain").get_by_text(BRIDGE_QUESTION).click()
    button(page, "Replay").click()
    expect(page.get_by_text("Searching the web").first).to_be_visible()
    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="The table as CSV").click()
    assert "412 metres" in download.value.path().read_text()
    page.keyboard.press("Escape")

    button(page, "Ask again with fresh sources").click()
    expect(page.locator(".ra-result")).to_have_count(2)
    assert (len(web.received("/search")), len(web.received("/wiki/Karsel"))) == (2, 2)
    button(page, "Edit").click()
    page.get_by_label("Title").fill("Bridges")
    button(page, "Save").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Bridges")

    page.get_by_role("link", name="History").click()
    page.get_by_role("tab", name="Memory").click()
    expect(button(page, "Forget")).to_have_count(2)
    button(page, "Forget").first.click()
    expect(button(page, "Forget")).to_have_count(1)


def test_the_page_follows_the_newest_answer_and_keeps_the_focus(page, web):
    web.replies = [answer("A line of the answer.\n\n" * 12)]
    page.goto("/")
    for turn in range(1, 4):
        send(page, f"Question number {turn}")
        expect(page.locator(".ra-result")).to_have_count(turn)
    expect(page.locator(".ra-summary").last).to_be_in_viewport()
    expect(page.get_by_test_id("stChatInputTextArea")).to_be_focused()


def test_a_source_leads_back_to_the_page_tab_or_search_that_it_was_opened_from(page, server):
    for number in range(22):
        server.api.post("/knowledge", json={"title": f"Note {number}", "text": f"Locker {number} holds the sextant."})
    page.goto("/knowledge")
    rows = page.locator(".st-key-listing").get_by_role("button")
    page.get_by_test_id("stPagination").get_by_text("2", exact=True).click()
    expect(rows).to_have_count(2)
    rows.first.click()
    button(page, "All sources").click()
    expect(rows).to_have_count(2)

    page.get_by_role("tab", name="Growth").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    search = page.get_by_placeholder("Search 22 sources")
    search.fill("Which locker holds the sextant?")
    search.press("Enter")
    button(page, "Open the source").first.click()
    button(page, "All sources").click()
    expect(search).to_have_value("Which locker holds the sextant?")
    search.fill("")
    search.press("Enter")
    expect(page.get_by_role("tab", name="Growth")).to_have_attribute("aria-selected", "true")


@pytest.mark.parametrize(("width", "collapsed"), [(390, "true"), (1200, "false")])
def test_picking_a_conversation_closes_the_sidebar_on_a_phone(page, server, web, width, collapsed):
    web.replies = [answer("Hello!")]
    server.api.post("/research", json={"question": "hello"})
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/")
    expect(page.get_by_text("Model: scripted")).to_be_visible()
    if width == 390:
        page.get_by_test_id("stExpandSidebarButton").click()
    page.locator(".st-key-recent").get_by_role("button").click()
    expect(page.locator(".ra-result")).to_have_text("Hello!")
    expect(page.locator(".st-key-recent strong")).to_have_text("hello")
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", collapsed)
