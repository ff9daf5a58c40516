"""The Python API, alone and through a server."""

import re
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import research
from research.cli.batch import Batch
from research.connection.client import Client
from research.errors import BadInputError, ForbiddenError, LimitError, NotFoundError, ServiceError
from research.events import Finished, TextDelta
from research.results import Result
from tests.conftest import loopback_settings
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, Slow, act, answer

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture(params=["alone", "beside a server"])
def connected(request, web, tmp_path):
    settings = loopback_settings(web, tmp_path / "data")
    if request.param != "alone":
        settings = {"research_data_dir": request.getfixturevalue("server").env["RESEARCH_DATA_DIR"]}
    with research.connect(**settings) as assistant:
        yield assistant


def test_the_methods_behave_alike(connected, web):
    note = connected.add_text("Audit", "The audit is in May.", tags=["Work "])
    assert (note.tags, connected.add_file("plan.txt", b"The picnic is in June.").unchanged) == (["work"], False)
    assert [passage.source_id for passage in connected.search("When is the audit?")] == [note.id]
    assert connected.search("When is the audit?", filters=research.Filters(tags=("home",))) == []
    assert web.link("Karsel Bridge") in [page.url for page in connected.collect("Karsel")]
    assert connected.add_url(web.link("Karsel Bridge")).title == "Karsel Bridge"

    assert connected.check("The audit is in May.", "The audit is in May.")[0] == "supported"
    assert "calculate" in [tool.name for tool in connected.tools()]
    assert "51" in connected.use_tool("calculate", {"expression": "15% of 340"}).model_dump_json()

    web.replies = [act("forget_research", source="Audit"), answer("Understood.")] * 2
    list(connected.ask("Forget the audit"))
    assert connected.search("When is the audit?")
    *_, last = connected.ask("Forget the audit", approve=lambda request: request.tool == "forget_research")
    assert not connected.search("When is the audit?")
    assert connected.latest_run() == last.result.id
    assert b"Forget the audit" in connected.export(last.result.id, "md").data

    for error, call in [
        (BadInputError, lambda: list(connected.ask(" "))),
        (BadInputError, lambda: list(connected.ask("Hello", model="groq"))),
        (BadInputError, lambda: list(connected.ask("Hello", no_web=True))),
        (BadInputError, lambda: connected.search("audit", 0)),
        (BadInputError, lambda: connected.search("audit " * 20_000)),
        (BadInputError, lambda: connected.export(last.result.id, "rtf")),
        (BadInputError, lambda: connected.add_text("Empty", " ")),
        (NotFoundError, lambda: connected.export("unknown", "md")),
    ]:
        with pytest.raises(error):
            call()
    connected.delete_conversation(last.result.conversation)
    with pytest.raises(NotFoundError):
        connected.export(last.result.id, "md")

    web.replies = [Slow("Thought: This will take a while ")]
    for event in connected.ask("Hello"):
        if isinstance(event, TextDelta):
            break
    for _ in range(600):
        try:
            stopped = Result.model_validate_json(connected.export(connected.latest_run(), "json").data)
            break
        except BadInputError:  # it has not ended yet
            time.sleep(0.05)
    assert stopped.status == "stopped"


def test_the_manuals_examples_run_through_a_server_with_no_heavy_import(server, web, tmp_path):
    web.replies = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1]."), answer("It is in May [1].")]
    code = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S))
    heavy = "{'llama_index', 'numpy', 'sqlalchemy', 'streamlit', 'fastapi'}"
    code += "\nimport sys\nfrom research.cli import batch, chat, main, setup\n"
    code += f"print({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code], env=server.env, cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout.splitlines()[-1]) == ("", "set()")
    assert f"answer='{BRIDGE_FACT} [1].'" in done.stdout
    assert "supported It is in May" in done.stdout


def test_an_approval_that_comes_too_late_still_gets_the_result(assistant, web, monkeypatch):
    def after_the_run_gave_up(_):
        list(assistant.runs.get(assistant.latest_run()).log.follow())
        return True

    monkeypatch.setattr("research.runs.execution.APPROVAL_SECONDS", 1)
    note = assistant.add_text("Audit", "The audit is in May.")
    web.replies = [act("forget_research", source="Audit"), answer("Understood.")]
    *_, last = assistant.ask("Forget the audit", approve=after_the_run_gave_up)
    assert isinstance(last, Finished)
    assert assistant.sources.find(note.id)


def test_a_setting_that_would_have_no_effect_is_pointed_out(server):
    folder = server.env["RESEARCH_DATA_DIR"]
    with pytest.raises(BadInputError, match="no setting named model"), research.connect(model="local"):
        pass
    with pytest.warns(match="not research_model"), research.connect(research_data_dir=folder, research_model="local"):
        pass


@pytest.mark.parametrize(
    ("status", "error"),
    [(401, ForbiddenError), (403, ForbiddenError), (404, NotFoundError), (429, LimitError), (502, ServiceError)],
)
def test_a_refusal_becomes_the_matching_error(web, status, error):
    web.routes["/api/runs"] = Raw({"detail": "Not now."}, status, {"Retry-After": "7"})
    with pytest.raises(error, match="Not now") as raised:
        list(Client(web.url, "token").ask("Hello"))
    assert getattr(raised.value, "retry_after", 7) == 7


def test_a_batch_waits_as_long_as_a_full_server_asks(web, tmp_path, monkeypatch):
    finished = Finished(result=Result(id="r", conversation="c", question="Hello", status="answered", answer="Hi."))
    web.routes["/api/runs"] = Raw({"detail": "The server is full."}, 429, {"Retry-After": "7"})
    web.routes["/api/runs/r/events"] = Raw(f"data: {finished.model_dump_json()}\n\n")
    waits = []

    def wait(seconds):
        waits.append(seconds)
        web.routes["/api/runs"] = Raw({"id": "r"})

    monkeypatch.setattr("research.cli.batch.time", SimpleNamespace(sleep=wait))
    monkeypatch.setattr("research.cli.batch.backend", lambda: closing(Client(web.url, "token")))
    (tmp_path / "tasks.txt").write_text("Hello")
    assert (Batch(tmp_path / "out.txt", verbose=False).run(tmp_path / "tasks.txt"), waits) == (0, [7])
    assert "Hi." in (tmp_path / "out.txt").read_text()
