"""Removes what a model may have made up: its own references, images, and links that no tool returned."""

import re
from collections.abc import Collection

from research.citations.markdown import CODE, masked, rewrite
from research.citations.marks import MARK, normalise_marks

_LABEL = r"(?>(?:[^\[\]\n]|\[[^\[\]\n]{0,40}\]){0,300})"
_TARGET = r"\( ?<?(?P<url>(?>(?:[^\s()<>]|\([^\s()]{0,200}\)){0,2000}))>?(?: \"[^\"\n]{0,200}\")? ?\)"
_LINK = re.compile(rf"(?P<open>\()?(?P<image>!)?\[(?P<label>{_LABEL})\]{_TARGET}(?(open)\))")
_TAG = re.compile(r"</?(?:a|img|sup)(?:\s[^<>]{0,2000})?>", re.IGNORECASE)
_ADDRESS = re.compile(
    rf"(?P<open>[(<])?(?P<url>(?:(?:https?|ftp)://|(?<![a-z0-9])www\.)"
    rf"(?>(?:[^\s<>()\[\]`|\"{CODE}]|\([^\s()]{{0,200}}\))+))(?(open)(?P<close>[)>])?)",
    re.IGNORECASE,
)
_AUTOLINK = re.compile(r"<(?=(?P<url>[^\s<>:@]++[:@][^\s<>]*+)>)")
_AUTHOR = r"[A-Z][\w'’-]{1,30}(?: et al\.?,?|(?: (?:and|&) [A-Z][\w'’-]{1,30})?,) (?:19|20)\d\d[a-z]?"
_AUTHORS = rf"{_AUTHOR}(?:; {_AUTHOR}){{0,5}}"
_AUTHOR_YEAR = re.compile(rf"\({_AUTHORS}\)|\[{_AUTHORS}\]")
_DEFINITION = re.compile(r"^ {0,3}\[[^\[\]\n]{1,200}\]: *+\S++(?: \"[^\"\n]*+\")? *+$", re.MULTILINE)
_HEADING = re.compile(
    r"[#*_ ]*+(?:references?|sources?(?: used| cited)?|citations?|bibliography|works cited|footnotes)"
    r"[*_ ]*+(?:$|:[*_ ]*+(?P<rest>.*))",
    re.IGNORECASE,
)
_ENTRY = re.compile(r"\s*+(?:[-*+] |\d{1,3}[.)] |\[)")
_NUMBERED = re.compile(r"\s*+(?:[-*+] )?\[\^?\d{1,3}\](?::| (?![a-z]++ ))")
_REFERENCE = re.compile(r"https?://|www\.|\[\^?\d{1,3}\]|\b(?:19|20)\d\d\b|Wikipedia")


def clean(raw: str, numbers: Collection[int], known_urls: Collection[str], quoted: str = "") -> str:
    """An unknown address that `quoted` holds stays readable, as code."""
    known = {_page(url) for url in known_urls}

    def link(match: re.Match[str]) -> str:
        label = match["label"]
        if match["image"]:
            return ""
        if re.fullmatch(rf"\^?\d{{1,3}}|{MARK}", label):
            return f"[{label.strip('[]')}]"
        if _page(match["url"]) in known:
            return match[0]
        return "" if match["open"] or re.fullmatch(rf"\(?{_AUTHORS}\)?|(?i:source|link)", label) else label

    def address(match: re.Match[str]) -> str:
        url = match["url"].rstrip(".,;:!?*_'")
        if _page(url) in known or _page(match["url"]) in known:
            return match[0]
        if url in quoted:
            return match[0].replace(url, f"`{url}`")
        return "" if match["close"] else match[0].replace(url, "(link removed)")

    def author(match: re.Match[str]) -> str:
        # "(Paris, 1924)" may be a fact. It stays if the evidence holds its words, and it doesn't close a sentence.
        name, year = re.split(r"[ ,]", match[0][1:])[0], match[0][-5:-1]
        closes = match.string[match.end() : match.end() + 1] in ".\n"
        return match[0] if name in quoted and year in quoted and not closes else ""

    def opening(match: re.Match[str]) -> str:
        return match[0] if _page(match["url"] or "") in known else "]\\" + match[0][1:]

    text = _without_references(raw.replace("\r\n", "\n").replace("\r", "\n").replace(CODE, ""))
    for _ in range(4):  # one removal can join its neighbours into something new
        before = text
        text = rewrite(_TAG, lambda _: "", rewrite(_DEFINITION, lambda _: "", text))
        text = rewrite(_ADDRESS, address, rewrite(_LINK, link, text))
        text = normalise_marks(rewrite(_AUTHOR_YEAR, author, text), numbers).strip("\n").rstrip()
        if text == before:
            break
    text = re.sub(r"^(\d{1,9})\.(?= ?[\[\]\d]*+\Z)", r"\1", text)  # Markdown would read "1066." as an empty list
    # Whatever odd syntax is left must not open a link, an image or a definition.
    text = rewrite(re.compile(rf"\](?:{_TARGET}|\()"), opening, text)
    text = rewrite(_AUTOLINK, lambda match: match[0] if _page(match["url"]) in known else "< ", text)
    text = rewrite(re.compile(r"!(?=\[(?!\d{1,3}\](?!\()))"), lambda _: "! ", text)
    return rewrite(re.compile(r"(?m)^[ >*+\d.)-]{0,20}\[[^\[\]]{1,999}\]:"), lambda m: m[0][:-1] + "\\:", text)


def _page(url: str) -> str:
    return url.partition("#")[0].rstrip("/")


def _without_references(text: str) -> str:
    kept: list[str] = []
    prose = masked(text)
    lines = [(line[0], prose[line.start() : line.end()]) for line in re.finditer(r"(?m)^.*$", text)]
    listing = False
    for index, (line, seen) in enumerate(lines):
        heading = _HEADING.fullmatch(seen) if line.strip() else None
        first = heading and (heading["rest"] or next((one for _, one in lines[index + 1 : index + 3] if one), "["))
        if first and kept and _is_entry(first):
            listing = True
        elif listing and (not line.strip() or _is_entry(seen)):
            kept += [line] if not line.strip() and kept and kept[-1] else []
        elif not (_NUMBERED.match(seen) and ("://" in seen or seen.lstrip().startswith("[^")) and kept):
            listing = False
            kept.append(line)
    # Without a heading, a list shows itself by closing the answer with numbers that were cited above it.
    body = len(kept)
    while body and (not kept[body - 1].strip() or _NUMBERED.match(kept[body - 1])):
        body -= 1
    above = "\n".join(kept[:body])
    if re.search(MARK, masked(above)) and masked("\n".join(kept))[len(above) :].count(CODE) == 0:
        kept = kept[:body]
    while kept and kept[-1].strip() in ("", "---", "***"):
        kept.pop()
    return "\n".join(kept)


def _is_entry(line: str) -> bool:
    """A sentence that ends with its mark is part of the answer."""
    return bool(_ENTRY.match(line) or _REFERENCE.search(line)) and not re.search(
        rf"[a-z\d] ?{MARK}\.$|[a-z]\. ?{MARK}$", line
    )
