import random
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.knowledge.readers import SUFFIXES, read_document
from research.knowledge.readers.formats import TEXT

NOTE = "The café’s “early” menu costs €5 – every day.\n\nIt opens at six."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", ["menu.txt", "MENU.MD"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end, name):
    document = read_document(NOTE.replace("\n", line_end).encode(encoding), name)
    assert (document.title, document.text) == (name, NOTE)


def test_controls_are_dropped_and_accents_composed():
    assert read_document("\x1b[31mcafe\u0301\x1b[0m\0 of\ufb01ce\x1a".encode(), "a.txt").text == "café office"


def test_front_matter_gives_title_date_and_author():
    data = (
        b'---\r\ntitle: "Tides: a guide"\r\ndate: 2021-03-04\r\nauthor: Ada Quill\r\n---\r\n[Go](https://example.org/)'
    )
    document = read_document(data, "a.md")
    assert (document.title, document.published_at, document.authors) == (
        "Tides: a guide",
        date(2021, 3, 4),
        ("Ada Quill",),
    )
    assert (document.text, document.links) == ("Go", ("https://example.org/",))


def test_text_between_rules_is_not_front_matter():
    assert "An aside" in read_document(b"---\nAn aside\n---\nMore", "a.md").text


def test_an_opening_heading_is_the_title():
    assert read_document(b"# Tides\n\nThey rise.", "a.md").title == "Tides"


@pytest.mark.parametrize(
    ("data", "name", "media_type", "text"),
    [
        (b'{"range": 4.2}', "tides", "application/json", "range: 4.2"),
        (b"port,range\r\nNorth,4.2", "t.csv", "text/csv", "| port | range |\n| --- | --- |\n| North | 4.2 |"),
        (b"<b> is bold", "", "text/plain", "<b> is bold"),
        (b"[Tides](x) rise", "README.md", "text/plain", "Tides rise"),
        (b"<p>Tides rise.</p>", "viewer.pdf", "Text/HTML; charset=utf-8", "Tides rise."),
        (b"<!DOCTYPE html><p>Tides rise.</p>", "", None, "Tides rise."),
    ],
)
def test_responses_are_read_by_their_type(data, name, media_type, text):
    assert read_document(data, name, media_type=media_type, url="https://example.org/").text == text


@pytest.mark.parametrize(("charset", "encoding"), [("iso-8859-7", "iso-8859-7"), ("no-such-charset", "utf-8")])
def test_a_response_follows_its_charset(charset, encoding):
    assert read_document("αβ".encode(encoding), "a", media_type="text/plain", charset=charset).text == "αβ"


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "a.txt", "is empty"),
        (b" \r\n", "a.md", "has no text"),
        (b"<script>go()</script>", "a.html", "has no text"),
        (random.Random(1).randbytes(4000), "a.txt", "holds binary data"),
        (random.Random(1).randbytes(4000), "a.html", "holds binary data"),
        (b"MZ", "a.exe", r"is of a type that can't be read \(.exe\)"),
        (b"hello", "a.pdf", "is damaged"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_file_and_the_cause(data, name, cause):
    with pytest.raises(BadInputError, match=f"^{name} {cause}"):
        read_document(data, name)


def test_an_oversized_file_is_refused_with_the_limit():
    with pytest.raises(BadInputError, match="limit of 50 MB"):
        read_document(bytes(TEXT.max_bytes + 1), "a.txt")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from([b"", b"---\n", b"\xff\xfe", b"%PDF-1.4\n"]), st.binary(), st.sampled_from(SUFFIXES))
def test_any_bytes_give_clean_text_or_a_refusal(start, data, suffix):
    try:
        text = read_document(start + data, f"a{suffix}").text
    except BadInputError as error:
        assert str(error).startswith(f"a{suffix} ")
    else:
        assert text.strip() and text.encode()
        assert all(character in "\n\t" or character >= " " for character in text)
