from typing import Any

import httpx
from pydantic import BaseModel
from tavily import AsyncTavilyClient
from tavily import errors as tavily_errors

from research.errors import ServiceError
from research.questions import Filters
from research.settings import Settings
from research.web.page_facts import whole_date
from research.web.providers.provider import RESULTS, Hit


class _Result(BaseModel):
    title: str | None = None
    url: str | None = None
    content: str | None = None
    raw_content: str | None = None
    published_date: str | None = None


class _Reply(BaseModel):
    results: list[_Result] | None = None


class Tavily:
    """Without a key, the SDK uses Tavily's keyless allowance."""

    name = "Tavily"

    def __init__(self, settings: Settings) -> None:
        self._key = settings.tavily_api_key.get_secret_value() if settings.tavily_api_key else ""
        self._is_sendable = self._key.isascii() and self._key.isprintable()
        self._client = AsyncTavilyClient(self._key if self._is_sendable else "", api_base_url=settings.tavily_base_url)

    async def search(self, query: str, filters: Filters) -> list[Hit]:
        if not self._is_sendable:
            raise ServiceError("TAVILY_API_KEY holds a character that no key has. Paste it again.")
        options: dict[str, Any] = {
            "include_domains": list(filters.sites) or None,
            "exclude_domains": list(filters.exclude_sites) or None,
            "start_date": filters.since and filters.since.isoformat(),
            "end_date": filters.until and filters.until.isoformat(),
        }
        try:
            sent = await self._client.search(query, max_results=RESULTS, include_raw_content="markdown", **options)
            reply = _Reply.model_validate(sent)
        except tavily_errors.InvalidAPIKeyError as error:
            raise ServiceError("Tavily rejected the API key. Check TAVILY_API_KEY.") from error
        except (tavily_errors.UsageLimitExceededError, tavily_errors.ForbiddenError) as error:
            advice = "Check your plan." if self._key else "Set TAVILY_API_KEY for a larger one."
            raise ServiceError(f"Tavily's allowance is used up for now. {advice}") from error
        except tavily_errors.BadRequestError as error:
            raise ServiceError(f"Tavily refused the query: {error}") from error
        except httpx.HTTPStatusError as error:
            raise ServiceError(f"Tavily failed (HTTP {error.response.status_code}). Try again later.") from error
        except (httpx.HTTPError, tavily_errors.TimeoutError) as error:
            raise ServiceError("Tavily could not be reached. Check the network connection.") from error
        except (ValueError, AttributeError) as error:  # the second is how the SDK meets JSON that is not an object
            raise ServiceError("Tavily sent a reply that could not be read. Check TAVILY_BASE_URL.") from error
        return [
            Hit(
                title=found.title or "",
                url=found.url or "",
                excerpt=found.content or "",
                markdown=found.raw_content,
                published_at=whole_date(found.published_date or ""),
            )
            for found in reply.results or []
        ]

    async def close(self) -> None:
        await self._client.close()
