"""Works out a formula, and says in words what was worked out, so that a misreading shows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import sympy

from research.errors import BadInputError
from research.tools.maths.parser import EXAMPLES, Parser
from research.tools.maths.solving import solutions
from research.tools.maths.writing import code, plain, with_decimals

MAX_RESULT_CHARS = 3_000
BASELESS_LOG = re.compile(r"\blog(?!\d|\([^()]*,)")
ORDINALS = {1: "", 2: "second ", 3: "third "}


@dataclass(frozen=True)
class Step:
    subject: str
    value: Any = None  # None where the result is words
    result: str = ""
    caveat: str = ""


def answer(formula: str) -> dict[str, str]:
    try:
        step = _last_step(formula)
        is_open = isinstance(step.value, sympy.Basic) and step.value.has(sympy.Integral, sympy.Sum, sympy.Limit)
        if is_open and not (step.value.is_number and step.value.evalf().is_Float):
            raise NotImplementedError
        result = step.result or with_decimals(step.value)
    except (NotImplementedError, sympy.PoleError):
        raise BadInputError("No closed form was found. run_python can work it out numerically.") from None
    except RecursionError:
        raise BadInputError("The formula is nested too deeply. Simplify it.") from None
    except (TypeError, ValueError, AttributeError, ArithmeticError, IndexError, sympy.BasePolynomialError) as error:
        if "integer string conversion" in str(error):
            raise BadInputError("The result is too large to write out.") from None
        raise BadInputError(f"That could not be worked out as written. {EXAMPLES}") from None
    if len(result) > MAX_RESULT_CHARS:
        raise BadInputError(f"The result is longer than the limit of {MAX_RESULT_CHARS:,} characters.")
    caveats = [step.caveat, "I took log for the natural logarithm." * bool(BASELESS_LOG.search(formula))]
    return {"subject": step.subject, "result": result, "caveat": " ".join(filter(None, caveats))}


def _last_step(formula: str) -> Step:
    steps: list[Step] = []

    def recorded(operation: Callable[..., Step]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            steps.append(step := operation(*arguments))
            return step if step.value is None else step.value

        return call

    def solve(*given: Any) -> Step:
        return _solve(list(given), parser.divisors)

    operations = OPERATIONS | dict.fromkeys(("solve", "solveset", "roots"), solve)
    parser = Parser(formula, {name: recorded(operation) for name, operation in operations.items()})
    items = parser.parse()
    if len(items) == 1 and steps and (items[0] is steps[-1] or items[0] is steps[-1].value):
        return steps[-1]
    if any(isinstance(item, sympy.Rel) for item in _flat(items)):
        return solve(*items)
    (value,) = items
    if isinstance(value, sympy.Symbol) and len(value.name) > 1:
        raise ValueError
    return Step(f"The {'value' if value.is_number else 'simplest form'} of `{formula}`", sympy.simplify(value))


def _flat(items: Any) -> Iterator[Any]:
    for item in items if isinstance(items, list) else [items]:
        yield from _flat(item) if isinstance(item, list) else [item]


def _symbols(*values: Any) -> list[Any]:
    """The likeliest unknowns first."""
    found = {symbol for value in values for symbol in value.free_symbols}
    return sorted(found, key=lambda symbol: ("xyztn".find(symbol.name) % 99, symbol.name))


def _variable(value: Any, given: Any) -> Any:
    if given is not None and not isinstance(given, sympy.Symbol):
        raise ValueError
    return given if given is not None else next(iter(_symbols(value)), sympy.Symbol("x"))


def _by(value: Any, x: Any) -> str:
    return "" if value.free_symbols <= {x} else f" with respect to {x}"


def _solve(items: list[Any], divisors: list[Any]) -> Step:
    given = list(_flat(items))
    unknowns = [item for item in given[1:] if isinstance(item, sympy.Symbol)]
    stated = [given[0], *(item for item in given[1:] if item not in unknowns)]
    if len(stated) > 1 and any(item.is_number for item in stated):
        raise BadInputError("A comma separates equations. Write numbers with a decimal point.")
    relations = [item if isinstance(item, sympy.Rel) else sympy.Eq(item, 0, evaluate=False) for item in stated]
    subject, symbols = " and ".join(map(code, relations)), _symbols(*relations)
    if not symbols:
        holds = all(one.func(sympy.simplify(one.lhs - one.rhs), 0) for one in relations)
        return Step(f"The statement {subject}", result="true" if holds else "false")
    if missing := [x for x in unknowns if x not in symbols]:
        raise BadInputError(f"{missing[0]} does not occur in {subject}, whose unknowns are {plain(symbols)[1:-1]}.")
    others = [x for x in symbols if x not in unknowns]
    unknowns += others[: max(len(relations) - len(unknowns), 0)]
    result, caveat = solutions(relations, unknowns, divisors)
    cancelled = [one for one in divisors if one.free_symbols and not any(r.has(1 / one) for r in relations)]
    subject += "".join(f" with `{plain(one)} != 0`" for one in dict.fromkeys(cancelled))
    return Step(f"The solution of {subject}", result=result, caveat=caveat)


def _differentiate(value: Any, *by: Any) -> Step:
    x, *rest = by if by and not isinstance(by[0], sympy.Integer) else (None, *by)
    x = _variable(value, x)
    # As a real variable, |x| has a derivative.
    real = {symbol: sympy.Dummy(real=True) for symbol in value.free_symbols | {x}}
    derivative = sympy.diff(value.xreplace(real), real[x], *(real.get(item, item) for item in rest))
    derivative = derivative.xreplace({dummy: symbol for symbol, dummy in real.items()})
    if any(isinstance(item, sympy.Symbol) for item in rest):
        return Step(f"The derivative of {code(value)} by {plain([x, *rest])[1:-1]}", derivative)
    order = int(rest[0] or 0) if rest else 1
    kind = f"{ORDINALS[order]}derivative" if order in ORDINALS else f"derivative of order {order}"
    return Step(f"The {kind} of {code(value)}{_by(value, x)}", derivative)


def _integrate(value: Any, *by: Any) -> Step:
    if len(by) > 1 and all(isinstance(item, list) for item in by):
        ranges = " and ".join(f"{x} from {code(start)} to {code(end)}" for x, start, end in by)
        return Step(f"The integral of {code(value)} over {ranges}", sympy.integrate(value, *map(tuple, by)))
    parts = list(_flat(list(by))) or [None]
    if len(parts) == 2 and isinstance(parts[0], sympy.Symbol):
        raise BadInputError("Give a variable and both of its bounds, as in integrate(x^2, (x, 0, 1)).")
    x, *bounds = [None, *parts] if len(parts) == 2 else parts
    x = _variable(value, x)
    subject = f"The integral of {code(value)}{_by(value, x)}"
    if not bounds:
        found = sympy.integrate(value, x, conds="none")
        return Step(subject, found, f"`{plain(found)} + C`")
    start, end = bounds
    found, subject = sympy.integrate(value, (x, start, end)), f"{subject} from {code(start)} to {code(end)}"
    if found.has(sympy.nan, sympy.zoo, sympy.AccumBounds):
        return Step(subject, result="undefined, since it does not converge")
    return Step(subject, found if found.has(sympy.Integral) else sympy.simplify(found))


def _limit(value: Any, x: Any, point: Any, side: int = 0) -> Step:
    x = _variable(value, x)
    subject = f"The limit of {code(value)} as {x} approaches {code(point)}"
    subject += {0: "", 1: " from the right", -1: " from the left"}[side]
    sides = "-+" if not side and point.is_finite else "-" if side < 0 else "+"
    found = [sympy.limit(value, x, point, direction) for direction in sides]
    if any(one.has(sympy.AccumBounds, sympy.nan) for one in found):
        return Step(subject, result="undefined, since the values oscillate")
    if found[0] != found[-1]:
        return Step(
            subject, result=f"undefined, being {code(found[0])} from the left and {code(found[1])} from the right"
        )
    return Step(subject, found[0])


def _sum(value: Any, *by: Any) -> Step:
    x, start, end = _flat(list(by))
    x = _variable(value, x)
    subject = f"The sum of {code(value)} for {x} from {code(start)} to {code(end)}"
    found = sympy.summation(value, (x, start, end))
    if found.has(sympy.nan) or (
        found.has(sympy.Sum) and found.is_number and end.is_infinite and not found.is_convergent()
    ):
        return Step(subject, result="undefined, since it does not converge")
    return Step(subject, sympy.factor(found))


def _series(value: Any, x: Any = None, point: Any = sympy.S.Zero, terms: Any = 6) -> Step:
    x = _variable(value, x)
    return Step(f"The series of {code(value)} around {code(point)}", sympy.series(value, x, point, int(terms)))


def _substitute(value: Any, x: Any, point: Any) -> Step:
    x = _variable(value, x)
    return Step(f"The value of {code(value)} at {x} = {code(point)}", sympy.simplify(value.subs(x, point)))


def _factor(value: Any) -> Step:
    if value.is_Integer and value > 1:
        powers = (f"{prime}^{count}" if count > 1 else str(prime) for prime, count in sympy.factorint(value).items())
        return Step(f"The prime factorisation of {code(value)}", result=f"`{' * '.join(powers)}`")
    return Step(f"The factored form of {code(value)}", sympy.factor(value))


def _expand(value: Any) -> Step:
    return Step(f"The expanded form of {code(value)}", sympy.expand(value, trig=True))


def _simplify(value: Any) -> Step:
    forms = [sympy.simplify(value), *([sympy.cancel(value)] if isinstance(value, sympy.Expr) else [])]
    return Step(f"The simplest form of {code(value)}", min(forms, key=sympy.count_ops))


OPERATIONS: dict[str, Callable[..., Step]] = {
    **dict.fromkeys(("diff", "derivative"), _differentiate),
    **dict.fromkeys(("integrate", "integral"), _integrate),
    **dict.fromkeys(("sum", "summation"), _sum),
    **{"limit": _limit, "series": _series, "subs": _substitute},
    **{"factor": _factor, "expand": _expand, "simplify": _simplify},
}
