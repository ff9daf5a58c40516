"""An email as it will be sent: checked, and with references in place of the run's passage numbers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import EmailMessage
from email.policy import SMTP

from research.citations.markdown import rewrite
from research.citations.marks import change_marks, cited, normalise_marks
from research.errors import BadInputError
from research.results import Evidence, Passage
from research.web.characters import clean, one_line

MAX_RECIPIENTS = 20
MAX_SUBJECT_CHARS = 250
MAX_BODY_CHARS = 100_000
_ATOM = r"[A-Za-z0-9_%+'&=#$*^~-]+"
_ADDRESS = rf"{_ATOM}(?:\.{_ATOM})*@(?:[A-Za-z0-9][A-Za-z0-9-]*\.)+[A-Za-z][A-Za-z0-9-]+"
RECIPIENT = re.compile(rf"({_ADDRESS})|[^<>@\r\n]*<({_ADDRESS})>")
ENCODED_WORD = re.compile(r"=\?.*\?=")  # a mail program would show it as other text than was approved
# The text may be saved as Markdown too, so an escape stays where it holds back a link or a tag.
_ESCAPE = re.compile(r"\\\\(?=\\)|\\(?!\][(:]|<[A-Za-z/!?])([\\`*_<>\[\]#|])")


@dataclass(frozen=True)
class Letter:
    to: tuple[str, ...]
    subject: str
    body: str

    @classmethod
    def checked(cls, to: str, subject: str, body: str) -> "Letter":
        subject, body = clean(subject).strip(), clean(body).strip()
        if not 0 < len(subject) <= MAX_SUBJECT_CHARS or "\n" in subject or ENCODED_WORD.search(subject):
            raise BadInputError(f"The subject must be one line of plain text, of up to {MAX_SUBJECT_CHARS} characters.")
        if not 0 < len(body) <= MAX_BODY_CHARS:
            raise BadInputError(f"The body must have 1 to {MAX_BODY_CHARS:,} characters.")
        return cls(_recipients(to), one_line(subject), body)

    def message(self) -> EmailMessage:
        """Gmail adds the sender and the date."""
        message = EmailMessage(SMTP)
        message["To"], message["Subject"] = ", ".join(self.to), self.subject
        message.set_content(self.body, cte="quoted-printable")
        return message


def _recipients(to: str) -> tuple[str, ...]:
    """Bare addresses, since a display name could pass one off as another."""
    found = {}
    for written in filter(None, map(str.strip, re.split(r"[,;]", to))):
        if len(written) > 320 or not (match := RECIPIENT.fullmatch(written)):
            raise BadInputError(f"“{one_line(written)[:100]}” is not an email address. Ask the user for the address.")
        address = match[1] or match[2]
        found[address.lower()] = address
    if not 0 < len(found) <= MAX_RECIPIENTS:
        raise BadInputError(f"An email needs 1 to {MAX_RECIPIENTS} addresses, with commas between them.")
    return tuple(found.values())


def with_references(body: str, evidence: Mapping[int, Evidence]) -> str:
    """Marks are numbered from 1, one for each source, and those that name nothing go. So do Markdown's escapes."""
    body = normalise_marks(body, evidence)
    references = {number: _reference(evidence[number].passage) for number in cited(body)}
    places = {reference: place for place, reference in enumerate(dict.fromkeys(references.values()), 1)}
    body = change_marks(body, lambda numbers: sorted(places[references[number]] for number in numbers))
    body = rewrite(_ESCAPE, lambda escape: escape[1] or escape[0], body)
    listed = "\n".join(f"[{place}] {reference}" for reference, place in places.items())
    return f"{body}\n\nReferences\n{listed}" if listed else body


def _reference(passage: Passage) -> str:
    if passage.kind == "computed":
        return f"{passage.title}: {one_line(passage.text)[:200]}"
    page = passage.location if passage.kind != "web" or (passage.location or "").startswith("p. ") else None
    published = f" ({passage.published_at})" if passage.published_at else ""
    link = f" {passage.url}" if passage.url and passage.kind != "mail" else ""  # which only its owner can open
    return one_line(f"{', '.join(filter(None, [passage.title, page]))}{published}.{link}")
