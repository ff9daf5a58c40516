"""What a user asks, and where the answer may come from."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from research.errors import BadInputError
from research.results import Kind, Mode

MAX_QUESTION_CHARS = 8000
PASSAGES = 5  # that a search returns, unless it asks for another number
MAX_PASSAGES = 100
MAX_PLAN_QUESTIONS = 12
MAX_PLAN_QUESTION_CHARS = 300
HOST = re.compile(r"[\w-]+(\.[\w-]+)*")


def _host(site: str) -> str:
    """A site as people type it ("https://www.BBC.com/news", "*.gov"), as a bare host."""
    host = (urlsplit("//" + site.strip().split("://")[-1]).hostname or "").lstrip("*.").removeprefix("www.")
    if not HOST.fullmatch(host):
        raise ValueError(f"{site!r} is not a site. Write one such as example.org")
    return host


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "")


def _usable(question: str) -> str:
    question = _storable(question).strip()
    if not question:
        raise ValueError("The question is empty. Type what you want to know")
    if len(question) > MAX_QUESTION_CHARS:
        raise ValueError(
            f"The question has {len(question):,} characters, and the limit is {MAX_QUESTION_CHARS:,}. "
            "Shorten it, or attach the long part as a file"
        )
    return question


def checked_plan(lines: Iterable[str]) -> list[str]:
    """A deep run's sub-questions, as a user edited them."""
    plan = list(dict.fromkeys(filter(None, (" ".join(_storable(line).split()) for line in lines))))
    if not 1 <= len(plan) <= MAX_PLAN_QUESTIONS or max(map(len, plan)) > MAX_PLAN_QUESTION_CHARS:
        raise BadInputError(
            f"A plan has 1 to {MAX_PLAN_QUESTIONS} questions, each of up to {MAX_PLAN_QUESTION_CHARS} characters."
        )
    return plan


def tidy_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({" ".join(tag.split()).lower() for tag in tags} - {""}))


Sites = Annotated[tuple[Annotated[str, AfterValidator(_host)], ...], Field(max_length=100)]
Tags = Annotated[tuple[Annotated[str, Field(max_length=100)], ...], Field(max_length=100), AfterValidator(tidy_tags)]
Id = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Web = Annotated[bool | None, Field(description="Default: on, unless the conversation has attachments or `tags` is set")]
QuestionText = Annotated[str, AfterValidator(_usable)]


def on_site(host: str, site: str) -> bool:
    return host == site or host.endswith(f".{site}")


class Filters(BaseModel, frozen=True):
    """A site covers its subdomains. The dates bound the day of publication."""

    sites: Sites = ()
    exclude_sites: Sites = ()
    since: date | None = None
    until: date | None = None
    tags: Tags = Field((), description="Only stored sources that have one of these tags")
    kinds: tuple[Kind, ...] = Field((), description="Only stored sources of these kinds")

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("The date range ends before it starts. Swap the two dates")
        return self

    @classmethod
    def parse(cls, **fields: Any) -> Self:
        """A misspelt name is refused, or a question meant to stay local could reach the web."""
        if unknown := fields.keys() - cls.model_fields.keys():
            raise BadInputError(f"There is no option named {min(unknown)}. Choose from {', '.join(cls.model_fields)}.")
        try:
            return cls(**fields)
        except ValidationError as error:
            raise BadInputError(explain(error.errors())) from None

    def admits_site(self, url: str) -> bool:
        host = urlsplit(url).hostname or ""
        included = not self.sites or any(on_site(host, site) for site in self.sites)
        return included and not any(on_site(host, site) for site in self.exclude_sites)

    def admits_date(self, day: date | None) -> bool:
        return day is None or (self.since or date.min) <= day <= (self.until or date.max)

    @property
    def filters(self) -> "Filters":
        """These fields alone, without a subclass's."""
        return Filters.model_construct(**{name: getattr(self, name) for name in Filters.model_fields})


EVERYTHING = Filters()


class Question(Filters, frozen=True):
    question: QuestionText
    mode: Mode = "auto"
    web: Web = None
    fresh: bool = Field(False, description="Read web pages again, however recently they were stored")
    conversation: Id | None = Field(None, description="Continue this conversation")
    attachments: tuple[Id, ...] = Field((), description="Ids of stored sources that the question is about")
    model: str | None = Field(None, max_length=200, description="Default: the conversation's, or the server's")
    review_plan: bool = Field(False, description="In deep mode, wait for the plan to be approved or edited")
    resumes: Id | None = Field(None, description="A deep run whose finished branches this one takes over")
    repeats: Id | None = Field(None, description="A run that this asks again, so only the turns before it count")

    @classmethod
    def of(cls, question: "Question | str", **options: Any) -> "Question":
        return cls.parse(**({"question": question} if isinstance(question, str) else dict(question)) | options)


class ClaimAndPassage(BaseModel):
    claim: str = Field(min_length=1, max_length=5000, pattern=r"\S")
    passage: str = Field(min_length=1, max_length=500_000)


def explain(faults: Any) -> str:
    """Pydantic's list of errors, as sentences."""
    return " ".join(
        f"{fault['ctx']['error']}."
        if fault["type"] == "value_error"
        else f"{'.'.join(str(part) for part in fault['loc'] if part != 'body') or 'The request'}: {fault['msg']}."
        for fault in faults
    )
