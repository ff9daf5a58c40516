import threading
from functools import partial
from pathlib import Path

from research.citations.computed import solved
from research.errors import BadInputError
from research.events import Outcome
from research.tools.context import ToolContext
from research.tools.maths.phrases import as_formula
from research.tools.sandbox.jobs import Job, run_job, sandbox_available, stoppable

MAX_CHARS = 1_000
SECONDS = 20


async def solve_math(run: ToolContext, expression: str) -> Outcome:
    """Solve equations, differentiate, integrate, take limits, simplify or factor: "x^2 - 4 = 0", "integrate x^2"."""
    if len(expression) > MAX_CHARS:
        raise BadInputError(f"The expression is longer than the limit of {MAX_CHARS:,} characters.")
    answer = await stoppable(partial(_solve, as_formula(expression)))
    evidence = run.cite_computed("Maths", solved(answer["result"], answer["subject"]))
    reply = f"{answer['subject']} is {answer['result']} [{evidence[0].number}]."
    return Outcome(message=answer["caveat"], evidence=evidence, reply=f"{reply} {answer['caveat']}".strip())


def _solve(formula: str, folder: Path, stop: threading.Event) -> dict[str, str]:
    function = "research.tools.maths.answers:answer"
    return run_job(Job("The calculation", function, {"formula": formula}, SECONDS, sandbox_available()), folder, stop)
