import json
import subprocess
import sys
from datetime import date

import pytest

from research.web.byline import Byline, read_byline

URL = "https://example.org/news/dredging"


def article(metadata: object, body: str = "") -> str:
    script = f'<script type="application/ld+json">{json.dumps(metadata)}</script>'
    return f"<html><head>{script}</head><body><article><h1>Dredging</h1>{body}<p>It starts.</p></article></body></html>"


def test_authors_are_people_named_once():
    metadata = {"author": [{"name": "Ada Quill"}, {"name": "Bo Marsh"}], "datePublished": "2021-03-04"}
    body = '<meta name="author" content="https://www.example.org/ada-quill"><p class="byline">By Ada Quill Esq</p>'
    assert read_byline(article(metadata, body), URL) == Byline(("Ada Quill", "Bo Marsh"), date(2021, 3, 4))


@pytest.mark.parametrize(
    ("body", "url", "published"),
    [
        ("", "https://example.org/2021/03/04/dredging", date(2021, 3, 4)),
        ('<time datetime="2021-03-04">Thursday</time>', URL, date(2021, 3, 4)),
        ('<time datetime="2021-03">March</time>', URL, None),
        ("<p>© 2021</p>", URL, None),
    ],
)
def test_a_date_is_never_guessed(body, url, published):
    assert read_byline(article({}, body), url).published_at == published


@pytest.mark.parametrize(
    "html",
    [
        b"",
        bytes(range(256)),
        article({"@graph": 3}),
        article({"author": {"name": [{"x": 1}]}}),
        article([None, 7]),
        article({"datePublished": "9" * 400}),
    ],
)
def test_odd_pages_give_an_empty_byline(html):
    assert read_byline(html, "") == Byline()


def test_no_request_is_made_even_on_first_use():
    html = article({"author": "Ada Quill"}, '<img src="http://127.0.0.1/a.jpg">')
    script = f"""
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
from research.web.byline import read_byline
print(*read_byline({html!r}, "http://127.0.0.1/news").authors)
"""
    child = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert child.stdout.strip() == "Ada Quill"


def test_reading_a_byline_leaves_the_numerical_libraries_unloaded_and_nltk_importable():
    program = (
        "import sys; from research.web.byline import read_byline; "
        "print(*read_byline('<meta name=author content=\"Ada Quill\"><p>Text', 'https://a.test/').authors); "
        "print(sorted({'scipy', 'pandas', 'nltk', 'nltk.tokenize'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout.splitlines(), done.stderr) == (["Ada Quill", "[]"], "")
