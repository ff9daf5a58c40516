import asyncio
from datetime import timedelta

from research.documents import Document, Section
from research.events import Outcome
from research.knowledge.passages import split
from research.knowledge.scope import Scope
from research.questions import Filters
from research.results import Passage, TableExhibit
from research.storage.tables import now
from research.tools.context import ToolContext
from research.tools.mailbox import mailbox
from research.web.characters import one_line
from research.web.gmail_grant import READ
from research.web.gmail_message import Mail

MESSAGES = 8
MAX_QUERY_CHARS = 500
MAX_MESSAGE_CHARS = 30_000
RANKED_PASSAGES = 48


async def read_inbox(run: ToolContext, query: str = "") -> Outcome:
    """Read the user's newest emails. `query` is a Gmail search, such as "from:ana is:unread"."""
    gmail, query = await mailbox(run, READ), one_line(query)[:MAX_QUERY_CHARS]
    mails = await gmail.newest(_dated(query or "in:inbox", run.question.filters), MESSAGES + 1)
    if not mails:
        return Outcome(message=(said := "I found no email that matches."), reply=said)
    more, mails = len(mails) > MESSAGES, mails[:MESSAGES]
    parts = await asyncio.to_thread(lambda: [_passages(mail) for mail in mails])
    # Every message's opening, and of the rest what bears on the question. Nothing is stored.
    later = [passage for passages in parts for passage in passages[1 : 1 + RANKED_PASSAGES // len(parts)]]
    relevant = await run.search(run.query[:MAX_QUERY_CHARS], Scope(source_ids=[]), later) if later else []
    openings = [passages[0] for passages in parts]
    notes = ["There are more; narrow the query to see them."] * more
    notes += ["Long messages are shown in part."] * (len(relevant) < sum(map(len, parts)) - len(parts))
    rows = [[f"{mail.received_at:%Y-%m-%d %H:%M}", mail.sender, mail.subject] for mail in mails]
    return Outcome(
        message=" ".join([f"The newest that match: {len(mails)}.", *notes]),
        evidence=run.evidence.add([*relevant[:2], *openings, *relevant[2:]], "tool"),
        exhibits=[TableExhibit(columns=["Received", "From", "Subject"], rows=rows, total_rows=len(rows))],
    )


def _dated(query: str, filters: Filters) -> str:
    since = f" after:{filters.since:%Y/%m/%d}" if filters.since else ""
    until = f" before:{filters.until + timedelta(1):%Y/%m/%d}" if filters.until and filters.until.year < 9999 else ""
    return query + since + until


def _passages(mail: Mail) -> list[Passage]:
    day = mail.received_at.date()
    heading = f"On {day.day} {day:%B %Y}, {mail.sender} sent an email with the subject “{mail.subject}”."
    if mail.attachments:
        heading += f" Attached, and not read: {', '.join(mail.attachments[:10])}."
    chunks = split(Document(mail.subject, (Section(mail.text()[:MAX_MESSAGE_CHARS]),)))
    first, *rest = [chunk.text for chunk in chunks] or [""]
    about = {"title": mail.subject, "url": mail.url, "location": f"email from {mail.sender}", "published_at": day}
    return [
        Passage(text=text, kind="mail", fetched_at=now(), score=1, **about)
        for text in (f"{heading}\n\n{first}".strip(), *rest)
    ]
