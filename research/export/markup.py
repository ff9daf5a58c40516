"""An answer as HTML, with citations that open their passages. All outside text is escaped; nothing is loaded."""

import re
from collections.abc import Callable, Sequence
from html import escape

from markdown_it import MarkdownIt

from research import captions
from research.citations.markdown import masked
from research.citations.marks import MARK
from research.results import CitedSource, Claim, Passage, Result
from research.web.addresses import site_of

# Where a source can be opened, if anywhere.
Locate = Callable[[Passage], str | None]

# Stand-ins that carry a citation through Markdown. They count as punctuation, so emphasis around them still closes.
OPEN, CLOSE = "\u2e22", "\u2e23"
STAND_IN = re.compile(rf"{OPEN}(\d+){CLOSE}")
LINK_ATTRIBUTES = 'target="_blank" rel="noopener noreferrer"'

_RULES_OFF = ["image", "reference", "lheading"]
_with_links = MarkdownIt("js-default", {"breaks": True}).disable(_RULES_OFF)
_with_links.validateLink = lambda url: url.lower().startswith(("http://", "https://"))  # type: ignore[method-assign]
_without_links = MarkdownIt("js-default", {"breaks": True}).disable([*_RULES_OFF, "link", "autolink"])


def text_html(markdown: str) -> str:
    """Unchecked text, such as a draft or a page. It gets no links."""
    return _without_links.render(markdown)


def link(text: str, address: str | None) -> str:
    if not address or not address.startswith(("http://", "https://", "/")):
        return escape(text)
    return f'<a href="{escape(address)}" {LINK_ATTRIBUTES}>{escape(text)}</a>'


def heading_html(passage: Passage, locate: Locate) -> str:
    about = " · ".join(filter(None, [site_of(passage.url), *captions.details(passage)]))
    title = link(passage.title, locate(passage))
    return f'<span class="ra-title">{title}</span> <span class="ra-about">{escape(about)}</span>'


def passage_html(passage: Passage, locate: Locate, quote: str = "") -> str:
    before, found, after = passage.text.partition(quote) if quote else (passage.text, "", "")
    text = escape(before) + (f"<mark>{escape(found)}</mark>" if found else "") + escape(after)
    return f'{heading_html(passage, locate)}<span class="ra-passage">{text}</span>'


def answer_html(result: Result, locate: Locate) -> str:
    text = result.answer.replace(OPEN, "(").replace(CLOSE, ")")
    sources = {source.number: source for source in result.sources}
    inserts = [(claim.end, claim.end, _verdict(claim, sources, locate)) for claim in result.claims]
    for mark in re.finditer(MARK, masked(text)):
        if source := sources.get(int(mark[0][1:-1])):
            claims = [claim for claim in result.claims if claim.start <= mark.start() < claim.end]
            inserts.append((mark.start(), mark.end(), _citation(source, claims, locate)))
    inserts.sort(key=lambda insert: insert[:2])
    pieces, position = [], 0
    for index, (start, end, _) in enumerate(inserts):
        before = re.sub(r"(?<=\w) \Z", "\xa0", text[position:start])  # a mark never starts a line
        pieces += [before, f"{OPEN}{index}{CLOSE}"]
        position = end
    html = _with_links.render("".join([*pieces, text[position:]]))
    html = re.sub(r"<a [^>]*", lambda tag: f"{STAND_IN.sub('', tag[0])} {LINK_ATTRIBUTES}", html)
    cards = {str(index): card for index, (*_, card) in enumerate(inserts)}
    return STAND_IN.sub(lambda stand_in: cards.pop(stand_in[1], ""), html)


def _opener(kind: str, face: str, label: str, card: str) -> str:
    return (
        f'<span class="{kind}" tabindex="0" role="button" aria-label="{escape(label)}">'
        f'<span class="ra-face">{face}</span><span class="ra-card" role="tooltip">{card}</span></span>'
    )


def _citation(source: CitedSource, claims: Sequence[Claim], locate: Locate) -> str:
    quote = next((claim.quote for claim in claims if claim.quote and claim.quote in source.passage), "")
    card = passage_html(source.as_passage(), locate, quote)
    return _opener("ra-cite", f"[{source.number}]", f"Source {source.number}: {source.title}", card)


def _verdict(claim: Claim, sources: dict[int, CitedSource], locate: Locate) -> str:
    mark, label = captions.VERDICTS[claim.verdict]
    card = f'<span class="ra-verdict">{label}</span>'
    source = sources.get(claim.quote_source or next(iter(claim.sources), 0))
    if passage := source.as_passage() if source else claim.closest:
        if claim.verdict in ("unconfirmed", "uncited"):
            card += '<span class="ra-hint">It may still be right. This is the closest passage:</span>'
        card += passage_html(passage, locate, claim.quote)
    return _opener(f"ra-check ra-{claim.verdict}", mark, label, card)
