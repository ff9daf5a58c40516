from research.events import Outcome
from research.tools.arithmetic import evaluate
from research.tools.context import ToolContext


async def calculate(run: ToolContext, expression: str) -> Outcome:
    """Do arithmetic, such as "15% of 340" or "sqrt(2) * 3^4"."""
    return Outcome(evidence=run.cite_computed("Calculation", f"{expression.strip()} = {evaluate(expression)}"))
