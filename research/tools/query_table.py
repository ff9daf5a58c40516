import re
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from research.citations.computed import worked
from research.errors import BadInputError
from research.events import Outcome
from research.results import TableExhibit
from research.tools.context import ToolContext
from research.tools.results_as_text import table_as_text
from research.tools.sandbox.jobs import Job, JobEndedError, run_job, sandbox_available, stoppable
from research.tools.tables.catalogue import catalogue_of
from research.tools.tables.dialect import rewritten
from research.tools.tables.feedback import FilterReport, explain_empty_result, explain_failure
from research.tools.tables.loading import load
from research.tools.tables.model import Column, Table
from research.tools.workspace_summary import table_files
from research.web.markdown import unfenced

MAX_CHARS = 20_000
SECONDS = 20
REPORT_TIMEOUT_SECONDS = 8
ARITHMETIC = re.compile(
    r"\b(?:sum|total|avg|min|max|median|stddev|cast|between|order)\b|[-+/<>]|[\w)`] ?\* ?[\w(`]", re.I
)
TAKES_CARE = re.compile(r"\b(?:replace|typeof)\s*\(", re.I)
# Where the order of a column's values decides the result.
ORDERS = (
    r"(?i)\b(?:min|max|date|julianday|strftime)\s*\((?:'',)?\s*{0}\s*[,)]|{0}\s*(?:<(?!>)|>|(?:not\s+)?between\b)"
    r"|(?:<=?|(?<!<)>=?)\s*{0}|\border\s+by\s+{0}[^()]*\blimit\b"
)
REMEDIES = {
    "text": "Ask the user which is meant, or convert it with REPLACE and CAST.",
    "number": "To leave those rows out, add WHERE typeof({}) != 'text', and say so in the answer.",
}


async def query_table(context: ToolContext, sql: str) -> Outcome:
    """Run one SQLite SELECT on the tables of attached or downloaded files, for exact sums and counts."""
    if len(sql) > MAX_CHARS:
        raise BadInputError(f"The query is longer than the limit of {MAX_CHARS:,} characters.")
    sql = unfenced(sql).strip()
    table, notes, report = await stoppable(partial(_query, context, sql))
    title = f"Query of {table.title}" if table.title else "Query"
    evidence = context.cite_computed(title, worked(table_as_text(table), sql), location=report.summary, table=table)
    return Outcome(message=" ".join(notes), evidence=evidence, exhibits=[table], empty=_is_empty(table, report))


def _is_empty(table: TableExhibit, report: FilterReport) -> bool:
    return not table.rows or bool(report.unmatched)


def _query(
    context: ToolContext, sql: str, directory: Path, stop: threading.Event
) -> tuple[TableExhibit, list[str], FilterReport]:
    files = table_files(context.workspace)
    catalogue = catalogue_of(files)
    if not catalogue.tables:
        advice = "Attach a CSV, Excel, JSON or SQLite file, or download one with read_page."
        raise BadInputError(f"There are no tables. {' '.join(catalogue.faults.values()) or advice}")
    sql = rewritten(sql, {name for one in catalogue.tables for name in (one.name, *(c.name for c in one.columns))})
    words = set(re.findall(r"\w+", sql.lower()))
    required_files = {table.file for table in catalogue.tables if any(word.startswith(table.name) for word in words)}
    everything = {table.file for table in catalogue.tables}
    seconds = context.settings.research_tool_timeout
    loaded = load(files, catalogue, everything if "sqlite_master" in words else required_files, seconds, stop)
    (directory / "tables.db").write_bytes(loaded.database)
    job = Job("The query", "research.tools.tables.querying:run_query", {"sql": sql}, SECONDS, sandbox_available())
    reply = run_job(job, directory, stop)

    used = {(table, column) for table, column in reply["used"]}
    tables = [table for table in loaded.tables if any(name == table.name for name, _ in used)]
    columns = [column for table in tables for column in table.columns if (table.name, column.name) in used]
    _refuse_doubtful_arithmetic(sql, [column for column in columns if column.name in words])
    if "fault" in reply:
        known = [*loaded.tables, *(table for table in catalogue.tables if table.file not in required_files)]
        raise BadInputError(" ".join([explain_failure(reply["fault"], known, words), *catalogue.faults.values()]))
    result = TableExhibit(title=", ".join(dict.fromkeys(table.file for table in tables)), **reply["table"])
    notes = [note for table in tables for note in table.notes] + [note for column in columns for note in column.notes]
    if reply["kept_remainder"]:
        notes.append("Division kept its remainder, unlike in plain SQLite. To drop it, write CAST(a / b AS INTEGER).")
    if reply["width"] > len(result.columns):
        notes.append(f"Only the first {len(result.columns)} of {reply['width']} columns are shown.")
    report = _report_filters(sql, tables, directory, stop)
    if _is_empty(result, report):
        notes.insert(0, explain_empty_result(report, tables, {column.name for column in columns}))
    return result, notes, report


def _report_filters(sql: str, tables: Sequence[Table], directory: Path, stop: threading.Event) -> FilterReport:
    """A separate job, so that a parse error, crash or timeout in it cannot lose the query's result."""
    sizes = {one.name: {"row_count": one.row_count, "columns": [c.name for c in one.columns]} for one in tables}
    function, arguments = "research.tools.tables.filter_report:report_filters", {"sql": sql, "tables": sizes}
    job = Job("The filter report", function, arguments, REPORT_TIMEOUT_SECONDS, sandbox_available())
    (directory / "reply.json").unlink()  # or a crash would return the query job's reply
    try:
        return FilterReport.model_validate(run_job(job, directory, stop))
    except JobEndedError:
        return FilterReport()


def _refuse_doubtful_arithmetic(sql: str, columns: Sequence[Column]) -> None:
    bare = re.sub(r"'[^']*'|(?i:select|distinct) \*", "''", sql)
    for column in columns:
        if column.is_unordered and re.search(ORDERS.format(rf"(?:\w+\.)?`?\b{column.name}\b`?"), bare):
            remedy = "Convert it with SUBSTR and CAST, or use run_python. Ask the user if its meaning is unclear."
            raise BadInputError(f"The column {column.name} {column.note}. Comparing it would be wrong. {remedy}")
        if column.problem and ARITHMETIC.search(bare) and not TAKES_CARE.search(bare):
            remedy = REMEDIES["text" if column.type == "text" else "number"].format(column.name)
            raise BadInputError(f"The column {column.name} {column.problem}, so the result would be wrong. {remedy}")
