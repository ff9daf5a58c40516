"""Prints a server's resident and peak memory as it answers many questions. It reads /proc, so it needs Linux.

python -m benchmarks.memory OFFLINE_WEB.py DATA_DIR [--count 500] [--embedded]

The web has no waits, the store keeps all that is read, and the hosted model is scripted.
"""

import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.load import ask, errors
from benchmarks.scripted import arguments, spaced_questions, start_web
from benchmarks.timing import show_row
from research.settings import EMBEDDED_MODEL
from tests.interfaces.conftest import Server, environment, serving

REPORTS = 5


def show_memory(label: str, server: Server) -> None:
    status = dict(re.findall(r"(\w+):\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text()))
    megabytes = [f"{int(status[name]) * 1024 / 1e6:,.0f}" for name in ("VmRSS", "VmHWM", "RssAnon")]
    sources = server.api.get("/knowledge?limit=1").json()["total"]
    show_row(label, [*megabytes, status["Threads"], f"{sources:,}"])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--embedded", action="store_true", help="answer with the embedded model")
    options = parser.parse_args()
    web, faults = start_web(options), Counter[str]()
    settings = {"research_model": EMBEDDED_MODEL} if options.embedded else {}
    with TemporaryDirectory() as scratch, serving(environment(web, Path(scratch) / "data", **settings)) as server:
        show_row("", ["resident, MB", "peak, MB", "anonymous, MB", "threads", "sources"])
        show_memory("ready", server)
        for number, row in enumerate(spaced_questions(options.data, options.count), 1):
            web.asked = row
            faults.update(errors(ask(server.api, row["question"])))
            if number % max(1, options.count // REPORTS) == 0 or number == options.count:
                show_memory(f"after {number}", server)
    print(f"{web.meter['searches']} searches; faults: {dict(faults) or 'none'}")


if __name__ == "__main__":
    main()
