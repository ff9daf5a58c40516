"""Times each feature through the page: from the key or the click until its result is drawn."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, expect

from benchmarks.browser import CHAT_BOX, chromium, click_seconds, load_seconds, new_page, until_drawn
from benchmarks.data import Row
from benchmarks.features import PLOT
from benchmarks.files import PDF_PAGES, TABLE_ROWS, TOTALS, Files
from benchmarks.scripted import prompt_of, spaced_questions
from benchmarks.timing import seconds_of, show_row
from tests.stand_in import act, answer

FIRST_NUMBER = 500  # past those that the other interfaces use


@dataclass
class Visitor:
    page: Page
    url: str
    web: Any
    repeats: int
    numbers: "count[int]" = field(default_factory=partial(count, FIRST_NUMBER))

    def row(self, label: str, seconds: Callable[[int], float]) -> None:
        first, *later = (seconds(next(self.numbers)) * 1000 for _ in range(1 + self.repeats))
        show_row(label, [f"{statistics.median(later):.0f} ({first:.0f})"])

    def send(self, text: str, file: Path | None = None) -> float:
        """In a new conversation. A file's upload to the server is not counted; reading and storing it are."""
        load_seconds(self.page, self.url, CHAT_BOX)
        if file:
            self.page.get_by_test_id("stChatInput").locator("input[type=file]").set_input_files(file)
            expect(self.page.get_by_text(file.name)).to_be_visible()
        self.page.locator(CHAT_BOX).fill(text)
        self.page.locator("[data-testid=stChatInputSubmitButton]:enabled").wait_for()
        return seconds_of(partial(self._enter, CHAT_BOX, ".ra-result"))

    def ask(self, row: Row) -> float:
        self.web.asked = row
        return self.send(row["question"])

    def use(self, tool: str, file: Path | None = None, **arguments: str) -> float:
        def reply(request: Row) -> str:
            if "Observation: Error" in (prompt := prompt_of(request)):
                return ""  # so that the run fails, and no result is drawn
            return answer("That is the result.") if "Observation:" in prompt else act(tool, **arguments)

        usual, self.web.complete = self.web.complete, reply
        try:
            return self.send("Work this out from the file." if file else "Work this out.", file)
        finally:
            self.web.complete = usual

    def attach(self, file: Path) -> float:
        return self.use("search_knowledge", file, query="What were the results of the study?")

    def query(self, file: Path) -> float:
        return self.use("query_table", file, sql=TOTALS.format(table=file.stem, above=0))

    def search(self, row: Row) -> float:
        load_seconds(self.page, f"{self.url}/knowledge", box := ".st-key-query input")
        self.page.locator(box).fill(row["question"])
        return seconds_of(partial(self._enter, box, ".ra-found"))

    def visit(self, name: str) -> float:
        load_seconds(self.page, self.url, CHAT_BOX)
        return click_seconds(self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=name))

    def _enter(self, box: str, result: str) -> None:
        self.page.locator(box).press("Enter")
        until_drawn(self.page, result)


def time_page_features(url: str, web: Any, data: Path, scratch: Path, repeats: int) -> None:
    """The server already holds a long conversation, and the pages that it read."""
    files, rows = Files(data, scratch), spaced_questions(data, 1 + repeats, offset=2)
    with chromium() as browser:
        visitor = Visitor(new_page(browser), url, web, repeats)
        row, use = visitor.row, visitor.use
        show_row("ms: median (first call)", ["Page"])
        row("a question", lambda n: visitor.ask(rows[n % len(rows)]))
        row("search", lambda n: visitor.search(rows[n % len(rows)]))
        for name in ("Knowledge", "History", "Usage", "Settings"):
            row(f"open {name}", lambda _, name=name: visitor.visit(name))
        row("calculate", lambda n: use("calculate", expression=f"15% of {n}"))
        row("solve_math", lambda n: use("solve_math", expression=f"x^2 - {n}x - 6 = 0"))
        row("run_python, with a plot", lambda n: use("run_python", code=PLOT.format(n)))
        row("ask of an abstract", lambda n: visitor.attach(files.abstract(n)))
        row(f"ask of a {PDF_PAGES}-page PDF", lambda n: visitor.attach(files.long_pdf(n)))
        for size in TABLE_ROWS:
            row(f"query a {size:,}-row CSV", lambda n, size=size: visitor.query(files.table(size, n)))
