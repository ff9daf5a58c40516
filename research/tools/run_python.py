import asyncio
import re
import threading
from functools import partial
from pathlib import Path

from research.citations.computed import worked
from research.errors import BadInputError, ForbiddenError
from research.events import Outcome
from research.results import Exhibit, FileExhibit, TextExhibit
from research.tools.context import ToolContext
from research.tools.formulas import defused
from research.tools.results_as_text import MAX_CHARS, shortened, table_as_text
from research.tools.sandbox.jobs import sandbox_available, sandbox_fault, stoppable
from research.tools.sandbox.python import Execution, Script
from research.tools.tables.catalogue import catalogue_of, may_hold_tables
from research.tools.tables.loading import Loaded, load
from research.tools.workspace import safe_name
from research.web.characters import clean
from research.web.markdown import unfenced

MAX_CODE_CHARS = 50_000
MAX_SHOWN_CHARS = 20_000
SHARE_OF_TIMEOUT = 0.9  # so that the code's own limit comes first, and what it printed is kept
NO_SANDBOX = "Run this code on this computer with no sandbox. It can reach your files and the network."
REFUSED = re.compile(r"PermissionError|not permitted|gaierror|URLError|can't start new thread")


def can_run_python(run: ToolContext) -> bool:
    return not run.services.is_shared or sandbox_available()


async def run_python(run: ToolContext, code: str) -> Outcome:
    """Run Python (numpy, pandas, matplotlib; offline) on the files. tables["name"] is a DataFrame. Plots are shown."""
    if len(code) > MAX_CODE_CHARS:
        raise BadInputError(f"The code is longer than the limit of {MAX_CODE_CHARS:,} characters.")
    code = unfenced(code)
    if fault := await asyncio.to_thread(sandbox_fault):
        if run.services.is_shared:
            raise ForbiddenError(f"A shared server runs code only in a sandbox, and there is none: {fault}.")
        await run.require_approval("run_python", {"code": code}, NO_SANDBOX, "the code was not run")
    done, notes = await stoppable(partial(_execute, run, code, not fault))

    output = clean(done.output).rstrip().lstrip("\n")
    exhibits: list[Exhibit] = []
    if output:
        exhibits.append(TextExhibit(title="Output", text=shortened(output, MAX_SHOWN_CHARS), monospace=True))
    if done.error:
        if REFUSED.search(done.error):
            notes.append("The sandbox allows no network, processes, threads or other files.")
        if output:
            notes.append(f"It had printed: {shortened(output, 1000)}")
        return Outcome(message=" ".join([clean(done.error)[:2000], *notes]), exhibits=exhibits, failed=True)

    files, about_files = await asyncio.to_thread(_keep, run, done)
    results = [shortened(output)] * bool(output)
    if done.table:
        exhibits.append(done.table)
        results.append(table_as_text(done.table, max(MAX_CHARS - len(output), MAX_CHARS // 3)))
    if not results and not files:
        notes.append("The code ran and printed nothing. Print the values that you need.")
    evidence = run.cite_computed("Python", worked("\n\n".join(results), code), table=done.table) if results else []
    return Outcome(message=" ".join([*about_files, *notes]), evidence=evidence, exhibits=[*exhibits, *files])


def _execute(
    run: ToolContext, code: str, confined: bool, folder: Path, stop: threading.Event
) -> tuple[Execution, list[str]]:
    settings, tables = run.settings, Loaded()
    seconds = SHARE_OF_TIMEOUT * settings.research_tool_timeout
    files = {path: run.workspace.read(path) for path in run.workspace.paths()}
    catalogue = catalogue_of({path: data for path, data in files.items() if may_hold_tables(path)})
    if re.search(r"\btables\b", code):
        tables = load(files, catalogue, {table.file for table in catalogue.tables}, seconds, stop)
    private = list(filter(None, [settings.research_data_dir, settings.research_mcp_file]))
    done = Script(code, files, tables, seconds, confined, private).run(folder, stop)

    notes = []
    for table in tables.tables:
        if table.name in code:
            notes += [*table.notes, *(note for column in table.columns if column.name in code for note in column.notes)]
    for table in catalogue.tables:
        if table.file in code and table.notes:  # read directly, it still holds its row of totals
            notes.append(f'tables["{table.name}"] is {table.file}, cleaned. There: {" ".join(table.notes)}')
    if re.search("KeyError|AttributeError|FileNotFound|NameError", done.error) and files:
        outlines = "; ".join(table.outline for table in catalogue.tables)[:1500]
        notes.append(
            f"The files are: {', '.join(list(files)[:30])}." + f" `tables` holds: {outlines}." * bool(outlines)
        )
    return done, notes


def _keep(run: ToolContext, done: Execution) -> tuple[list[FileExhibit], list[str]]:
    """Nothing is overwritten: a changed file is kept beside the old one."""
    made = [("/".join(map(safe_name, path.split("/"))), defused(path, data)) for path, data in done.files.items()]
    made += [("chart.png", data) for data in done.charts]
    try:
        files = run.workspace.add(made)
    except BadInputError as error:
        return [], [f"The code's files could not be kept. {error}"]
    notes = [f"Saved and shown to the user: {', '.join(file.path for file in files[:30])}."] if files else []
    renamed = ((path, file.path) for path, file in zip(done.files, files, strict=False) if path != file.path)
    return files, notes + [f"What the code wrote to {clean(old)} is in {new}." for old, new in renamed][:10]
