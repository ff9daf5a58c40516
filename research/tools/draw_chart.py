import asyncio
import math
import threading
from dataclasses import asdict
from functools import partial
from pathlib import Path

from research.citations.evidence import as_data
from research.citations.result_cells import output_figures
from research.errors import BadInputError
from research.events import Outcome
from research.tools.context import ToolContext
from research.tools.query_table import query_table
from research.tools.sandbox.jobs import Job, run_job, sandbox_available, stoppable
from research.tools.sandbox.python import load_font_cache
from research.tools.tables.chart_data import ChartData, ChartKind, select_columns, select_points
from research.web.markdown import escape_markdown

FILENAME = "chart.png"
TIMEOUT_SECONDS = 30


async def draw_chart(
    context: ToolContext,
    kind: ChartKind,
    sql: str = "",
    passage: int | None = None,
    x: str = "",
    y: str = "",
    points: dict[str, float] = {},  # noqa: B006 - never mutated; the default defines the tool's schema
    title: str = "",
) -> Outcome:
    """Draw a chart of the result of `sql`, of the query result numbered `passage` (default: the newest), or of
    points {"label": number} from passages. x and y name columns."""
    query = await query_table(context, sql) if sql.strip() and not points else Outcome()
    passage = query.evidence[0].number if query.evidence else passage
    if points:
        data = select_points(kind, points, x, y)
        await asyncio.to_thread(_require_stated_values, context, points)
        # The figures may come from any passage, unless `passage` names one.
        numbers = [passage] if passage in context.evidence.by_number else list(context.evidence.by_number)
    else:
        numbers = [number := _find_result_number(context, passage)]
        data = select_columns(kind, context.result_tables[number], x, y)
    image = await stoppable(partial(_render_png, kind, title, data))
    (file,) = await asyncio.to_thread(context.workspace.add, [(FILENAME, image)])

    sources = [evidence.passage for evidence in map(context.evidence.by_number.get, numbers) if evidence]
    subject = f"a {kind} chart of {_describe_data(data)}"
    reply = " ".join([f"I drew {escape_markdown(as_data(subject))}, saved as `{file.path}`.", *data.notes])
    return Outcome(
        message=as_data(" ".join([f"Drew {subject}, shown to the user as {file.path}.", *data.notes, query.message])),
        reply="" if query.evidence else reply,
        evidence=query.evidence,
        exhibits=[*query.exhibits, file],
        derived_from=list({id_: None for source in sources for id_ in (source.source_id, *source.derived_from) if id_}),
    )


def _require_stated_values(context: ToolContext, points: dict[str, float]) -> None:
    """Each value must be a figure from a passage or the user, possibly rounded or in thousands or millions."""
    texts = [*context.permits.user_texts, *(item.passage.text for item in list(context.evidence.by_number.values()))]
    stated = {abs(figure.value) for text in texts for figure in output_figures(text)}
    scaled = [number * 10.0**exponent for number in stated for exponent in (-9, -6, -3, -2, 0, 2, 3, 6, 9)]
    for label, value in points.items():
        if not any(math.isclose(abs(value), number, rel_tol=0.02) for number in scaled):
            raise BadInputError(f"No passage states {value:g} for {label[:60]}. Look it up or calculate it first.")


def _find_result_number(context: ToolContext, passage: int | None) -> int:
    if not (tables := context.result_tables):
        raise BadInputError("There is no result table to draw. Pass sql, or pass the figures as points.")
    if passage is None:  # the newest with two rows or more, else the newest with one
        return max(reversed(tables), key=lambda number: min(len(tables[number].rows), 2))
    if passage not in tables:
        valid = ", ".join(map(str, tables))
        raise BadInputError(f"Passage {passage} is not a result table. Use one of: {valid}, or pass figures as points.")
    return passage


def _describe_data(data: ChartData) -> str:
    if not data.x_name or not data.y_name:
        labels = ", ".join(label[:40] for label in data.labels[:5])
        labels += f" and {len(data.labels) - 5} more" * (len(data.labels) > 5)
        return f"{data.y_name[:200]} for {labels}" if data.y_name else labels
    return f"{data.y_name[:200]} by {data.x_name[:100]}" + f" and {data.series_name[:100]}" * bool(data.series_name)


def _render_png(kind: ChartKind, title: str, data: ChartData, directory: Path, stop: threading.Event) -> bytes:
    for name, content in load_font_cache(stop).items():
        (directory / name).write_bytes(content)
    if not title and data.x_name and data.y_name:
        title = _describe_data(data)
    arguments = {"path": FILENAME, "kind": kind, "title": title or data.y_name, **asdict(data)}
    del arguments["notes"]
    job = Job("The chart", "research.tools.tables.charts:render_chart", arguments, TIMEOUT_SECONDS, sandbox_available())
    run_job(job, directory, stop)
    return (directory / FILENAME).read_bytes()
