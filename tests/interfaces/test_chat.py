"""`research chat`, from a pipe and at a terminal."""

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.interfaces.conftest import RESEARCH, environment
from tests.stand_in import Slow, act, answer

needs_a_terminal = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


class Terminal:
    def __init__(self, keyboard, process):
        self.keyboard, self.process, self.seen, self._position = keyboard, process, "", 0

    def wait_for(self, text):
        while text not in self.seen[self._position :]:
            assert select.select([self.keyboard], [], [], 60)[0], self.seen
            self.seen += os.read(self.keyboard, 65536).decode(errors="replace")
        self._position = self.seen.index(text, self._position) + len(text)

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, self.seen
            time.sleep(0.02)

    def type_unseen(self, keys, after):
        termios = pytest.importorskip("termios")
        self.wait_for(after)
        self.wait_until(lambda: not termios.tcgetattr(self.keyboard)[3] & termios.ECHO)
        os.write(self.keyboard, keys.encode())

    def type(self, keys, after="\n> "):
        self.wait_for(after)
        os.write(self.keyboard, keys.encode())


@contextmanager
def at_a_terminal(env, cwd, *arguments):
    keyboard, screen = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), screen)
    env = env | {"TERM": "dumb"}
    with subprocess.Popen([*RESEARCH, *arguments], env=env, cwd=cwd, start_new_session=True, **streams) as process:
        os.close(screen)
        try:
            yield Terminal(keyboard, process)
        finally:
            process.kill()
            os.close(keyboard)


def test_piped_lines_are_turns_and_clear_forgets_them(server, web, tmp_path):
    web.replies = [answer("Hello, Ingrid."), answer("You are welcome."), answer("Good day.")]
    lines = "Hello\n\nThanks\nclear\nGood morning\nexit\nNever asked\n"
    done = subprocess.run(
        [*RESEARCH, "chat"], env=server.env, cwd=tmp_path, input=lines, capture_output=True, text=True
    )
    assert (done.returncode, "Hello, Ingrid." in done.stdout, "Good day." in done.stdout) == (0, True, True)
    assert ["Ingrid" in prompt for prompt in web.prompts] == [False, True, False]
    assert len(server.api.get("/conversations").json()) == 1


@needs_a_terminal
def test_ctrl_c_stops_the_answer_and_the_chat_goes_on_to_an_approval(server, web, tmp_path):
    server.api.post("/knowledge", json={"title": "Audit", "text": "The audit is in May."})
    web.replies = [Slow("Thought: wait "), act("forget_research", source="Audit"), answer("Understood.")]
    with at_a_terminal(server.env, tmp_path, "chat") as terminal:
        terminal.type("ello\x01H\n")  # Ctrl-A goes to the start of the line
        terminal.wait_until(lambda: web.prompts)
        terminal.process.send_signal(signal.SIGINT)
        terminal.wait_for("Stopped.")
        terminal.type("Forget the audit\n")
        terminal.wait_for("source: Audit")
        terminal.type("y\n", after="Approve?")
        terminal.type("exit\n")
        assert terminal.process.wait(60) == 0
    first = server.api.get(f"/runs/{server.api.get('/runs').json()[-1]['id']}").json()
    assert (first["question"], first["status"], server.api.get("/knowledge").json()["total"]) == ("Hello", "stopped", 0)


@needs_a_terminal
def test_ctrl_c_ends_a_single_question_with_130(server, web, tmp_path):
    web.replies = [Slow("Thought: wait ")]
    with at_a_terminal(server.env, tmp_path, "ask", "Hello") as terminal:
        terminal.wait_until(lambda: web.prompts)
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.process.wait(60) == 130


@needs_a_terminal
def test_the_first_chat_offers_setup_and_then_uses_the_key(web, tmp_path):
    web.replies = ["OK"]
    with at_a_terminal(environment(web, tmp_path / "data", research_model=""), tmp_path, "chat") as terminal:
        terminal.type("\n", after="Set up a model now?")
        terminal.type("\n", after="Model provider")
        terminal.type_unseen("a-gemini-key\n", after="Gemini key (")
        terminal.type("\n", after="Model (")
        terminal.type_unseen("\n", after="Tavily key (")
        terminal.wait_for("✓ Model gemini:")
        web.replies = [answer("Hello from Gemini.")]
        terminal.type("Hello\n")
        terminal.wait_for("Hello from Gemini.")
    assert web.received("streamGenerateContent")[-1]["headers"]["x-goog-api-key"] == "a-gemini-key"
    assert "a-gemini-key" not in terminal.seen
    assert (tmp_path / "data" / "settings.json").stat().st_mode & 0o077 == 0
