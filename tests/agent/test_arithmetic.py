from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.errors import BadInputError
from research.tools.arithmetic import evaluate


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("15% of 340", "51"),
        ("What is 15 percent of $1,200.50?", "180.075"),
        ("340 + 15%", "391"),
        ("10% + 5%", "0.15"),
        ("2^10", "1024"),
        ("-2^2", "-4"),
        ("2^100", "1267650600228229401496703205376"),
        ("0.1 + 0.2", "0.3"),
        ("1/3*3", "1"),
        ("-7 % 3", "2"),
        ("12 x 3 ÷ 8", "4.5"),
        ("square root of 144 plus 5!", "132"),
        ("round(2.675, 2)", "2.68"),
        ("sin(pi)", "0"),
        ("10^100", "1e+100"),
    ],
)
def test_arithmetic_as_people_write_it(expression, value):
    assert evaluate(expression) == value


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("9**9**9**9", "too large"),
        ("factorial(10^9)", "too large"),
        ("1/0", "zero"),
        ("sqrt(-1)", "no real value"),
        ("1,5 * 2", "decimal point"),
        ("max(1,234)", "comma"),
        ("__import__('os').getcwd()", "not arithmetic"),
        ("(1).__class__", "not arithmetic"),
        ("1+" * 300 + "1", "longer"),
    ],
)
def test_refusals_name_the_cause(expression, cause):
    with pytest.raises(BadInputError, match=cause):
        evaluate(expression)


def _combine(parts):
    (left, a), symbol, (right, b) = parts
    return f"({left} {symbol} {right})", {"+": a + b, "-": a - b, "×": a * b}[symbol]


SUMS = st.recursive(
    st.integers(0, 10**5).map(lambda n: (f"{n:,}", Fraction(n))),
    lambda inner: st.tuples(inner, st.sampled_from("+-×"), inner).map(_combine),
    max_leaves=8,
)


@given(SUMS)
def test_agrees_with_exact_arithmetic(case):
    assert Fraction(evaluate(case[0])) == case[1]


@given(st.text("0123456789+-*/^%().,e! xpisqrt", max_size=20))
def test_any_text_gives_a_number_or_a_clear_error(text):
    try:
        assert Fraction(evaluate(text)) is not None
    except BadInputError as error:
        assert str(error).endswith(".")
