import asyncio
from dataclasses import replace
from typing import Annotated

from pydantic import BeforeValidator

from research.citations.answer import cite
from research.citations.marks import cited, normalise_marks
from research.errors import ServiceError
from research.events import Outcome
from research.results import TextExhibit
from research.storage.tables import now
from research.tools.context import ToolContext
from research.tools.letters import Letter, with_references
from research.tools.mailbox import mailbox
from research.tools.outbox import Attempt, Outbox
from research.web.gmail import UnknownOutcomeError
from research.web.gmail_grant import SEND

DOUBTS = 3
Addresses = Annotated[str, BeforeValidator(lambda to: ", ".join(map(str, to)) if isinstance(to, list) else to)]


async def send_email(run: ToolContext, to: Addresses, subject: str, body: str) -> Outcome:
    """Send an email, when the user asks. Marks such as [1] in `body` become a reference list."""
    letter, doubts = Letter.checked(to, subject, body), ""
    if run.kind_of(letter.body) != "text":  # the user's own words go as they are
        doubts = await asyncio.to_thread(_doubts, run, letter.body)
        letter = replace(letter, body=with_references(letter.body, run.evidence.by_number))
    await mailbox(run, SEND)  # a lapsed permission should show before the user is asked
    outbox, attempt, recipients = Outbox(run.settings.research_data_dir), Attempt.of(letter), ", ".join(letter.to)
    sent = f"I sent the email to `{recipients}`."
    earlier = outbox.like(attempt)
    if any(_is_same(other, attempt) and other.confirmed and other.at >= run.started_at for other in earlier):
        return Outcome(message="That email has been sent already, and was not sent again.", reply=sent)

    shown = {"to": recipients, "subject": letter.subject, "body": letter.body}
    while True:
        effect = f"{_warning(earlier, attempt)}Send this email to {recipients}. This can't be undone.{doubts}"
        await run.require_approval("send_email", shown, effect, otherwise="nothing was sent")
        gmail = await mailbox(run, SEND)
        known, earlier = earlier, outbox.like(attempt)
        if {other.at for other in earlier} <= {other.at for other in known}:  # or another run sent one meanwhile
            break

    outbox.begin(attempt := Attempt.of(letter))  # it stays unconfirmed if the run is stopped, or the process dies
    try:
        await gmail.send(letter.message())
    except UnknownOutcomeError as error:
        said = f"I can't tell whether the email to `{recipients}` was sent. Please look in Gmail's Sent folder."
        return Outcome(message=f"{error} {said} Do not send it again.", reply=said, failed=True)
    except ServiceError:
        outbox.end(attempt, sent=False)
        raise
    outbox.end(attempt, sent=True)
    copy = TextExhibit(title=f"Sent to {recipients}: {letter.subject}", text=letter.body)
    return Outcome(message=sent, reply=sent, exhibits=[copy])


def _is_same(one: Attempt, other: Attempt) -> bool:
    return (one.recipients, one.content) == (other.recipients, other.content)


def _warning(earlier: list[Attempt], attempt: Attempt) -> str:
    if unsure := [other for other in earlier if not other.confirmed]:
        return (
            f"An email to the same recipient may have been sent {_ago(unsure[-1])}: Gmail never confirmed it. "
            "Look in the Sent folder first, or it may arrive twice. "
        )
    if same := [other for other in earlier if other.content == attempt.content]:
        return f"This very email was already sent to the same recipient {_ago(same[-1])}. "
    return f"Another email was already sent to the same recipient {_ago(earlier[-1])}. " if earlier else ""


def _ago(attempt: Attempt) -> str:
    minutes = int((now() - attempt.at).total_seconds() // 60)
    return "just now" if minutes < 2 else f"{minutes} minutes ago" if minutes < 120 else f"{minutes // 60} hours ago"


def _doubts(run: ToolContext, body: str) -> str:
    """The recipient gets references without verdicts, so the sender hears of the sentences that fail the check."""
    evidence = run.evidence.by_number
    if not cited(normalise_marks(body, evidence)):
        return ""
    claims = cite(body, evidence, question=run.question.question, known_urls=run.permits.urls).claims
    doubted = [f"“{claim.text}”" for claim in claims if claim.verdict in ("unconfirmed", "contradicted")]
    more = f" and {len(doubted) - DOUBTS} more" if len(doubted) > DOUBTS else ""
    return f" Its sources don't confirm: {' '.join(doubted[:DOUBTS])}{more}" if doubted else ""
