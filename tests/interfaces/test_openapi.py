"""Schemathesis sends each operation generated requests, valid and not."""

import re
import subprocess
import sys

from tests.stand_in import answer

# These would fetch made-up addresses, or change the server that the other tests share.
LEFT_OUT = ("POST /knowledge", "PUT /settings", "POST /tools/{name}")


def test_no_request_gives_a_server_error(server, web, tmp_path):
    web.replies = [answer("Hello!")]
    server.api.post("/knowledge", json={"text": "Tides follow the moon."})
    options = (
        "--checks not_a_server_error,response_schema_conformance --max-examples 8 --seed 1 --phases coverage,fuzzing"
    )
    left_out = [part for name in LEFT_OUT for part in ("--exclude-name", name)]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json", *options.split()]
    run = subprocess.run([*command, *left_out], cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stdout[-6000:]
    assert int(re.search(r"Tested: (\d+)", run.stdout)[1]) >= 40


def test_half_a_surrogate_pair_in_a_tool_call(server):
    body = r'{"arguments": {"source": "\ud800"}}'
    reply = server.api.post("/tools/forget_research", content=body, headers={"Content-Type": "application/json"})
    assert reply.json()["message"].startswith("No stored sources match")
