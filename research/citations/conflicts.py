"""Finds where a claim keeps a source's wording and changes a figure, date, name or negation.

An entailment model often overlooks one changed word in a long sentence, so these rules overrule it.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from research.citations.reading import Line, Reading
from research.citations.terms import Term, shared_context, shortenings, terms_of
from research.citations.words import Word, words

_JOINERS = frozenset({"and", "or"})
_DENIALS = frozenset({"fail", "lack", "unabl", "absenc", "absent", "deni", "refus", "independ", "rather", "instead"})


Kind = Literal["figure", "date", "name", "negation", "roles", "opposite", "borrowed"]
_KINDS: dict[str, Kind] = {"name": "name", "date": "date", "word": "opposite"}


class Conflict(NamedTuple):
    kind: Kind
    line: Line
    positions: frozenset[int]  # of the changed words in the claim
    rest: float  # the share of the claim, the changed word aside, that the line holds
    instead: Term | None = None  # what the line has in its place


def conflicts(reading: Reading) -> list[Conflict]:
    claim = terms_of(reading.words)
    lines = [(line, terms_of(line.words)) for line in {id(x): x for x in reading.ranked[:4] + reading.chosen}.values()]
    short = [terms_of(shortened) for line, _ in lines for shortened in shortenings(line.words)]
    found = [conflict for index in range(len(claim)) for conflict in _changes(reading, claim, index, lines, short)]
    if lines and _reverses_voice(claim, lines[0][1]):
        found.append(Conflict("roles", lines[0][0], frozenset(), reading.share(reading.held_by([lines[0][0]]))))
    return sorted(found, key=lambda conflict: conflict.rest, reverse=True)


def absent(reading: Reading) -> list[Word]:
    """The claim's figures, dates and names that no passage holds. A name may be fuller than the passage's."""
    names = [term for line in reading.lines if line.holds for term in terms_of(line.words) if term.kind == "name"]
    names += [term for source in reading.sources for term in terms_of(words(source.title[:200])) if term.kind == "name"]
    stems = {word.stem for word in reading.words}
    found = []
    for term in terms_of(reading.words):
        missing = term.positions - reading.held
        if missing and term.kind in ("figure", "date", "name"):
            first = min(term.positions)
            glossed = term.words[0].text.isupper() and reading.words[first - 1].text == "("
            namesake = any(term.shares(name) and any(word.stem not in stems for word in name.words) for name in names)
            if not glossed and (missing == term.positions or namesake):
                found += [reading.words[position] for position in missing]
    return found


class _Place(NamedTuple):
    context: float
    line: Line
    terms: Sequence[Term]
    at: int


def _changes(
    reading: Reading,
    claim: Sequence[Term],
    index: int,
    lines: Sequence[tuple[Line, list[Term]]],
    short: Sequence[Sequence[Term]],
) -> Iterator[Conflict]:
    """Compare the place where the source has this term with the place that the claim's wording points to."""
    term = claim[index]
    if term.kind == "function" and not term.words[0].figure:
        return
    same, rivals = [], []
    for line, terms in lines:
        for at, other in enumerate(terms):
            if term.matches(other) or term.words[0].echoes(other.words[0]):
                same.append(_Place(shared_context(claim, index, terms, at), line, terms, at))
            elif term.rivals(other):
                rivals.append(_Place(shared_context(claim, index, terms, at), line, terms, at))
    own = max((place.context for place in same), default=0)

    def rest(line: Line) -> float:
        return reading.share(reading.held_by([line]) | term.positions)

    best = [place for place in same if place.context == own]
    if own >= 1 and all(_flipped(claim, index, place) for place in best):
        yield Conflict("negation", best[0].line, term.positions, rest(best[0].line), best[0].terms[best[0].at])
    rival = max(rivals, key=lambda place: place.context, default=None)
    fits_better = rival and rival.context >= max(own + 0.7, 1) and not _only_shortened(claim, index, rival, short)
    if rival and fits_better and not any(_listed(rival, place) for place in same):
        # A name that the line holds in another form, or beside one that the claim holds too, was only reworded.
        other = rival.terms[rival.at]
        reworded = term.positions <= rival.line.holds and (not same or term.shares(other))
        if term.kind != "name" or not (reworded or (rival.context < 2 and len(claim) > 8 and rest(rival.line) < 0.9)):
            yield Conflict(_KINDS.get(term.kind, "figure"), rival.line, term.positions, rest(rival.line), other)
    # A year or date that the closest sentence lacks, though it has one of its own, belongs to another event.
    closest = reading.ranked[0]
    if term.words[0].is_time and not term.positions <= reading.held_by([closest]) and rest(closest) > 0.9:
        others = [place.terms[place.at].words[0] for place in rivals if place.line is closest]
        if any(word.is_time and not any(mine.matches(word) for mine in reading.words) for word in others):
            yield Conflict("borrowed", closest, term.positions, rest(closest))


def _only_shortened(claim: Sequence[Term], index: int, rival: _Place, short: Sequence[Sequence[Term]]) -> bool:
    """Whether the term fits as well once an aside is left out. In "Oslo (once Christiania) grew", Oslo grew."""
    return any(
        claim[index].matches(other) and shared_context(claim, index, terms, at) >= rival.context
        for terms in short
        for at, other in enumerate(terms)
    )


def _flipped(claim: Sequence[Term], index: int, place: _Place) -> bool:
    if claim[index].negated == place.terms[place.at].negated:
        return False
    # The other side may deny it in other words, or a little earlier or later.
    terms, at = (place.terms, place.at) if claim[index].negated else (claim, index)
    denier, position = (claim, index) if claim[index].negated else (place.terms, place.at)
    shared = [term for spot, term in enumerate(denier) if spot != position and (term.negated or _denies(term))]
    nearby = [term for term in terms[max(0, at - 5) : at + 4] if term.negated or _denies(term)]
    return all(any(term.matches(other) for other in shared) for term in nearby)


def _denies(term: Term) -> bool:
    return term.words[0].stem in _DENIALS


def _listed(one: _Place, other: _Place) -> bool:
    """Whether two places are items of one list, whose order means nothing."""
    first, last = sorted((one.at, other.at))
    kind = one.terms[one.at].kind
    items = one.terms[first : last + 1]
    joined = kind != "figure" or any(term.words[0].stem in _JOINERS for term in items)
    return one.line is other.line and joined and all(t.kind == kind or t.words[0].stem in _JOINERS for t in items)


def _reverses_voice(claim: Sequence[Term], terms: Sequence[Term]) -> bool:
    """Whether "A was bought by B" faces "A bought B"."""

    def roles(sentence: Sequence[Term]) -> Iterator[tuple[Term, Term, Term, bool]]:
        content = [at for at, term in enumerate(sentence) if term.kind != "function"]
        for left, verb, right in zip(content, content[1:], content[2:], strict=False):
            between = [term.words[0].stem for term in sentence[verb + 1 : right]]
            if sentence[left].kind == sentence[right].kind == "name" and between in ([], ["by"]):
                yield sentence[left], sentence[verb], sentence[right], bool(between)

    return any(
        mine[3] != theirs[3] and all(one.matches(other) for one, other in zip(mine[:3], theirs[:3], strict=True))
        for mine in roles(claim)
        for theirs in roles(terms)
    )
