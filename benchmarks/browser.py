"""Times the pages in Chromium."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from tests.interfaces.conftest import QUIET_CHROMIUM

CHAT_BOX = "[data-testid=stChatInputTextArea]:enabled"
PATIENCE_MS = 120_000
# Timed inside the page, since Playwright's own checks before a click are slow on a long one.
WATCH_RERUN = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    let pressed, ran;
    window.rerunMs = null;
    addEventListener('pointerdown', () => pressed = performance.now(), {once: true, capture: true});
    new MutationObserver((_, observer) => {
        const state = app.dataset.testScriptState;
        ran ||= pressed && state != 'notRunning';
        if (!ran || state != 'notRunning') return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => window.rerunMs = performance.now() - pressed));
    }).observe(app, {attributeFilter: ['data-test-script-state']});
}"""


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM)


def new_page(browser: Browser) -> Page:
    """With an empty cache."""
    page = browser.new_page()
    page.set_default_timeout(PATIENCE_MS)
    return page


def until_drawn(page: Page, selector: str, count: int = 1) -> None:
    """Until the page's script has ended, and that many elements are there."""
    page.wait_for_function(
        """([selector, count]) => document.querySelectorAll(selector).length >= count
            && document.querySelector('[data-test-script-state=notRunning]')""",
        arg=[selector, count],
    )


def load_seconds(page: Page, url: str, selector: str, count: int = 1) -> float:
    started = time.perf_counter()
    page.goto(url, wait_until="commit")
    until_drawn(page, selector, count)
    return time.perf_counter() - started


def click_seconds(target: Locator) -> float:
    """From the press until the rerun that it causes has ended and been drawn."""
    target.page.evaluate(WATCH_RERUN)
    target.click()
    return target.page.wait_for_function("window.rerunMs").json_value() / 1000
