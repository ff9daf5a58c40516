"""Finds the statements in an answer that a source could support."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from research.citations.markdown import CODE, Block, blocks, masked
from research.citations.marks import MARK, cited, without_marks
from research.citations.sentences import sentences

_SOURCES = r"(?:sources?|passages?|results?|documents?|pages?|evidence|context|texts?|search(?:es)?|knowledge base)"
_NOT_A_CLAIM = re.compile(
    r"(?:(?:unfortunately|however|sorry|but|so|also|ok(?:ay)?|sure|note)[,:]? )?(?:"
    r"(?:hello|hi|hey|good (?:morning|afternoon|evening)|(?:good)?bye|welcome)(?: \w+)?(?:[,!.]|$)"
    r"|(?:yes|no|sure|ok(?:ay)?|done|saved|noted|certainly|of course|got it|understood|no problem|sorry)\W*$"
    r"|thank(?:s\b(?! to)| you)|(?:great|good) question|you(?:'re| are) welcome|(?:happy|glad|nice) to "
    r"|hope (?:th|it|you)"
    r"|have a (?:nice|good|great)|let(?:'s| me| us) |feel free|try (?:asking|again|rephrasing)"
    r"|(?:i|i'm|i've|i'll|i'd) |my (?:apolog|search|answer|knowledge|training|name is|pleasure|job|role)"
    r"|we (?:found no|(?:could|can|did|do)(?: ?not|n?'t) (?:find|confirm|verify|know|tell|say|answer))"
    r"|(?:here|below) (?:is|are) (?:a|an|the|some|what)\b[^:]*$|here's [^:]*$"
    r"|for more (?:details|information)|see .{0,80}for (?:more|details)|\(?link removed"
    r"|it(?:'s| is| remains) (?:unclear|not clear|uncertain|hard to say)"
    r"|(?:this|that|these|the|your) (?:\w+ )?(?:information|figures?|details?|answer|data|numbers?)? ?"
    r"(?:may|might|could) (?:be (?:out|in(?:complete|accurate)|wrong)|have changed|not be (?:current|accurate|up))"
    r"|(?:your|the|that|this) (?:note|file|e-?mail|message|research|summary) (?:has been|was|is now) "
    r"(?:saved|stored|sent|written|deleted|updated)|(?:saved|stored) (?:it|that|to|in|as) "
    r"|(?:there (?:is|was|are|were) )?(?:no|not enough|insufficient) (?:\w+ )?(?:information|sources?|results)\b"
    r"|no (?:\w+ )?evidence(?: was found)?\W*$|nothing (?:relevant |was |in the )"
    rf"|(?:none|neither) of the (?:\w+ )?{_SOURCES}"
    rf"|(?:the|these|those|my|your) (?:\w+ ){{0,2}}{_SOURCES} (?:\w+ ){{0,2}}"
    r"(?:(?:do|does|did)(?: not|n't) (?:\w+ly )?(?:say|mention|contain|give|provide|state|specify|answer|include|cover"
    r"|return|find|hold|have)|(?:found|returned|gave|holds?|contains?|says?) no|(?:dis)?agree\W*$)"
    r")",
    re.IGNORECASE,
)
# Guesses and advice, which become claims once they cite a source: "If you have asthma, avoid aspirin [1]."
_CLAIM_IF_CITED = re.compile(
    r"(?:(?:unfortunately|however|but|so|also|note)[,:]? )?(?:"
    r"(?:perhaps|maybe|possibly|please) |it(?:'s| is| remains) possible that|we (?:could|can|did|do)(?: ?not|n?'t)"
    r"|if you(?:'d| would| want| need| like| have)"
    r"|you (?:may|might|could|should|can) (?:want|wish|try|ask|check|consult|verify))",
    re.IGNORECASE,
)
# Words that frame a fact and are no part of it.
_FRAME = re.compile(
    r"(?>(?:(?:yes|no|hello|hi|sure|however|also|additionally|moreover|furthermore|in addition|overall|finally|notably"
    r"|in (?:short|summary|conclusion)|for example|therefore|so|thus), |(?:final )?answer: "
    rf"|(?:according to|based on)(?: (?:the|my|your|these) (?:\w+ ){{0,2}}{_SOURCES}(?: \w+)?)?, "
    r"|(?:(?:sorry|unfortunately), )?i(?:'m|'ve)? [^,]{1,150}, (?:but|though) "
    r"|i (?:found|learned|read|know|can (?:confirm|say|tell you)) that |i (?:think|believe) (?:that )?|the answer is:? "
    r"|i (?:got|get|scored|calculated?|computed?) (?:that )?(?=\D{0,20}\d)"
    rf"|the {_SOURCES} (?:says?|states?|shows?|reports?|indicates?) that )+)",
    re.IGNORECASE,
)
_LINK = re.compile(r"\[([^\[\]]{1,300})\]\([^\s]{1,2000}?\)")
_CELL_WALL = re.compile(r"(?<!\\)\|")
_YES_OR_NO = re.compile(r"(?:yes|no)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    wording: str  # plain text to judge: no marks, formatting or framing
    cites: tuple[int, ...]
    nearby: tuple[int, ...] = ()  # marks that close its paragraph or open its list, and so may be meant for it
    lead_in: str = ""  # the sentence that introduces its list
    row: bool = False


def statements(text: str) -> list[Statement]:
    if is_yes_or_no(plain(text)) or re.fullmatch(r"\d+\.", plain(text)):  # alone, it is all that the answer asserts
        return [Statement(len(text) - len(text.lstrip()), len(text.rstrip()), plain(text), tuple(cited(text)))]
    prose = masked(text)
    found: list[Statement] = []
    header: list[str] = []
    lead_in = ""
    opening: tuple[int, ...] = ()
    for block in blocks(text):
        if block.kind == "header":
            header = _cells(text, prose, block)
        elif block.kind == "row":
            found += _row(text, prose, block, header)
        elif block.kind == "item":
            items = _sentences(text, prose, block)
            found += [replace(item, lead_in=lead_in, nearby=item.nearby or opening) for item in items]
        else:
            lead_in, opening = "", ()
            found += _sentences(text, prose, block) if block.kind == "paragraph" else []
        if block.kind in ("paragraph", "item") and plain(text[block.start : block.end]).endswith(":"):
            last = slice(*sentences(prose, block.start, block.end)[-1])
            lead_in, opening = plain(text[last])[-300:], _numbers(prose[last])
    return found


def is_yes_or_no(wording: str) -> bool:
    return bool(_YES_OR_NO.fullmatch(wording))


def plain(text: str) -> str:
    text = without_marks(_LINK.sub(r"\1", text.strip()))
    return " ".join(re.sub(r"\*{2,3}|[`\\]|(?<![\w ])[*_]|(?<!\w)[*_](?=\w)|(?<=\w)[*_](?!\w)", "", text).split())


def _sentences(text: str, prose: str, block: Block) -> Iterator[Statement]:
    spans = sentences(prose, block.start, block.end)
    numbers = [_numbers(prose[start:end]) for start, end in spans]
    closing = numbers[-1] if spans and not any(numbers[:-1]) else ()
    for (start, end), own in zip(spans, numbers, strict=True):
        wording = plain(text[start:end]).replace("’", "'")
        if frame := _FRAME.match(wording):
            wording = wording[frame.end() :]
        title = block.kind == "paragraph" and not own and re.fullmatch(r"\*\*[^*]{1,60}[^*.]\*\*", text[start:end])
        if not title and _is_claim(wording, bool(own)) and re.search(rf"[^\W_]|{CODE}", prose[start:end]):
            yield Statement(start, end, wording, own, nearby=() if own else closing)


def _is_claim(wording: str, marked: bool) -> bool:
    if not re.search(r"[^\W_]", wording) or wording.rstrip("\"'”)").endswith(("?", "？")):
        return False
    if wording.endswith((":", "：")):
        return marked and bool(re.search(r"\d", wording))
    if not marked and _CLAIM_IF_CITED.match(wording):
        return False
    # A cited figure is checked however it is introduced.
    return not _NOT_A_CLAIM.match(wording[:300]) or (marked and bool(re.search(r"\d", wording)))


def _row(text: str, prose: str, block: Block, header: list[str]) -> Iterator[Statement]:
    subject, *cells = _cells(text, prose, block)
    facts = [f"{name} {cell}" for name, cell in zip(header[1:], cells, strict=False) if re.search(r"\w", cell)]
    line = prose[block.start : block.end]
    if facts:
        start, end = block.end - len(line.lstrip("| \t")), block.start + len(line.rstrip("| \t"))
        yield Statement(start, end, f"{subject}: {', '.join(facts)}.", _numbers(line), row=True)


def _cells(text: str, prose: str, block: Block) -> list[str]:
    walls = [wall.start() for wall in _CELL_WALL.finditer(prose, block.start + 1, block.end)]
    starts = [block.start + text.startswith("|", block.start), *(wall + 1 for wall in walls)]
    return [plain(text[start:end]) for start, end in zip(starts, [*walls, block.end], strict=True)]


def _numbers(prose: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(int(mark[1:-1]) for mark in re.findall(MARK, prose)))
