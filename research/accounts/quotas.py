"""What one user may use. Without accounts there are no limits."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from research.accounts.attempts import count_attempt
from research.accounts.users import User
from research.errors import LimitError
from research.models.chat import ChatModel
from research.models.prices import MILLION, Prices
from research.runs.ledger import spent_since
from research.settings import Settings
from research.storage.database import Database
from research.storage.owners import Owner
from research.storage.tables import attempts, now, runs

RETRY_SECONDS = 5


class Allowance(BaseModel):
    name: str
    used: float
    limit: float


class Quotas:
    def __init__(self, database: Database, settings: Settings, user: User) -> None:
        self._database = database
        self._settings = settings
        self._user = user
        self._prices = Prices(settings)
        self._requests = f"requests:{user.id}"
        self._running = select(func.count()).where(runs.c.owner == user.id, runs.c.status.is_(None))
        self.owner = Owner(user.id, int(settings.research_user_storage_mb * 10**6) if user.is_limited else None)

    def count_request(self) -> None:
        if self._user.is_limited:
            limit = self._settings.research_user_requests_per_minute
            refusal = f"You have reached your limit of {limit} requests a minute. Try again in {{seconds}} s."
            count_attempt(self._database, {self._requests: limit}, timedelta(minutes=1), refusal)

    def admit_run(self, connection: Connection) -> None:
        limit = self._settings.research_user_runs
        if self._user.is_limited and connection.execute(self._running).scalar_one() >= limit:
            raise LimitError(
                f"You have reached your limit of {limit} questions at once. Wait for one, or stop it.", RETRY_SECONDS
            )

    def affordable(self, models: Sequence[ChatModel]) -> tuple[Sequence[ChatModel], int | None]:
        """The model with those fallbacks that today's caps still allow, and how many tokens they allow."""
        if not self._user.is_limited:
            return models, None
        tokens, dollars = self._today()
        if (left := tokens.limit - tokens.used) <= 0:
            raise _until_tomorrow(f"You have used your {tokens.limit:,.0f} tokens for today.")
        prices = {model: max(self._prices.per_million(model.name) or (0, 0)) for model in models}
        if dollars.used >= dollars.limit:
            if prices[models[0]]:
                raise _until_tomorrow(f"You have spent your ${dollars.limit:.2f} for today.")
            return [model for model in models if not prices[model]], int(left)
        dearest = max(prices.values())
        return models, int(min(left, (dollars.limit - dollars.used) * MILLION / dearest) if dearest else left)

    def allowances(self) -> list[Allowance]:
        if not self._user.is_limited:
            return []
        settings, value = self._settings, self._database.value
        requests = select(func.count()).where(attempts.c.key == self._requests, attempts.c.expires_at > now())
        megabytes = int(value(self.owner.stored_bytes())) / 10**6
        return [
            *self._today(),
            Allowance(name="Megabytes stored", used=megabytes, limit=settings.research_user_storage_mb),
            Allowance(name="Questions at once", used=value(self._running), limit=settings.research_user_runs),
            Allowance(name="Requests a minute", used=value(requests), limit=settings.research_user_requests_per_minute),
        ]

    def _today(self) -> tuple[Allowance, Allowance]:
        spent = spent_since(self._database, self._prices, now().date(), self._user.id)
        tokens = sum(row.prompt_tokens + row.output_tokens for row in spent)
        dollars = sum(row.dollars or 0 for row in spent)
        return (
            Allowance(name="Tokens today", used=tokens, limit=self._settings.research_user_daily_tokens),
            Allowance(name="Dollars today", used=dollars, limit=self._settings.research_user_daily_dollars),
        )


def _until_tomorrow(message: str) -> LimitError:
    midnight = datetime.combine(now().date() + timedelta(1), time(), UTC)
    return LimitError(f"{message} The count starts again at midnight UTC.", (midnight - now()).total_seconds())
