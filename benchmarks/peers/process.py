"""Starts a peer in its own interpreter, with none of this user's settings or keys."""

import json
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import Row

OFFLINE = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "TIKTOKEN_CACHE_DIR": str(distribution("llama-index-core").locate_file("llama_index/core/_static/tiktoken_cache")),
    "LITELLM_LOCAL_MODEL_COST_MAP": "true",
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


@contextmanager
def running(python: Path, peer: str, web_url: str) -> Iterator[Callable[[str, str], Row]]:
    """Yields a function of a mode and a question."""
    with TemporaryDirectory() as home, (log := Path(home) / "log").open("w") as errors:
        process = subprocess.Popen(
            [python.absolute(), "-m", "benchmarks.peers.driver", peer],
            env=OFFLINE | {"HOME": home, "PATH": os.defpath, "OFFLINE_WEB": web_url},
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )

        def ask(mode: str, question: str) -> Row:
            print(json.dumps([mode, question]), file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise RuntimeError(f"{peer} stopped:\n{log.read_text()[-4000:]}")
            reply = json.loads(line)
            if reply["refused"]:
                raise RuntimeError(f"{peer} was kept from reaching {reply['refused']}, which may skew its times.")
            return reply

        try:
            yield ask
        finally:
            process.kill()
            process.wait()
