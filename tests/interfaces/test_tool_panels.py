"""The tools' panels, charts, downloads and approvals, in Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from research.web.gmail_grant import SEND, Grant
from tests.interfaces.test_browser import button, send
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, act, answer

SALES = b"Year;Region;Sales\n2021;<b>North</b>;600,5\n2021;South;399,5\n2023;<b>North</b>;450\n2023;South;300\n"
SEARCH = act("search_web", query=BRIDGE_QUESTION)
SENDING = "/gmail/v1/users/me/messages/send"


def open_panel(page, title):
    page.get_by_text(re.compile(title)).click()
    return page.get_by_test_id("stExpander").filter(has_text=re.compile(title)).last.locator(".ra-step")


def test_a_spreadsheet_is_queried_and_plotted(page, web):
    plot = 't = tables["sales"].groupby("year").sales.sum()\nt.plot.bar()\nprint((t[2021] - t[2023]) / t[2021] * 100)'
    web.replies = [
        act("query_table", sql="SELECT year, region, sales FROM sales"),
        act("run_python", code=plot),
        lambda prompt: answer("The total fell by 25% {}.".format(re.findall(r"(\[\d+\]) Python", prompt)[-1])),
    ]
    page.goto("/")
    page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(
        {"name": "sales.csv", "mimeType": "text/csv", "buffer": SALES}
    )
    expect(page.get_by_text("sales.csv")).to_be_visible()
    send(page, "By what percentage did the total in this spreadsheet fall from 2021 to 2023? Plot it.")

    expect(page.locator(".ra-summary")).to_contain_text("1 statement computed")
    expect(page.locator(".ra-workings pre")).to_contain_text('tables["sales"].groupby("year")')
    expect(page.locator(".ra-workings")).to_contain_text("means only that the figure came from this calculation")
    assert "CREATE TABLE sales ( -- sales.csv, 4 rows" in web.prompts[0]
    expect(page.locator(".ra-result img")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator(".ra-result .ra-exhibit td").nth(1)).to_have_text("<b>North</b>")
    with page.expect_download() as download:
        page.locator(".ra-result").get_by_role("link", name="Download chart.png").click()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    page.get_by_text("4 steps").click()
    expect(open_panel(page, "Querying the table").locator("tbody tr")).to_have_count(4)
    expect(open_panel(page, "Running Python").locator("pre")).to_have_text([plot, "25.0"])


@pytest.mark.parametrize(("choice", "mails"), [("Approve", 1), ("Decline", 0)])
def test_an_email_waits_for_approval(page, server, web, choice, mails):
    folder = Path(server.env["RESEARCH_DATA_DIR"])
    Grant(client_id="a", client_secret="b", refresh_token="c", token_uri=f"{web.url}/token", scopes=[SEND]).store(
        folder
    )
    web.routes = {"/token": Raw({"access_token": "d", "expires_in": 3599}), SENDING: Raw({"id": "1"})}
    mail = act("send_email", to="bob@example.com", subject=choice, body=f"{BRIDGE_FACT} [1].")
    web.replies = [SEARCH, mail, answer("That is done.")]
    try:
        page.goto("/")
        send(page, f"{BRIDGE_QUESTION} Email it to bob@example.com")
        expect(page.locator(".ra-approval")).to_contain_text(re.compile(r"bob@example.com.*1987.*/wiki/Karsel", re.S))
        assert not web.received(SENDING)
        button(page, choice).click()
        expect(page.locator(".ra-result")).to_be_visible()
        assert len(web.received(SENDING)) == mails
    finally:
        (folder / "gmail-token.json").unlink()


def test_an_attachment_switches_web_off_and_each_search_waits_for_approval(page, web):
    queries = [BRIDGE_QUESTION, "What is the quillfruit used for?"]
    searches = "\n".join(act("search_web", query=query) for query in queries)
    chart = act(
        "draw_chart", kind="pie", sql="SELECT year, SUM(sales) AS total FROM sales WHERE sales > 350 GROUP BY 1"
    )
    web.replies = [chart, answer("The total for 2021 is 1000."), searches, answer(f"{BRIDGE_FACT}.")]
    page.goto("/")
    toggle = page.get_by_role("switch", name="Web").or_(page.get_by_role("checkbox", name="Web"))
    expect(toggle).to_be_checked()
    page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(
        {"name": "sales.csv", "mimeType": "text/csv", "buffer": SALES}
    )
    expect(page.get_by_text("sales.csv")).to_be_visible()
    send(page, "Chart the large sales by year")
    expect(page.locator(".ra-result .ra-notice")).to_contain_text("filter sales > 350 kept 3 of 4 rows")
    expect(toggle).not_to_be_checked()

    send(page, "Now two other things")
    expect(page.locator(".ra-approval")).to_contain_text(queries[0])
    assert not web.received("/search")
    button(page, "Approve").click()
    expect(page.locator(".ra-approval")).to_contain_text(queries[1])
    button(page, "Decline").click()
    expect(page.locator(".ra-result").last).to_contain_text(BRIDGE_FACT)
    assert [request["body"]["query"] for request in web.received("/search")] == queries[:1]
    page.get_by_text(re.compile(r"\d steps")).last.click()
    expect(open_panel(page, "Searching the web: When")).to_contain_text(BRIDGE_FACT)
    expect(open_panel(page, "Searching the web: What")).to_contain_text("not approved")

    page.get_by_text("Web", exact=True).click()
    expect(toggle).to_be_checked()
    web.replies = [act("search_web", query=queries[1]), answer("The quillfruit ripens in late autumn.")]
    send(page, "And the fruit?")
    expect(page.locator(".ra-result").last).to_contain_text("late autumn")
