"""Words and names, as keyword search sees them."""

import re

STOP_WORDS = frozenset(
    """a about after all also am an and any are as at be been before being between both but by can could did do does
    for from had has have he her hers him his how i if in into is it its many me much my no not of on or our please s
    she should so some such t tell than that the their them then there these they this those to us was we were what
    when where which who whom whose why will with would you your""".split()  # noqa: SIM905
)
MAX_NAME_WORDS = 7
MAX_MENTION_WORDS = 300
WORD = re.compile(r"[^\W_]+")
UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
TITLE_EXTRAS = re.compile(r" [(|·—–-].*|\.\w{2,4}$")  # "(film)", " - Wikipedia", ".pdf"
NAME = re.compile(r"[A-Z][\w'’&-]*(?: (?:(?:of|the|de|von|van|and) ){0,2}[A-Z0-9][\w'’&-]*){0,6}")


def searchable(text: str) -> str:
    """Scripts that put no space between words are indexed and searched as overlapping pairs of characters."""
    return UNSPACED.sub(lambda run: " ".join(["", *re.findall(r"(?=(..|^.$))", run.group()), ""]), text)


def content_words(text: str) -> list[str]:
    """Each word once. "US" and "WHO" are not the stop words that they look like."""
    words = WORD.findall(searchable(text))
    kept = (word for word in words if word.lower() not in STOP_WORDS or (len(word) > 1 and word.isupper()))
    return list(dict.fromkeys(word.lower() for word in kept))


def name_of(title: str) -> str:
    """A title as another text would mention it."""
    return " ".join(WORD.findall(TITLE_EXTRAS.sub("", title))).lower()


def mentions(text: str) -> set[str]:
    """Every run of words that could be a title, in the form that `name_of` gives."""
    words = WORD.findall(text)[:MAX_MENTION_WORDS]
    return {
        " ".join(words[start:end]).lower()
        for start, first in enumerate(words)
        if not first.islower()
        for end in range(start + 1, min(start + MAX_NAME_WORDS, len(words)) + 1)
    } - STOP_WORDS


def names(text: str) -> list[str]:
    """The capitalised names in a text, each once."""
    found = []
    for match in NAME.finditer(text):
        words = match.group().split()
        while words and not content_words(words[0]):
            del words[0]
        found.append(re.sub(r"['’]s$", "", " ".join(words)))
    return list(dict.fromkeys(filter(None, found)))
