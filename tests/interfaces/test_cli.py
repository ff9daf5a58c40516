"""The command line, alone and beside a running server."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.interfaces.conftest import RESEARCH, environment, research
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION, REPORT_PAGES, pdf
from tests.stand_in import act, answer

RUN = [act("search_web", query=BRIDGE_QUESTION), answer(f"{BRIDGE_FACT} [1].\x1b[31m")]


@pytest.fixture(params=["alone", "beside a server"])
def env(request, web, tmp_path):
    return environment(web, tmp_path / "data") if request.param == "alone" else request.getfixturevalue("server").env


def test_ask_then_export(env, web):
    web.replies = list(RUN)
    done = research(env, "ask", BRIDGE_QUESTION)
    assert done.stdout.startswith(f"{BRIDGE_FACT} [1].")
    assert "✓ Found in the source" in done.stdout
    assert "\x1b" not in done.stdout
    assert (done.returncode, "Searching the web" in done.stderr) == (0, True)
    assert web.link("Karsel Bridge") in research(env, "export", "--format", "bib").stdout.replace("\\", "")


def test_a_folder_is_added_past_a_broken_file_and_again_only_where_it_changed(env, tmp_path):
    folder = tmp_path / "papers"
    folder.mkdir()
    (folder / "a.pdf").write_bytes(b"%PDF-1.7 and no more")
    (folder / "b.PDF").write_bytes(pdf(*REPORT_PAGES))
    (folder / "c.md").write_text("# Audit\n\nThe audit is in May.")
    first = research(env, "add", folder)
    assert (first.returncode, first.stdout.count("Stored"), "a.pdf" in first.stderr) == (1, 2, True)

    (folder / "a.pdf").unlink()
    (folder / "c.md").write_text("# Audit\n\nThe audit is in June.")
    second = research(env, "add", folder)
    assert (second.returncode, second.stdout.count("Stored"), second.stdout.count("Unchanged")) == (0, 1, 1)
    found = json.loads(research(env, "search", "When is the audit?", "--json").stdout)["passages"]
    assert [passage["text"] for passage in found] == ["The audit is in June."]


def test_collect_reindex_and_eval(server, web, tmp_path):
    assert "read" in research(server.env, "collect", "Karsel").stdout
    assert research(server.env, "reindex").returncode == 0
    web.replies = [RUN[1]]
    cases = [{"question": BRIDGE_QUESTION, "answers": [year]} for year in ("1987", "1066")]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    summary = json.loads(research(server.env, "eval", tmp_path / "cases.jsonl", "--json").stdout)
    assert (summary["right"], summary["statements_supported"], summary["mean_model_calls"]) == (0.5, 1, 1)
    over_itself = research(server.env, "eval", tmp_path / "cases.jsonl", "-o", tmp_path / "cases.jsonl")
    assert (over_itself.returncode, "overwrite" in over_itself.stderr) == (2, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_approval_is_asked_at_a_terminal_and_refused_without_one(server, web):
    server.api.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."})
    web.replies = [act("forget_research", source="Audit"), answer("Understood.")] * 2
    assert "no terminal" in research(server.env, "ask", "Forget the audit").stderr
    assert server.api.get("/knowledge").json()["total"] == 1
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    subprocess.run([*RESEARCH, "ask", "Forget the audit"], env=server.env, stdin=terminal, timeout=120, check=True)
    assert server.api.get("/knowledge").json()["total"] == 0


def test_a_backup_taken_while_the_server_runs_restores_whole(server, web, tmp_path):
    web.replies = list(RUN)
    result = server.api.post("/research", json={"question": BRIDGE_QUESTION}).json()
    backup, elsewhere = tmp_path / "backup.sqlite3", environment(web, tmp_path / "restored")
    assert research(server.env, "backup", backup).returncode == 0
    assert "Another Research Assistant is using" in research(server.env, "restore", backup).stderr

    assert research(elsewhere, "restore", backup).returncode == 0
    (tmp_path / "cut.sqlite3").write_bytes(backup.read_bytes()[:9000])
    assert "Nothing was changed" in research(elsewhere, "restore", tmp_path / "cut.sqlite3").stderr
    assert json.loads(research(elsewhere, "export", result["id"], "-f", "json").stdout) == result
    assert BRIDGE_FACT in research(elsewhere, "search", BRIDGE_QUESTION).stdout


@pytest.mark.parametrize(
    ("arguments", "changes", "cause"),
    [(["ask", " "], {}, "question is empty"), (["ask", "hi"], {"research_max_steps": "many"}, "RESEARCH_MAX_STEPS")],
)
def test_bad_input_gets_a_message_and_no_traceback(web, tmp_path, arguments, changes, cause):
    done = research(environment(web, tmp_path / "data", **changes), *arguments)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_a_model_is_chosen_from_those_set_up(server):
    done = research(server.env, "ask", "Hello", "--model", "anthropic")
    assert (done.returncode, "Choose one of openai:scripted" in done.stderr) == (2, True)


def test_the_port_comes_from_the_environment(web, tmp_path):
    done = research(environment(web, tmp_path / "data", port=70000), "serve")
    assert (done.returncode, "65535" in done.stderr) == (2, True)


def test_help_imports_none_of_the_product(web, tmp_path):
    done = research(environment(web, tmp_path / "data", pythonprofileimporttime=1), "--help")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"typer", "pydantic", "httpx", "sqlalchemy", "numpy"} == {"typer"}


def test_the_wheel_holds_every_file_that_the_product_needs(tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=root, check=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    package = [path for path in (root / "research").rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
    app = ["streamlit_app.py", ".streamlit/config.toml", *(f"pages/{page.name}" for page in root.glob("pages/*.py"))]
    assert {path.relative_to(root).as_posix() for path in package} | {f"research/_app/{name}" for name in app} <= packed
