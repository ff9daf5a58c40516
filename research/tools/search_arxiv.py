import asyncio
import re
from dataclasses import replace

from research.documents import Document, Section
from research.errors import BadInputError
from research.events import Outcome
from research.knowledge.keywords import content_words
from research.knowledge.readers import read_document
from research.knowledge.scope import Scope
from research.results import TableExhibit
from research.tools.context import ToolContext
from research.tools.public_pages import Kept, keep, require_site
from research.web.arxiv import IDENTIFIER, SITE, Arxiv, Paper
from research.web.characters import one_line

MAX_QUERY_CHARS = 400
MAX_TERMS = 12
NAMED_AUTHORS = 12
FIELD = re.compile(r"\b(?:ti|au|abs|cat|co|jr|all):\S")
OWN_SYNTAX = re.compile(r'\b(AND|OR|ANDNOT)\b|["()]')
NEWEST = {"latest", "newest", "recent"}
ABOUT_THE_SEARCH = {"arxiv", "paper", "papers", "preprint", "preprints", "find", "search", *NEWEST}


async def search_arxiv(run: ToolContext, query: str, full_text: bool = False, newest: bool = False) -> Outcome:
    """Find scientific papers on arXiv by topic, title, au:name or id. `full_text` reads the first one's PDF."""
    require_site(run, "arXiv", SITE)
    arxiv, query = Arxiv(run.settings, run.services.http), one_line(query)[:MAX_QUERY_CHARS]
    found = await _find(run, arxiv, query, newest)
    if not (papers := [paper for paper in found if run.question.filters.admits_date(paper.submitted_on)]):
        return Outcome(message=f"arXiv has no such paper{' within the dates that the user chose' if found else ''}.")
    run.permits.urls.update(url for paper in papers for url in (paper.url, paper.pdf_url))
    kept = [await _keep_abstract(run, paper) for paper in papers]

    # An id or an author's name says nothing of which passages are wanted. arXiv has vouched for their relevance.
    wanted = run.query[:MAX_QUERY_CHARS] if IDENTIFIER.search(query) or FIELD.search(query) else query
    passages = await run.search(wanted, Scope(source_ids=[page.source_id for page in kept if page.source_id]), floor=0)
    message = "These passages are from the abstracts."
    if full_text:
        kept.append(pdf := await _keep_pdf(run, arxiv, papers[0]))
        if pdf.source_id:
            inside, _ = await run.search_or_skim(run.query[:MAX_QUERY_CHARS], [pdf.source_id])
            passages = [*inside, *(passage for passage in passages if passage.url == papers[0].url)]
            message = f"Read the whole of “{papers[0].title}”."
        else:
            message += f" The PDF could not be read: {pdf.report.outcome}"
    rows = [[paper.title, _authors(paper), str(paper.submitted_on or ""), paper.id] for paper in papers]
    listed = "; ".join(f"{paper.title} ({paper.id}, {paper.submitted_on})" for paper in papers)
    return Outcome(
        message=f"{message} Found: {listed}.",
        evidence=run.evidence.add(passages, "web"),
        exhibits=[TableExhibit(columns=["Paper", "Authors", "Submitted", "arXiv id"], rows=rows, total_rows=len(rows))],
        pages=[page.report for page in kept],
    )


def may_search_arxiv(run: ToolContext) -> bool:
    return run.question.filters.admits_site(SITE)


def expressions(query: str) -> list[str]:
    """The query in arXiv's syntax: a strict form, and a loose one for when that finds nothing."""
    if FIELD.search(query):
        return [query if OWN_SYNTAX.search(query) else _with_fields(query)]
    title = " ".join(re.findall(r"\w+", query.lower()))
    if not title:
        raise BadInputError("The search query is empty.")
    terms = _terms(query)
    strict = f'ti:"{title}"' + (f" OR ({' AND '.join(terms)})" if terms else "")
    return [strict, " OR ".join(terms)] if len(terms) > 1 else [strict]


def _terms(text: str) -> list[str]:
    return [f"all:{word}" for word in content_words(text) if word not in ABOUT_THE_SEARCH][:MAX_TERMS]


def _with_fields(query: str) -> str:
    """A field takes one word, so "au:Ilka Dorran" needs quotes, and other words a field of their own."""
    before, *fielded = re.split(rf"(?={FIELD.pattern})", query)
    terms = _terms(before)
    for name, _, value in (part.strip().partition(":") for part in fielded):
        words = value.split()
        # A name ends where the capitals do, and a category is one word.
        capitals = [place for place, word in enumerate(words, 1) if word[0].isupper()]
        length = {"au": max(capitals, default=len(words)), "cat": 1}.get(name, len(words))
        phrase = " ".join(words[:length])
        terms += [f'{name}:"{phrase}"' if length > 1 else f"{name}:{phrase}", *_terms(" ".join(words[length:]))]
    return " AND ".join(terms)


async def _find(run: ToolContext, arxiv: Arxiv, query: str, newest: bool) -> list[Paper]:
    if ids := IDENTIFIER.findall(query):
        run.usage.searches += 1
        return await arxiv.look_up(ids)
    strict, *loose = expressions(query)
    run.usage.searches += 1
    newest = newest or bool(NEWEST.intersection(query.lower().split()))
    papers = await arxiv.search(strict, run.question.filters, newest)
    return await arxiv.search(loose[0], run.question.filters) if loose and not papers else papers


def _authors(paper: Paper) -> str:
    others = len(paper.authors) - NAMED_AUTHORS
    return ", ".join(paper.authors[:NAMED_AUTHORS]) + (f" and {others} more" if others > 0 else "")


async def _keep_abstract(run: ToolContext, paper: Paper) -> Kept:
    async def read() -> Document:
        day = paper.submitted_on
        submitted = f" It was submitted to arXiv on {day.day} {day:%B %Y}." if day else ""
        text = f"The paper “{paper.title}” (arXiv:{paper.id}) was written by {_authors(paper)}.{submitted}"
        sections = (Section(f"{text}\n\n{paper.abstract}", "abstract"),)
        return Document(paper.title, sections, day, paper.authors, (paper.pdf_url,))

    return await keep(run, paper.title, paper.url, paper.authors, read)


async def _keep_pdf(run: ToolContext, arxiv: Arxiv, paper: Paper) -> Kept:
    async def read() -> Document:
        if not (data := await arxiv.pdf(paper)).startswith(b"%PDF"):  # such as a page that says it was withdrawn
            raise BadInputError("arXiv has no PDF of this paper.")
        document = await asyncio.to_thread(read_document, data, f"{paper.id}.pdf", media_type="application/pdf")
        return replace(document, title=paper.title, authors=paper.authors, published_at=paper.submitted_on)

    return await keep(run, f"{paper.title} (PDF)", paper.pdf_url, paper.authors, read)
