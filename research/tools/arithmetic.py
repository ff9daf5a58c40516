"""Evaluates arithmetic as people write it, in decimal, without `eval`."""

import ast
import decimal
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from research.errors import BadInputError

MAX_CHARS = 500
EXACT_DIGITS = 60
SHOWN_DIGITS = 12
# Decimal refuses a result past Emax before it does the work.
CONTEXT = decimal.Context(prec=EXACT_DIGITS, Emax=9999, Emin=-9999)

NUMBER = r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
SPELLINGS = [
    (re.compile(spelling), symbol)
    for spelling, symbol in (
        (r"^(what is|what's|how much is|calculate|compute)\b|[$€£¥]|[?=\s]+$", ""),
        (r"[×·]|\b(times|multiplied by)\b|(?<=[\d)\s])x(?=[\d(\s])", "*"),
        (r"÷|\bdivided by\b", "/"),
        (r"[−–]|\bminus\b", "-"),
        (r"\bplus\b", "+"),
        (r"\^|\bto the power of\b", "**"),
        (r"²|\bsquared\b", "**2"),
        (r"³|\bcubed\b", "**3"),
        (r"\bper ?cent\b", "%"),
        (rf"(?:√|(?:the )?square root of) ?({NUMBER})", r"sqrt(\1)"),
        (rf"({NUMBER}) ?%(?! ?[\d(])", r"percent(\1)"),
        (r"(?<=\)) ?of\b", "*"),
        (r"(\d+)!", r"factorial(\1)"),
        (r"\bmod\b", "%"),
    )
]


def _floor_divide(a: Decimal, b: Decimal) -> Decimal:
    return (a / b).to_integral_value(decimal.ROUND_FLOOR)


def _modulo(a: Decimal, b: Decimal) -> Decimal:
    if abs(a) >= 10**EXACT_DIGITS:  # its last digits are already lost
        raise OverflowError
    return (a % b + b) % b


def _factorial(n: Decimal) -> Decimal:
    if n > 3000:
        raise OverflowError
    if n != int(n):
        raise ValueError
    return +Decimal(math.factorial(int(n)))


def _in_floats(function: Callable[[float], float]) -> Callable[[Decimal], Decimal]:
    return lambda x: Decimal(str(round(function(float(x)), 15)))


OPERATORS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: _floor_divide,
    ast.Mod: _modulo,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "percent": lambda x: x / 100,
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "log": lambda x, base=None: x.ln() / base.ln() if base is not None else x.ln(),
    "log10": Decimal.log10,
    "log2": lambda x: x.ln() / Decimal(2).ln(),
    "round": lambda x, places=0: x.quantize(Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP),
    "factorial": _factorial,
    "abs": abs,
    "min": min,
    "max": max,
    "floor": math.floor,
    "ceil": math.ceil,
    **{name: _in_floats(getattr(math, name)) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "radians")},
}
CONSTANTS = {"pi": Decimal(math.pi), "π": Decimal(math.pi), "e": CONTEXT.exp(1)}


def evaluate(expression: str) -> str:
    if len(expression) > MAX_CHARS:
        raise BadInputError(f"The expression is longer than {MAX_CHARS} characters. Work it out in parts.")
    source = _as_python(expression)
    try:
        with decimal.localcontext(CONTEXT):
            return _written(_value(ast.parse(source, mode="eval").body, source))
    except (decimal.Overflow, OverflowError):
        raise BadInputError("The result is too large to calculate.") from None
    except ZeroDivisionError:
        raise BadInputError("The expression divides by zero.") from None
    except (SyntaxError, TypeError, RecursionError):
        raise BadInputError(
            f"That is not arithmetic. Use numbers with a decimal point, + - * / ^ % and {', '.join(FUNCTIONS)}."
        ) from None
    except (ArithmeticError, ValueError):
        raise BadInputError("The expression has no real value.") from None


def _as_python(expression: str) -> str:
    text = " ".join(expression.lower().split())
    if GROUPED.search(text) and re.search(r"\b(min|max|round|log) ?\(", text):
        raise BadInputError("A comma there could separate thousands or arguments. Put a space after each argument's.")
    text = GROUPED.sub(lambda number: number.group().replace(",", ""), text)
    for spelling, symbol in SPELLINGS:
        text = spelling.sub(symbol, text)
    return text.strip()


def _is_percentage(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="percent")):
            return True
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub(), right=right):
            return _is_percentage(left) and _is_percentage(right)
    return False


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(value=int() | float()) if not isinstance(node.value, bool):
            return +Decimal(ast.get_source_segment(source, node) or "")  # the digits as typed, not the nearest float
        case ast.Name(id=name) if name in CONSTANTS:
            return CONSTANTS[name]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_value(operand, source))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            a, b = _value(left, source), _value(right, source)
            if isinstance(op, ast.Add | ast.Sub) and _is_percentage(right) and not _is_percentage(left):
                b *= a  # "340 + 15%" adds 15% of 340
            return OPERATORS[type(op)](a, b)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in FUNCTIONS:
            return Decimal(FUNCTIONS[name](*(_value(argument, source) for argument in arguments)))
    raise SyntaxError


def _written(value: Decimal) -> str:
    if not value.is_finite():
        raise ValueError
    if -20 < value.adjusted() < EXACT_DIGITS:  # keep the whole part, and cents
        digits = max(SHOWN_DIGITS, value.adjusted() + 3)
        return f"{decimal.Context(prec=digits).normalize(value) or Decimal(0):f}"
    return f"{decimal.Context(prec=SHOWN_DIGITS).normalize(value):g}"
