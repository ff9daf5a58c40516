import json
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from research.models.replies import estimate_tokens
from tests.conftest import ask
from tests.stand_in import act, answer

TOY = {"command": sys.executable, "args": [str(Path(__file__).with_name("toy_server.py"))]}
QUESTION = "How high is the tide at Skarn?"
TIDE = [act("tide_height", port="Skarn"), answer("High tide at Skarn is 4.2 metres [1].")]


@pytest.fixture
def with_servers(open_assistant, tmp_path):
    def open_with(**servers):
        (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8-sig")
        assistant = open_assistant(research_mcp_file=file)
        assistant.installation.on_loop(assistant.installation.servers.ready(patience=120))
        return assistant

    return open_with


def results(result):
    return [step.content for step in result.trace if step.type == "tool_result"]


def test_a_published_server_beside_dead_ones(with_servers, web):
    clock = {"command": sys.executable, "args": ["-m", "mcp_server_time"], "autoApprove": ["convert_time"]}
    assistant = with_servers(gone={"command": "no-such-program"}, odd={"args": 3}, time=clock)
    times = {"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}
    web.replies = [act("convert_time", time="12:00"), act("convert_time", **times), answer("It is 21:00 [1].")]
    result = ask(assistant, "What is noon UTC in Tokyo?")

    assert "convert_time(source_timezone, time, target_timezone)" in web.prompts[0]
    assert "'source_timezone' is a required property" in web.prompts[1]
    assert ("T21:00:00+09:00" in result.sources[0].passage, result.sources[0].kind) == (True, "tool")
    assert "gone could not be reached" in result.trace[0].content
    assert assistant.sources.count() == 0


def test_calls_need_approval_and_keep_their_connection(with_servers, web, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")
    assistant = with_servers(toy=TOY | {"env": {"GIVEN_KEY": "1"}, "autoApprove": ["calculate", "crash"]})
    web.replies = list(TIDE)
    assert "4.2" not in results(ask(assistant, QUESTION))[0]

    asked, web.replies = [], [act("tide_height", port="Oslo"), *TIDE]
    result = list(assistant.ask(QUESTION, lambda request: not asked.append(request)))[-1].result
    assert (asked[1].tool, asked[1].arguments) == ("toy/tide-height", {"port": "Skarn"})
    assert "Only Skarn has a gauge" in results(result)[0]
    assert result.claims[0].verdict == "supported"
    assert "Observation: [9]" not in web.prompts[-1]

    def process():
        web.replies = [act("toy_calculate"), answer("Done.")]
        return re.search(r"pid (\d+) \['GIVEN_KEY'\]", results(ask(assistant, "Which process?"))[0])[1]

    assert (first := process()) == process()
    web.replies = [act("crash"), answer("It failed.")]
    assert "may or may not have acted" in results(ask(assistant, "Crash it"))[0]
    assert process() != first

    ask(assistant, QUESTION, web=False)
    assert "tide_height" not in web.prompts[-1]


def test_the_prompt_stays_short_with_200_tools_over_http(with_servers, web, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    monkeypatch.setenv("FILLER", "200")
    with subprocess.Popen([TOY["command"], *TOY["args"], str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", port)):
                time.sleep(0.1)
            assistant = with_servers(toy={"url": f"http://127.0.0.1:{port}/mcp", "autoApprove": True})
            web.replies = [act("find_tools", query="invoice_137"), *TIDE]
            result = ask(assistant, QUESTION)
        finally:
            server.kill()
    assert result.claims[0].verdict == "supported"
    assert ["tide_height(port)" in web.prompts[0], *("invoice_137(" in p for p in web.prompts[:2])] == [
        True,
        False,
        True,
    ]
    assert estimate_tokens(web.prompts[0]) < 1100
