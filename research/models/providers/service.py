"""A provider as one client reaches it, and what its refusals mean. The services agree on most of that."""

import re
from dataclasses import dataclass, field

from research.errors import BadInputError
from research.models.replies import KeyRefusedError, ModelError, OverflowedError, PassingError, RateLimitError
from research.settings import PROVIDERS, Settings

RELAYED_CHARACTERS = 300
# The status alone misleads: a 429 may be a prompt that never fits or a quota that is gone, and a 400 a bad key.
BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key")
TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|request too large|reduce the length"
    r"|exceeds the maximum number of tokens",
    re.I,
)
DAILY_QUOTA = re.compile(r"PerDay|per[ -]day")
NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance|credits are depleted|spend(ing)?[ _](limit|cap)|API usage limits", re.I
)


@dataclass(frozen=True)
class Refusal:
    """An error that a server sent."""

    status: int | None  # None for one inside a stream that began well
    message: str
    codes: str = ""  # whatever else it holds that names the cause
    delay: float | None = None


@dataclass(frozen=True)
class Service:
    provider: str
    label: str  # as the subject of a sentence
    model: str
    usual_window: int
    settings: Settings = field(repr=False)

    @property
    def window(self) -> int:
        return self.settings.research_context_tokens or self.usual_window

    @property
    def key_name(self) -> str:
        return (PROVIDERS[self.provider].key or f"{self.provider}_api_key").upper()

    @property
    def address_name(self) -> str:
        return (PROVIDERS[self.provider].address or "").upper()

    def checked(self, key: str | None) -> str:
        if not key:
            raise BadInputError(
                f"The model is {self.provider}:{self.model}, but {self.key_name} is not set. "
                "Set it, or choose another model."
            )
        if not (key.isascii() and key.isprintable()):
            raise BadInputError(f"{self.key_name} holds a character that no key has. Paste it again.")
        return key

    def explain(self, refusal: Refusal) -> ModelError:
        status, said = refusal.status, f"{refusal.message} {refusal.codes}"
        if status == 401 or BAD_KEY.search(said):
            return KeyRefusedError(f"{self.label} rejected the API key. Check {self.key_name}.")
        if status == 413 or TOO_LONG.search(said):
            return OverflowedError(
                f"The prompt is too long for {self.model}. Lower RESEARCH_CONTEXT_TOKENS, or choose another model."
            )
        if status == 429 and DAILY_QUOTA.search(said):
            return KeyRefusedError(f"{self.label}'s daily quota is spent. Try tomorrow, or choose another model.")
        if status == 402 or NO_CREDIT.search(said):
            return KeyRefusedError(
                f"{self.label}'s credit or spending limit is used up. Check the account's billing, "
                "or choose another model."
            )
        if status == 429:
            return RateLimitError(f"{self.label}'s rate limit was reached.", refusal.delay)
        reason = self._relayed(refusal.message)
        if status == 403:
            return KeyRefusedError(f"{self.label} denied access (HTTP 403){reason}. Check {self.key_name}.")
        if status == 404:
            advice = "Fetch it with `ollama pull`, or check" if self.provider == "ollama" else "Check"
            return ModelError(
                f"{self.label} has no model named {self.model}. {advice} RESEARCH_MODEL and {self.address_name}."
            )
        if status is None:
            return PassingError(f"{self.label}'s reply broke off{reason}.")
        if status == 408 or status >= 498:  # Groq's 498 is "no capacity", and Gemini's 499 "cancelled"
            return PassingError(f"{self.label} is unavailable (HTTP {status}){reason}.", refusal.delay)
        return ModelError(f"{self.label} refused the request (HTTP {status}){reason}.")

    def _relayed(self, message: str) -> str:
        """The server's own words, without any key that it echoed. A proxy's error page says nothing of use."""
        for secret in sorted(self.settings.secrets, key=len, reverse=True):
            message = message.replace(secret, "[key]")
        words = " ".join(message.split())[:RELAYED_CHARACTERS].rstrip(".")
        return f": {words}" if words and not words.startswith("<") else ""
