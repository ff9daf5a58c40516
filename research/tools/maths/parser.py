"""Builds SymPy objects from a formula, token by token. SymPy's own parser would run the text as Python."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from research.errors import BadInputError

TOKEN = re.compile(r"\s*(\d+\.?\d*(?:[eE][-+]?\d+(?![a-z]))?|\.\d+|[^\W\d_]+(?:_?\d+|_[a-z]+)?|[<>!]=|\S)")
# The comma in gcd(12,180) is no thousands mark.
GROUPED = re.compile(r"(?<![\d.,])(?<![a-z]{3}\()[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")
# A percent sign where Python would take a remainder: 17 % -5 or 17 % (2 + 3), but not 20% - 5%.
REMAINDER = re.compile(r"%\s*[\w(]|(?:%\s*-|\s%\s*[-+]\s*)(?![\d.]+\s*%)[\w(]")
TAKE_SEVERAL = ("log", "binomial", "gcd", "lcm", "root", "min", "max", "mod", "rational", "eq")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
RELATIONS = {"=": sympy.Eq, "<": sympy.Lt, ">": sympy.Gt, "<=": sympy.Le, ">=": sympy.Ge, "!=": sympy.Ne}
CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "E": sympy.E, "I": sympy.I, "oo": sympy.oo}
TRIGONOMETRY = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh")
OTHERS = ("sqrt", "root", "exp", "log", "floor", "ceiling", "sign", "gamma", "erf")
COUNTING = ("factorial", "binomial", "gcd", "lcm")
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(sympy, name) for name in (*TRIGONOMETRY, *OTHERS, *COUNTING)},
    **{prefix + name: getattr(sympy, f"a{name}") for name in TRIGONOMETRY for prefix in ("a", "arc")},
    **{"ln": sympy.log, "abs": sympy.Abs, "ceil": sympy.ceiling, "min": sympy.Min, "max": sympy.Max},
    "log10": lambda value: sympy.log(value, 10),
    "log2": lambda value: sympy.log(value, 2),
    "cbrt": lambda value: sympy.real_root(value, 3),
    "mod": sympy.Mod,
    "rational": lambda top, bottom: top / bottom,
    "eq": lambda left, right: sympy.Eq(left, right, evaluate=False),
}
PROSE = ("of", "is", "to", "in", "as", "at", "if", "or", "on", "by", "it", "an", "me", "my", "dx", "dy", "dt", "mu")
MAX_EXPONENT = 10_000
EXAMPLES = 'Write it like "x^2 - 4 = 0", "derivative of sin(x)*x" or "integrate x^2 from 0 to 1".'


class Parser:
    """`operations` are the calls, such as solve, that take lists and relations too."""

    def __init__(self, formula: str, operations: Mapping[str, Callable[..., Any]]) -> None:
        if REMAINDER.search(formula):
            raise BadInputError("% is ambiguous there. Write mod(17, 5) for a remainder, or 17% * 5 for a percentage.")
        self._tokens: list[str] = TOKEN.findall(GROUPED.sub(lambda number: number[0].replace(",", ""), formula))
        self._at = 0
        self._operations = operations
        self._in_bars = False
        self.divisors: list[Any] = []  # SymPy cancels x^2/x at once, and 0 would then seem to be a root

    def parse(self) -> list[Any]:
        return self._items("")

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[self._at + ahead] if self._at + ahead < len(self._tokens) else ""

    def _take(self, *wanted: str) -> str:
        if (token := self._peek()) in wanted:
            self._at += 1
            return token
        return ""

    def _unexpected(self) -> BadInputError:
        cause = f"“{self._peek()[:30]}” was not expected" if self._peek() else "it ends too early"
        return BadInputError(f"That is not a formula that can be read: {cause}. {EXAMPLES}")

    def _items(self, closer: str) -> list[Any]:
        items, outer, self._in_bars = [], self._in_bars, False
        while self._peek() != closer:
            is_side = self._peek() in ("+", "-") and self._peek(1) == ")"  # of a limit
            items.append({"+": 1, "-": -1}[self._take("+", "-")] if is_side else self._relation())
            if self._peek() != closer and not self._take(","):
                raise self._unexpected()
        self._at, self._in_bars = self._at + 1, outer
        return items

    def _relation(self) -> Any:
        left, relations = self._sum(), []
        while sign := self._take(*RELATIONS):
            relations.append(RELATIONS[sign](left, left := self._sum(), evaluate=False))
        return relations if len(relations) > 1 else relations[0] if relations else left

    def _sum(self) -> Any:
        value = self._product()
        while sign := self._take("+", "-"):
            term = self._operand(self._product())
            value = self._operand(value) + (term if sign == "+" else -term)
        return value

    def _product(self) -> Any:
        value = self._signed()
        while (sign := self._take("*", "/")) or self._starts_factor():
            factor = self._operand(self._signed())
            self.divisors += [factor] * (sign == "/")
            value = self._operand(value) / factor if sign == "/" else self._operand(value) * factor
        return value

    def _operand(self, value: Any) -> Any:
        if not isinstance(value, sympy.Expr):
            raise BadInputError(f"A list or an equation can't be part of a sum or a product. {EXAMPLES}")
        return value

    def _starts_factor(self) -> bool:
        """As in 2x. Words side by side are prose, and numbers side by side are a slip."""
        token, before = self._peek(), self._tokens[self._at - 1]
        if _is_word(before, self._operations) or (_is_word(token, self._operations) and not before[-1].isdigit()):
            return False
        return token[:1].isalpha() or token in ("(", "{") or (token == "|" and not self._in_bars)

    def _signed(self) -> Any:
        if sign := self._take("+", "-"):
            return self._operand(self._signed()) * (-1 if sign == "-" else 1)
        value = self._atom()
        while sign := self._take("!", "%", "°"):
            if sign == "!" and self._peek() == "!":
                raise self._unexpected()
            value = self._operand(value)
            value = sympy.factorial(value) if sign == "!" else value / 100 if sign == "%" else value * sympy.pi / 180
        if not self._take("^"):
            return value
        power = _power(self._operand(value), self._operand(self._signed()))
        if value.is_number and self._tokens[self._at - 1] not in CLOSERS.values() and self._starts_variable():
            raise BadInputError("It is ambiguous where the exponent ends. Use brackets, as in e^(2x) or (e^2)*x.")
        return power

    def _starts_variable(self) -> bool:
        name = _split(self._peek(), self._operations)[0]
        return name == "pi" or (len(name) == 1 and name.isalpha() and name != "e")

    def _atom(self) -> Any:
        token = self._peek()
        if self._take(*CLOSERS):
            items = self._items(CLOSERS[token])
            return items[0] if len(items) == 1 else items
        if self._take("|"):
            self._in_bars = True
            value, self._in_bars = self._operand(self._sum()), False
            if not self._take("|"):
                raise self._unexpected()
            return sympy.Abs(value)
        if self._take("_"):
            return None
        if re.fullmatch(r"\.?[0-9].*", token) and token.isascii():
            self._at += 1
            digits, _, exponent = token.lower().partition("e")
            whole, _, fraction = digits.partition(".")
            return int(whole + fraction) * _power(sympy.Integer(10), sympy.Integer(int(exponent or 0) - len(fraction)))
        if not token[:1].isalpha():
            raise self._unexpected()
        return self._named(token)

    def _named(self, name: str) -> Any:
        if len(parts := _split(name, self._operations)) > 1:
            self._tokens[self._at : self._at + 1] = parts
        name, self._at = parts[0], self._at + 1
        if name.lower() in self._operations and self._take("("):
            return self._operations[name.lower()](*self._items(")"))
        if name.lower() in FUNCTIONS:
            return self._call(name.lower())
        if self._peek() == "(" and (len(name) > 1 or name in "fg") and name not in CONSTANTS:
            raise BadInputError(f"The function {name} is not known. {EXAMPLES}")
        if name == "i" and not {"=", ","}.intersection(self._tokens):  # elsewhere it may be an unknown or an index
            return sympy.I
        return CONSTANTS[name] if name in CONSTANTS else sympy.Symbol(name)

    def _call(self, name: str) -> Any:
        power = self._signed_atom() if self._take("^") else 1
        if power == -1 and name in TRIGONOMETRY:
            name, power = f"a{name}", 1
        if self._take("(", "{"):
            arguments = self._items(CLOSERS[self._tokens[self._at - 1]])
        else:  # sin 2x
            arguments = [self._signed()]
            while name != "sqrt" and len(self._peek()) == 1 and self._peek().isalpha():
                arguments[0] *= self._signed()
        if len(arguments) != 1 and name not in TAKE_SEVERAL:
            raise BadInputError(f"{name} takes one value. Write numbers with a decimal point and no commas.")
        value = FUNCTIONS[name](*map(self._operand, arguments))
        return value if power == 1 else value**power

    def _signed_atom(self) -> Any:
        return -self._operand(self._atom()) if self._take("-") else self._atom()


def _split(name: str, operations: Mapping[str, Any]) -> list[str]:
    """ "xy" is x times y, and "sinx" the sine of x. A longer word, such as "price", is one variable."""
    if name.lower() in FUNCTIONS or name.lower() in operations or name in CONSTANTS:
        return [name]
    if joined := re.fullmatch(rf"([a-z]??)({'|'.join((*TRIGONOMETRY, 'sqrt', 'exp', 'ln', 'log'))})([xyz]|\d+)?", name):
        return list(filter(None, joined.groups()))
    is_product = re.fullmatch(r"[a-z]{2}|[abcxyz]{3,4}", name) and name not in PROSE
    return list(name) if is_product else [name]


def _is_word(token: str, operations: Mapping[str, Any]) -> bool:
    is_known = token.lower() in FUNCTIONS or token.lower() in operations or token in CONSTANTS
    return len(token) > 1 and token.isalpha() and not is_known and len(_split(token, operations)) == 1


def _power(base: Any, exponent: Any) -> Any:
    if base.is_Rational and abs(base) not in (0, 1) and exponent.is_Rational and abs(exponent) > MAX_EXPONENT:
        raise BadInputError(f"That number is too large: an exponent may be up to {MAX_EXPONENT:,}.")
    if base.is_number and base.is_negative and exponent.is_Rational and exponent.q % 2:  # the real root
        return sympy.real_root(base, exponent.q) ** exponent.p
    return base**exponent
