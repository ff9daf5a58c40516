"""Times each feature through the API, the command line, and MCP on both transports. Every call has new input."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client

from benchmarks.data import Row, read_jsonl
from benchmarks.files import PDF_PAGES, TABLE_ROWS, TOTALS, Files
from benchmarks.timing import Action, seconds_of, show_row
from research.export.formats import LABELS
from tests.interfaces.conftest import Server, research
from tests.interfaces.test_mcp_server import on_stdio

CallTool = Callable[[str, Row], None]
PLOT = "import matplotlib.pyplot as plt\nplt.plot([x ** 2 for x in range({})])\nplt.show()"


def command(env: dict[str, str], *arguments: object) -> str:
    done = research(env, *arguments)
    if done.returncode:
        raise RuntimeError(f"research {arguments[0]} failed: {done.stderr}")
    return done.stdout


@contextmanager
def mcp_clients(server: Server) -> Iterator[list[CallTool]]:
    def call(client: Client, tool: str, arguments: Row) -> None:
        if (result := portal.call(client.call_tool, tool, arguments)).is_error:
            raise RuntimeError(f"{tool} failed over MCP: {result.content[0].text}")

    with start_blocking_portal() as portal, ExitStack() as stack:
        clients = (Client(f"{server.url}/mcp"), Client(on_stdio(server.env)))
        yield [partial(call, stack.enter_context(portal.wrap_async_context_manager(client))) for client in clients]


@dataclass
class Table:
    server: Server
    mcp: list[CallTool]
    repeats: int

    def __post_init__(self) -> None:
        self._numbers = count(1)
        show_row("ms: median (first call)", ["API", "CLI", "MCP, HTTP", "MCP, stdio"])

    def row(
        self,
        label: str,
        make: Callable[[int], Any],
        api: Callable[[Any], object],
        cli: Callable[[Any], list[object]] | None = None,
        tool: str | None = None,
    ) -> None:
        """`make` gives one call's input, untimed. For a tool, that is its arguments."""
        by_cli = cli and (lambda given: command(self.server.env, *cli(given)))
        ways = [api, by_cli, *(tool and partial(call, tool) for call in self.mcp)]
        show_row(label, [self._cell(make, way) if way else "-" for way in ways])

    def tool_row(self, label: str, tool: str, make: Callable[[int], Row], draws: bool = False) -> None:
        def use(arguments: Row) -> None:
            reply = self.post(f"/tools/{tool}", json={"arguments": arguments})
            if reply["failed"] or reply["approval"] or (draws and not reply["pictures"]):
                raise RuntimeError(f"{tool} did not do its work: {reply}")

        self.row(label, make, use, tool=tool)

    def get(self, path: str, **params: str) -> None:
        self.server.api.get(path, params=params).raise_for_status()

    def post(self, path: str, **options: Any) -> Row:
        return self.server.api.post(path, timeout=900, **options).raise_for_status().json()

    def add(self, file: Path, wait: bool = True) -> Row:
        return self.post("/knowledge/files", files={"file": (file.name, file.read_bytes())}, data={"wait": wait})

    def _cell(self, make: Callable[[int], Any], way: Callable[[Any], object]) -> str:
        calls: list[Action] = [partial(way, make(next(self._numbers))) for _ in range(1 + self.repeats)]
        first, *later = (seconds_of(call) * 1000 for call in calls)
        return f"{statistics.median(later):.0f} ({first:.0f})"


def time_features(server: Server, data: Path, scratch: Path, conversation: str, repeats: int) -> None:
    """The server already holds the conversation, and the pages that it read."""
    with mcp_clients(server) as clients:
        table = Table(server, clients, repeats)
        _time_reading(table, data)
        _time_exports(table, conversation, scratch)
        table.row("list conversations", lambda _: "/conversations", table.get)
        table.row("usage", lambda _: "/usage", table.get)
        table.tool_row("calculate", "calculate", lambda n: {"expression": f"15% of {340 + n}"})
        table.tool_row("solve_math", "solve_math", lambda n: {"expression": f"x^2 - {n}x - 6 = 0"})
        table.tool_row("run_python, with a plot", "run_python", lambda n: {"code": PLOT.format(n)}, draws=True)
        files = Files(data, scratch)
        for label, make in (("add an abstract", files.abstract), (f"add a {PDF_PAGES}-page PDF", files.long_pdf)):
            table.row(label, make, table.add, lambda file: ["add", file])
        for rows in TABLE_ROWS:
            _time_table(table, rows, files.table(rows, rows))


def _time_reading(table: Table, data: Path) -> None:
    questions = [row["question"] for row in read_jsonl(data / "hotpotqa" / "questions.jsonl")]
    table.row(
        "search",
        lambda n: {"query": questions[n % len(questions)]},
        lambda given: table.get("/knowledge/search", q=given["query"]),
        lambda given: ["search", given["query"]],
        "search_knowledge",
    )
    claims = read_jsonl(data / "claims" / "factcheck.jsonl")
    table.row(
        "check",
        lambda n: {name: claims[n * 7 % len(claims)][name] for name in ("claim", "passage")},
        lambda pair: table.post("/check", json=pair),
        tool="check_citation",
    )


def _time_exports(table: Table, conversation: str, scratch: Path) -> None:
    turns = table.server.api.get(f"/conversations/{conversation}").json()["turns"]
    for format in LABELS:
        table.row(
            f"export an answer, {format}",
            lambda n: turns[n % len(turns)]["id"],
            lambda run, format=format: table.get(f"/runs/{run}/export", format=format),
            lambda run, format=format: ["export", run, "-o", scratch / f"answer.{format}"],
        )
    for format in LABELS:
        path = f"/conversations/{conversation}/export"
        table.row(
            f"export {len(turns)} turns, {format}", lambda _, f=format: f, lambda f, p=path: table.get(p, format=f)
        )


def _time_table(table: Table, rows: int, file: Path) -> None:
    started = time.perf_counter()
    stored = table.add(file, wait=False)  # embedding the large one would take minutes
    show_row(f"store a {rows:,}-row CSV", [f"({(time.perf_counter() - started) * 1000:.0f})"])
    print(f"  its {stored['passages']:,} passages are embedded behind the next row")
    query = partial(TOTALS.format, table=file.stem)
    table.tool_row(f"query_table, {rows:,} rows", "query_table", lambda n: {"sql": query(above=n)})
