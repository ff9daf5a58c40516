"""`research batch`, and the files that it reads and writes."""

import subprocess
import time
from contextlib import nullcontext
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.cli import batch
from research.cli.tasks import Results, read_tasks, split_tasks
from research.errors import BadInputError
from research.results import Result
from research.settings import EMBEDDED_MODEL
from tests.interfaces.conftest import RESEARCH, research
from tests.stand_in import Raw, Slow, act, answer

TEXT = "Who runs the café?\n\n \t\n\nCompare “A” and B.\n  Be brief.\n"
TASKS = ["Who runs the café?", "Compare “A” and B.\n  Be brief."]
FIRST, SECOND = split_tasks(TEXT)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_tasks_are_read_as_editors_save_them(tmp_path, encoding, line_end):
    (tmp_path / "tasks.txt").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert [task.text for task in read_tasks(tmp_path / "tasks.txt")] == TASKS


@pytest.mark.parametrize(
    ("data", "cause"),
    [(rb"{\rtf1\ansi Who?}", "Make Plain Text"), (b"PK\x03\x04\x00\x00", "not plain text"), (b" \r\n\r\n", "no tasks")],
)
def test_other_files_are_refused(tmp_path, data, cause):
    (tmp_path / "tasks.txt").write_bytes(data)
    with pytest.raises(BadInputError, match=cause):
        read_tasks(tmp_path / "tasks.txt")


def test_the_example_is_three_tasks():
    assert len(read_tasks(Path(__file__).parents[2] / "examples" / "tasks.txt")) == 3


@given(
    st.lists(st.lists(st.text("ab?é", min_size=1), min_size=1).map("\n".join)),
    st.sampled_from(["\n\n", "\r\n\r\n", "\n \t\n\n", "\r\r"]),
)
def test_every_task_comes_back_with_a_key_of_its_own(texts, gap):
    tasks = split_tasks(gap.join(texts))
    assert ([task.text for task in tasks], len({task.key for task in tasks})) == (texts, len(texts))


def test_an_unrelated_or_edited_file_is_left_alone(tmp_path):
    output = tmp_path / "results.txt"
    results = Results(output)
    results.add(FIRST, "Ann.", is_done=True)
    output.write_text(edited := output.read_text() + "My own remark.")
    (tmp_path / "thesis.txt").write_text("My thesis.")
    for write in (
        lambda: results.add(SECOND, "", True),
        lambda: Results(output),
        lambda: Results(tmp_path / "thesis.txt"),
    ):
        with pytest.raises(BadInputError, match="left alone"):
            write()
    assert (output.read_text(), (tmp_path / "thesis.txt").read_text()) == (edited, "My thesis.")


def test_a_kill_between_the_two_writes_loses_nothing_and_deleting_the_results_starts_again(tmp_path):
    output = tmp_path / "results.txt"
    results = Results(output)
    results.add(FIRST, "Ann.", is_done=True)
    before = output.read_bytes()
    results.add(SECOND, "They differ.", is_done=True)
    output.write_bytes(before)
    assert Results(output).has_done(SECOND)
    assert output.read_text().count("They differ.") == 1
    output.unlink()
    assert not Results(output).has_done(FIRST)


def test_a_killed_batch_goes_on_and_retries_only_what_failed(server, web, tmp_path):
    tasks, output = tmp_path / "tasks.txt", tmp_path / "out.txt"
    tasks.write_text(f"Hello\n\nThanks\n\n{'long ' * 2000}\n\nGood morning\n")
    web.replies = [answer("Hello to you."), Raw({"error": {}}, 401), Slow("Thought: wait ")]
    command = ["batch", tasks, "-o", output]
    with subprocess.Popen([*RESEARCH, *command], env=server.env, cwd=tmp_path) as first:
        while len(web.prompts) < 3 and first.poll() is None:
            time.sleep(0.05)
        rival = research(server.env, *command)
        first.kill()
    assert (rival.returncode, "Another batch" in rival.stderr) == (2, True)
    assert (output.read_text().count("\nHello to you."), output.read_text().count("Failed: ")) == (1, 2)

    web.replies = [answer("You are welcome."), answer("Good day.")]
    second = research(server.env, *command, "-v")
    written = output.read_text()
    assert (second.returncode, len(web.prompts), "That is enough." in second.stderr) == (1, 5, True)
    assert written.index("Hello to you.") < written.index("You are welcome.") < written.index("Good day.")
    assert (written.count("\nTask "), written.count("Failed: "), "the limit is 8,000" in written) == (4, 1, True)
    assert "3 done, 1 failed" in (tmp_path / "out.txt.log").read_text()


@pytest.mark.parametrize(
    ("partial", "tries"),
    [
        ({"notices": ["The time limit was near."], "steps_used": 3}, 2),
        ({"notices": ["The limit of steps was reached."], "steps_used": 15}, 1),
        ({"notices": ["A page may be out of date."], "model": EMBEDDED_MODEL}, 1),
        ({"notices": ["The daily quota is spent."], "steps_used": 40, "mode": "deep"}, 2),
        ({"mode": "deep"}, 1),
    ],
)
def test_an_answer_cut_short_by_a_passing_cause_is_kept_and_asked_again(tmp_path, monkeypatch, partial, tries):
    (tasks := tmp_path / "tasks.txt").write_text("Who?")
    result = Result(id="r", conversation="c", question="Who?", status="partial", answer="Ann.", **partial)
    asked = []
    monkeypatch.setenv("RESEARCH_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(batch, "backend", nullcontext)
    monkeypatch.setattr(batch.Batch, "_patiently", lambda *_: asked.append(1) or result)
    failed = [batch.Batch(tmp_path / "out.txt", False).run(tasks) for _ in range(2)]
    assert (len(asked), failed, (tmp_path / "out.txt").read_text().count("Ann.")) == (tries, [tries - 1] * 2, 1)


def test_a_real_run_that_meets_the_limit_of_steps_is_done(open_assistant, web, tmp_path, monkeypatch):
    (tasks := tmp_path / "tasks.txt").write_text("What is six times seven?")
    web.replies = [act("calculate", expression="6*7"), answer("It is 42 [1].")]
    monkeypatch.setenv("RESEARCH_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("RESEARCH_MAX_STEPS", "2")
    monkeypatch.setattr(batch, "backend", lambda: nullcontext(open_assistant()))
    assert batch.Batch(tmp_path / "out.txt", False).run(tasks) == 0
    assert "Status: partial" in (tmp_path / "out.txt").read_text()
