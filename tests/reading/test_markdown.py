import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research.web.markdown import plain_markdown

A = "https://example.org/a"


@pytest.mark.parametrize(
    ("markdown", "text", "links"),
    [
        (f'See [the tables]({A} "Tides").', "See the tables.", (A,)),
        (f"[Bar]({A}_(landform)) sand", "Bar sand", (f"{A}_(landform)",)),
        (f"[![logo](https://example.org/l.png)]({A})Home", "Home", (A,)),
        ('One\n\n![chart](data:image/png;base64,AAAA)\n\n<img src="x">Two', "One\n\nTwo", ()),
        (f"[Tides][t] and [t].\n\n[t]: {A}", "Tides and t.", (A,)),
        (f"<{A}> and [near](../b)", f"{A} and near", (A,)),
        (f"[`run`]({A})", "`run`", (A,)),
        (f"It rose.[[2]]({A}#note) Then it fell.", "It rose. Then it fell.", (A,)),
    ],
)
def test_links_become_their_words(markdown, text, links):
    assert plain_markdown(markdown) == (text, links)


@pytest.mark.parametrize(
    "text", ["x[0][1] and [sic]", "Call `f[0](x)`.", "```\nf[0](x)\n\n\n![a](b)\n```", "- [ ] task", "[^1]: A note."]
)
def test_code_and_mere_brackets_are_left_alone(text):
    assert plain_markdown(text) == (text, ())


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.text("abcé日", min_size=1), st.sampled_from(["{}", f"[{{}}]({A})", "{}![x](y)"]))))
def test_every_word_survives_in_order(words):
    text, _ = plain_markdown(" ".join(form.format(word) for word, form in words))
    assert text == " ".join(word for word, _ in words)


@pytest.mark.parametrize(
    "unit", ["[", "![", "[a](", "[a](b (", "[[a]", "`", "``a`", "<img ", "<http://", " ", "\\[", "[a]: "]
)
def test_hostile_text_takes_linear_time(unit):
    start = time.process_time()
    plain_markdown("x" + unit * 50_000)
    assert time.process_time() - start < 2  # quadratic work would take minutes
