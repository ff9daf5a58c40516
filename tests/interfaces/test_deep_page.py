"""A deep run, in Chromium."""

import re

from playwright.sync_api import expect

from tests.agent.deep.script import BRIDGE, FRUIT, MAKER, REQUEST, Script
from tests.interfaces.test_browser import button, send
from tests.stand_in import Slow


def test_edit_the_plan_watch_the_branches_and_write_it_now(page, web):
    marked_up = f"{FRUIT} <b>:red[now]</b>"
    web.replies = [Script(agents={FRUIT: Slow("Thought: This will take a while ")})]
    page.goto("/")
    page.get_by_text("Deep", exact=True).click()
    send(page, REQUEST)

    plan = page.get_by_role("textbox", name=re.compile("The plan"))
    expect(plan).to_have_value(f"{BRIDGE}\n{MAKER}")
    plan.fill(" ")
    button(page, "Start research").click()
    expect(page.get_by_text("A plan has 1 to")).to_be_visible()
    plan.fill(f"{BRIDGE}\n{marked_up}")
    button(page, "Start research").click()

    expect(page.locator(".ra-branch")).to_have_text([f"1. {BRIDGE}Done", f"2. {marked_up}"])
    expect(plan).to_be_hidden()
    page.reload()
    expect(page.locator(".ra-latest")).to_have_text("This will take a while")
    expect(page.get_by_text(f"Searching the web: {BRIDGE}")).to_be_visible()
    expect(page.locator(".ra-status")).to_have_text(re.compile(r"1 of 2 sub-questions done · \d+ s · [\d,]+ tokens"))
    button(page, "Write it now").click()

    expect(page.locator(".ra-result h2").first).to_have_text("Summary")
    expect(page.locator(".ra-result")).to_contain_text(re.compile("sailcloth.*You asked for it early", re.S))
    page.get_by_text(re.compile(r"\d+ steps · ")).click()
    expect(page.locator(".ra-branch").last).to_contain_text("Not finished")
