"""Text from pages, files and models stays text."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from research.export.formats import Format, export
from tests.export.reading import DOCUMENTS, page, rendered, squeezed, text_of
from tests.export.samples import everywhere, result, source

PIECES = [
    *"\\`*_[]()<>|~$#!&:-+=\"'{}%@/ \n\ta1é",
    *["<script>", "<img src=x onerror=y>", "![i](https://x.example/i.png)", "[j](javascript:y)", "[k](ftp:z)"],
    *[
        "[1]",
        "[l](https://x.example/)",
        "&lt;",
        "&#10;",
        "```",
        "**",
        "1. ",
        "- ",
        "> ",
        "\n\n",
        "a|b\n-|-\n",
        "#panic()",
    ],
]
markup = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
anything = st.one_of(markup, st.text(max_size=20))
SAFE_TAGS = set("div p br hr h1 h2 h3 h4 h5 h6 ul ol li blockquote pre code strong em s a".split())  # noqa: SIM905
SAFE_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "body", "main", "span", "b", "mark"}


def quick(examples: int) -> settings:
    return settings(derandomize=True, deadline=None, database=None, max_examples=examples)


@pytest.mark.parametrize("format", DOCUMENTS)
def test_markup_in_a_source_is_shown_as_it_is(format: Format) -> None:
    text = '<script>x</script> ![](https://x.example/i) *a* $5 #read("x") ] \\ &amp; @ref // :red[x] `c` "q"'
    shown = text_of([result("So [1].", notices=[text], sources=[source(title=text, passage=text)])], format)
    assert shown.count(squeezed(text)) == 3


@pytest.mark.parametrize("format", DOCUMENTS)
def test_control_characters_are_removed(format: Format) -> None:
    shown = text_of([everywhere("q\x00\x1b\uffff\u202e\ud800z")], format)
    assert "qz" in shown
    assert not re.search("[\x00\x1b\uffff\u202e]", shown)


@quick(120)
@given(anything)
@example("[1]: https://x.example/\n\n[1]\\(javascript:y)")
@example("\\![l](https://x.example/)")
@example("[`<img src=x>`](ftp:z)`` ` ``")
@example("a|b\n-|-\n`\\|<img src=x>`|c&#10;d")
def test_no_element_or_address_comes_from_outside(text: str) -> None:
    turn = everywhere(text)
    for tree in (rendered(export([turn], "md").data), page(export([turn], "html").data).body):
        assert {element.tag for element in tree.iter()} <= SAFE_TAGS
        assert not tree.xpath("//@*[starts-with(name(), 'on')]")
        assert all(re.match("https?://|#source_", address) for address in tree.xpath("//@href"))


@quick(150)
@given(markup)
def test_markdown_shows_a_passage_letter_for_letter(text: str) -> None:
    tree = rendered(export([result(sources=[source(passage=f"{text}\n{text}\nend")])], "md").data)
    (passage,) = tree.xpath("//blockquote")
    assert squeezed(passage.text_content()) == squeezed(f"{text}{text}end")
    assert {element.tag for element in passage.iterdescendants()} <= {"p", "br"}


@quick(15)
@given(anything)
@example("")
@example("#\n\n-\n\n>\n\n```\n```\n\n[](https://x.example/)\n\n||\n|-|\n\n- > a|b\n  > -|-")
def test_any_text_makes_a_pdf_and_a_word_file_that_open(text: str) -> None:
    for format in ("pdf", "docx"):
        assert "References" in text_of([everywhere(text)], format)


@pytest.mark.parametrize("url", ["javascript://x/%0ay", "file:///etc/hosts", "http://[", "notes"])
@pytest.mark.parametrize("format", [*DOCUMENTS, "bib"])
def test_only_web_addresses_are_kept(url: str, format: Format) -> None:
    turn, without = (result("So [1].", sources=[source(url=address)]) for address in (url, None))
    if format == "bib":
        assert b"url" not in export([turn], format).data
    else:
        assert text_of([turn], format) == text_of([without], format)


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ('../../a "b"\r\n: c?', "a-b-c.md"),
        ("NUL", "research-nul.md"),
        ("???", "research.md"),
        ("Café नई 東京", "café-नई-東京.md"),
        ("東" * 200, "東" * 26 + ".md"),
    ],
)
def test_file_names_are_safe(title: str, name: str) -> None:
    assert export([result()], "md", title=title).filename == name
