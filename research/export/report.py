"""What a document holds, and in which order. The writers only decide how each kind of node looks."""

from collections.abc import Mapping, Sequence
from urllib.parse import unquote

from research import captions
from research.export.files import web_address
from research.export.tree import Kind, Node, parse, words
from research.results import CitedSource, Claim, Result
from research.web.characters import one_line, printable

Authors = Mapping[str, Sequence[str]]

TITLE_LENGTH = 160
_STATUS = {
    "stopped": "Stopped before the answer was finished.",
    "partial": "This answer is partial.",
    "no_evidence": "No evidence was found.",
}
_TONES: dict[str, Kind] = {"supported": "good", "computed": "good", "contradicted": "bad"}


def title_of(results: Sequence[Result], title: str | None) -> str:
    return _shortened(one_line(title or "") or one_line(results[0].question) or "Research")


def report(results: Sequence[Result], title: str, authors: Authors) -> list[Node]:
    several = len(results) > 1
    models = ", ".join(dict.fromkeys(result.model for result in results if result.model))
    byline = ["Research Assistant", several and captions.counted(len(results), "question"), models]
    nodes = [_line("title", title), _line("byline", " · ".join(part for part in byline if part))]
    for turn, result in enumerate(results, 1):
        question = one_line(result.question)
        if several or question != title:
            heading = _shortened(question)
            if several or heading != title:
                nodes.append(Node("heading", words(f"{turn}. {heading}" if several else heading), number=2))
            if heading != question:
                nodes.append(Node("quote", _paragraphs(result.question)))
        nodes += _turn(result, turn, several, authors, 3 if several or question != title else 2)
    return nodes


def citation(number: int, turn: int, several: bool) -> Node:
    """Every turn numbers its sources from 1, so in a conversation a mark names its turn too."""
    return Node("cite", text=f"[{turn}.{number}]" if several else f"[{number}]", target=f"source_{turn}_{number}")


def _turn(result: Result, turn: int, several: bool, authors: Authors, level: int) -> list[Node]:
    cites = {f"[{source.number}]": citation(source.number, turn, several) for source in result.sources}
    answer = Node("answer", parse(result.answer, cites), number=turn)
    headings = [node for node in answer.walk() if node.kind == "heading"]
    top = min((heading.number for heading in headings), default=1)
    for heading in headings:
        heading.number = min(heading.number - top + level, 6)
    nodes = [answer] if answer.children else []
    nodes += _notices(result)
    if summary := " · ".join(filter(None, [captions.check_summary(result.claims), captions.provenance(result)])):
        nodes.append(_line("aside", summary))
    # Listing every sentence of a report again would double its length, so only the doubtful ones are.
    is_report = result.mode == "deep"
    if claims := [claim for claim in result.claims if not (is_report and _TONES.get(claim.verdict) == "good")]:
        nodes.append(Node("label", words("Statements to check" if is_report else "Statements checked"), number=level))
        nodes += [_claim(claim, cites) for claim in claims]
    if result.sources:
        nodes.append(Node("label", words("References"), number=level))
        for source in result.sources:
            nodes.append(_reference(source, cites[f"[{source.number}]"], authors.get(source.source_id or "", ())))
    return [*_contents([*answer.children, *nodes], turn, level), *nodes] if is_report and headings else nodes


def _contents(nodes: Sequence[Node], turn: int, level: int) -> list[Node]:
    headings = [node for node in nodes if node.kind in ("heading", "label") and node.number == level]
    for place, heading in enumerate(headings, 1):
        heading.target = f"section_{turn}_{place}"
    lines = [Node("paragraph", words(heading.plain(marks=False)), target=heading.target) for heading in headings]
    return [Node("contents", lines)]


def _notices(result: Result) -> list[Node]:
    nodes = [
        _line("warning", f"The source says otherwise about “{_wording(claim)}” It reads: “{claim.quote}”")
        for claim in result.claims
        if claim.verdict == "contradicted"
    ]
    if result.status == "failed":
        nodes.append(_line("warning", f"Failed: {result.error or 'no cause was recorded.'}"))
    elif result.status in _STATUS:
        nodes.append(_line("notice", _STATUS[result.status]))
    return nodes + [_line("notice", notice) for notice in result.notices]


def _claim(claim: Claim, cites: Mapping[str, Node]) -> Node:
    mark, label = captions.VERDICTS[claim.verdict]
    tone = _TONES.get(claim.verdict, "strong")
    marks = [cites[f"[{number}]"] for number in claim.sources if f"[{number}]" in cites]
    statement = Node("paragraph", [*words(_wording(claim) + " " * bool(marks)), *marks])
    finding = Node("aside", [Node(tone, words(label))])
    entry = Node("entry", [statement, finding], text=mark, style=tone)
    doubtful = claim.verdict in ("unconfirmed", "uncited")
    if claim.quote.strip():
        quoted = cites.get(f"[{claim.quote_source}]")
        finding.children += words(". It may still be right. The closest words" if doubtful else "")
        finding.children += [*words(" in " if doubtful else " "), quoted] if quoted else []
        finding.children += words(":")
        entry.children.append(Node("quote", [_line("aside", f"“{one_line(claim.quote)}”")]))
    elif claim.closest:
        title = one_line(claim.closest.title)
        finding.children += words(f". It may still be right. The closest passage, from “{title}”:")
        entry.children.append(Node("quote", _paragraphs(claim.closest.text, "aside")))
    return entry


def _reference(source: CitedSource, cite: Node, authors: Sequence[str]) -> Node:
    lines = [Node("paragraph", [_line("strong", one_line(source.title) or "Untitled")])]
    if about := " · ".join(filter(None, [", ".join(authors), *captions.details(source)])):
        lines.append(_line("aside", about))
    if address := web_address(source.url):
        lines.append(Node("aside", [Node("link", words(_readable(address)), target=address)]))
    if passage := _paragraphs(source.passage, "aside"):
        lines.append(Node("quote", passage))
    return Node("entry", lines, text=cite.text, target=cite.target, style="good")


def _readable(address: str) -> str:
    """With its letters as letters, where that hides nothing."""
    decoded = unquote(address)
    return decoded if decoded.isprintable() and not {" ", "\ufffd"} & set(decoded) else address


def _wording(claim: Claim) -> str:
    """A claim is a piece of the answer, so it may hold Markdown, or be a table's row."""
    text = one_line(claim.text)
    if text.startswith("|"):
        text = " · ".join(cell.strip() for cell in text.strip("|").split("|"))
    # The first letter keeps a sentence such as "1969. It flew." from being read as a list.
    return parse(f"x {text}")[0].plain()[2:]


def _shortened(text: str) -> str:
    return text if len(text) <= TITLE_LENGTH else text[:TITLE_LENGTH].rsplit(" ", 1)[0] + "…"


def _line(kind: Kind, text: str) -> Node:
    return Node(kind, words(one_line(text)))


def _paragraphs(text: str, kind: Kind = "paragraph") -> list[Node]:
    return [Node(kind, words(part.strip())) for part in printable(text).split("\n\n") if part.strip()]
