"""`kill -9` loses nothing that was reported as stored, and leaves nothing half stored."""

import os
import random
import re
import signal
import subprocess
import time

from research.events import ToolResult
from research.questions import Filters
from research.runs.store import INTERRUPTED
from tests.interfaces.conftest import RESEARCH, environment, serving
from tests.samples import BRIDGE_QUESTION
from tests.stand_in import Slow, act

KILLS = int(os.environ.get("KILLS", 3))
PARAGRAPHS = 12


def text_of(number):
    sentence = "The surveyors of district {} walked boundary {} and wrote down the height of every wall and hedge. "
    return "\n\n".join(sentence.format(number, part) * 4 for part in range(PARAGRAPHS))


def test_kills_during_an_import(web, tmp_path, open_assistant):
    chance, acknowledged = random.Random(1), set()
    for kill in range(KILLS):
        (folder := tmp_path / f"batch{kill}").mkdir()
        for number in range(100 * kill, 100 * kill + 40):
            (folder / f"{number}.txt").write_text(text_of(number))
        env = environment(web, tmp_path / "data") | {"PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(
            [*RESEARCH, "add", folder], env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True
        ) as add:
            lines = [add.stdout.readline() for _ in range(chance.randint(1, 39))]
            time.sleep(chance.uniform(0, 4) * (kill % 2))  # every other kill lands while passages are being indexed
            add.kill()
            acknowledged |= {line.split("“")[1].split("”")[0] for line in lines + add.stdout.readlines() if "”" in line}

    assistant = open_assistant()
    stored = assistant.sources.newest(10_000)
    assert len(acknowledged) >= KILLS
    assert acknowledged <= {source.title for source in stored}
    for source in stored:
        number = source.title.removesuffix(".txt")
        assert assistant.sources.with_text(source.id).text.split() == text_of(number).split()
        assert source.passages == PARAGRAPHS
    assistant.finish_indexing()
    assert assistant.search("Who walked the boundary of district 0?", 1, Filters())[0].title in ("0", "0.txt")


def test_a_run_cut_off_by_a_kill_shows_as_interrupted_with_its_trace(web, tmp_path, open_assistant):
    web.replies = [act("search_web", query=BRIDGE_QUESTION), Slow("Thought: ")]
    with serving(environment(web, tmp_path / "data")) as server:
        run = server.api.post("/runs", json={"question": BRIDGE_QUESTION}).json()["id"]
        while len(web.prompts) < 2:
            time.sleep(0.05)
        server.api.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."})

    assistant = open_assistant()
    log = assistant.runs.get(run).log
    assert (log.result.status, log.result.error) == ("failed", INTERRUPTED)
    assert any(isinstance(event, ToolResult) and event.evidence for event in log.events)
    assert assistant.search("When is the audit?", 1, Filters())[0].title == "Audit"


def test_ctrl_c_shuts_the_server_down_without_a_failure(web, tmp_path, capfd):
    with serving(environment(web, tmp_path / "data")) as server:
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
    assert not re.search("Aborted|Traceback", capfd.readouterr().err)
