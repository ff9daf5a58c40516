"""Runs in a peer's own interpreter: answers each JSON line on stdin with one on stdout, and keeps to loopback."""

import json
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

LOOPBACK = {"127.0.0.1", "::1", "localhost"}
refused: set[str] = set()


def keep_to_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook. It sees Python's sockets, and not those of native code."""
    if event in ("socket.connect", "socket.sendto", "socket.sendmsg") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    if host and (name := host.decode() if isinstance(host, bytes) else host) not in LOOPBACK:
        refused.add(name)
        raise OSError(f"The benchmark allows only loopback, not {name}")


def timed(ask: Callable[[str, Callable[[], None]], str], question: str) -> dict[str, Any]:
    """`ask` calls its second argument whenever it streams text."""
    shown: list[float] = []
    started = time.perf_counter()
    answer = ask(question, lambda: shown.append(time.perf_counter() - started))
    seconds = time.perf_counter() - started
    return {"seconds": seconds, "first_text": min(shown, default=None), "answer": answer, "refused": sorted(refused)}


def main() -> None:
    sys.addaudithook(keep_to_loopback)
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)  # the peers print as they work
        peer = import_module(f"benchmarks.peers.{sys.argv[1]}")
        for line in sys.stdin:
            mode, question = json.loads(line)
            print(json.dumps(timed(getattr(peer, mode), question)), file=replies, flush=True)


if __name__ == "__main__":
    main()
