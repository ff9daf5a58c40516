"""Turns bytes into text, and leaves only the characters that are safe to store and show."""

import re
import unicodedata

_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
# A terminal obeys controls, XML refuses them, and the marks of direction make text read as something that it isn't.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_UNSEEN = re.compile(r"\x1b\[[0-9;]{0,30}m|[\xad\u200b\u2060]")  # a terminal's colours, and marks that split words
_BINARY = re.compile("[\x00-\x07\x0e-\x1a\x1c-\x1f]")
_STRETCH = re.compile(r".{1,500}+\S{0,50}+", re.S)  # normalising is quadratic in a run of accents
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# Never fetched. The guess goes by the site's country, and with none it takes a lone "Tromsø" for the Baltic "Tromsų".
_WESTERN_SITE = "https://example.us"
_ASCII = bytes(range(128))
TELLING_LETTERS = 4  # with this many different accented letters, the guess does better with no country


def decode(data: bytes, charset: str | None = None, url: str | None = None) -> str:
    """Decode as a browser does, which also suits text files from Windows."""
    from w3lib.encoding import html_to_unicode  # the command line imports this module, and seldom decodes

    site = url or (_WESTERN_SITE if len(set(data.translate(None, _ASCII))) < TELLING_LETTERS else None)
    return html_to_unicode(charset and f"text/plain; charset={charset}", data, url=site)[1]


def is_binary(text: str) -> bool:
    """Compressed or random bytes are a tenth controls; text has a stray one at most."""
    sample = text[:65536]
    return len(_BINARY.findall(sample)) > max(2, len(sample) // 50)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", _LINE_END.sub("\n", text))


def clean(text: str) -> str:
    """Printable, and with each word spelt one way, so that a search finds it."""
    text = printable(_UNSEEN.sub("", text)).replace("\xa0", " ").replace("\u202f", " ")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return _STRETCH.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)


def one_line(text: str) -> str:
    return " ".join(clean(text).split())
