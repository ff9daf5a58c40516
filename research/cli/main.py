"""The `research` command. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import io
import json
import runpy
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from research.cli import data, gmail, mcp, upkeep, users
from research.cli.options import AsJson, Excluded, Mode, Model, ModeOption, Since, Sites, Tags, Until, Web
from research.errors import BadInputError, ForbiddenError, LimitError, NotFoundError, ResearchError

EXIT_CODES = {BadInputError: 2, NotFoundError: 2, ForbiddenError: 3, LimitError: 4}

GC_ALLOCATIONS = 50_000  # at Python's usual 700, a tenth of the start-up goes on collecting nothing

app = typer.Typer(
    help="Cited, checked answers from the web and from your documents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs a login.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, envvar="PORT")] = 8501,
) -> None:
    """Serve the pages and the API."""
    package = Path(__file__).parents[1]
    folder = package / "_app" if (package / "_app").is_dir() else package.parent  # a wheel, or a checkout
    script = str(folder / "streamlit_app.py")
    sys.argv = ["streamlit", "run", script, f"--server.address={host}", f"--server.port={port}"]
    signal.signal(signal.SIGINT, lambda *_: sys.exit())  # after shutting down, Streamlit would call Ctrl-C a failure
    runpy.run_module("streamlit", run_name="__main__")


@app.command()
def ask(
    question: str,
    mode: ModeOption = Mode.auto,
    web: Web = None,
    model: Model = None,
    conversation: Annotated[str | None, typer.Option(help="Continue the conversation with this id.")] = None,
    site: Sites = None,
    exclude_site: Excluded = None,
    since: Since = None,
    until: Until = None,
    tag: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Ask one question. Steps go to stderr, and the answer to stdout."""
    from research.cli import terminal
    from research.cli.backend import backend
    from research.questions import Question

    scope = {"sites": site or (), "exclude_sites": exclude_site or (), "since": since, "until": until}
    asked = Question.parse(
        question=question, mode=mode.value, web=web, model=model, conversation=conversation, tags=tag or (), **scope
    )
    with backend() as assistant:
        result = terminal.follow(assistant.ask(asked, terminal.approve))
        if as_json:
            print(json.dumps(result.model_dump(mode="json"), indent=2), flush=True)
        elif result.answer:
            terminal.show_result(result)
    if failure := terminal.failure(result):
        raise ResearchError(failure)


@app.command()
def chat(mode: ModeOption = Mode.auto, web: Web = None, model: Model = None) -> None:
    """Hold a conversation. `clear` forgets it, `exit` leaves, and Ctrl-C stops an answer."""
    from research.cli.backend import backend
    from research.cli.chat import converse
    from research.cli.setup import offer_setup

    if not model:
        offer_setup()
    with backend() as assistant:
        went_well = converse(assistant, mode=mode.value, web=web, model=model)
    if not went_well:
        raise typer.Exit(1)


@app.command()
def batch(
    tasks: Annotated[Path, typer.Argument(help="A text file, with a blank line between tasks.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Its log is this with .log.")] = Path("results.txt"),
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show each step.")] = False,
    mode: ModeOption = Mode.auto,
    web: Web = None,
    model: Model = None,
) -> None:
    """Ask each task in a file. Run again, it skips those that are done and retries those that failed."""
    from research.cli.batch import Batch

    if Batch(output, verbose, mode=mode.value, web=web, model=model).run(tasks):
        raise typer.Exit(1)


@app.command()
def add(targets: Annotated[list[str], typer.Argument(metavar="PATH|URL...")]) -> None:
    """Store files, folders and pages in the knowledge base."""
    from research.cli.adding import add_all

    if add_all(targets):
        raise typer.Exit(1)


@app.command()
def collect(
    query: str, site: Sites = None, exclude_site: Excluded = None, since: Since = None, until: Until = None
) -> None:
    """Search the web, and store the pages that it finds."""
    from research.cli import terminal
    from research.cli.backend import backend
    from research.questions import Filters

    filters = Filters.parse(sites=site or (), exclude_sites=exclude_site or (), since=since, until=until)
    with backend() as assistant:
        pages = assistant.collect(query, filters)
        for page in pages:
            terminal.say(f"{page.title} · {page.url} · {page.outcome}")
    if not pages:
        terminal.note("The search found nothing.")


@app.command()
def search(
    query: str,
    count: Annotated[int, typer.Option("-k", min=1, max=100, help="How many passages.")] = 5,
    site: Sites = None,
    exclude_site: Excluded = None,
    since: Since = None,
    until: Until = None,
    tag: Tags = None,
    as_json: AsJson = False,
) -> None:
    """Search the knowledge base."""
    from research.cli import terminal
    from research.cli.backend import backend
    from research.questions import Filters

    filters = Filters.parse(
        sites=site or (), exclude_sites=exclude_site or (), since=since, until=until, tags=tag or ()
    )
    with backend() as assistant:
        passages = assistant.search(query, count, filters)
        if as_json:
            print(json.dumps({"passages": [passage.model_dump(mode="json") for passage in passages]}, indent=2))
        else:
            terminal.show_passages(passages)


@app.command("eval")
def evaluate(
    questions: Annotated[Path, typer.Argument(help='JSON lines of {"question": "…", "answers": ["…"]}.')],
    mode: ModeOption = Mode.auto,
    web: Web = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Use an empty, temporary knowledge base.")] = False,
    out: Annotated[Path | None, typer.Option("-o", help="Write each scored result here, as JSON lines.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score answers and citations on a file of questions."""
    from research.cli import evaluation
    from research.cli.backend import backend, scratch_backend

    cases = evaluation.read_cases(questions)
    if out and out.exists() and out.samefile(questions):
        raise BadInputError(f"The results would overwrite the questions in {questions}. Name another file with -o.")
    with (scratch_backend if fresh else backend)() as assistant:
        summary = evaluation.evaluate(cases, assistant.ask, mode.value, web, out)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        evaluation.show_summary(summary)


app.add_typer(data.app)
app.add_typer(upkeep.app)
app.add_typer(users.app)
app.add_typer(mcp.app)
app.add_typer(gmail.app)


def main() -> None:
    gc.set_threshold(GC_ALLOCATIONS)
    atexit.register(gc.freeze)  # a last collection would only delay the exit
    for stream in (sys.stdin, sys.stdout, sys.stderr):  # Windows gives a pipe an encoding that lacks most characters
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except (ResearchError, OSError) as error:
        from research.cli.terminal import note

        note(str(error), "red")
        sys.exit(next((code for kind, code in EXIT_CODES.items() if isinstance(error, kind)), 1))


if __name__ == "__main__":
    main()
