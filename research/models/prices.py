"""Estimates what tokens cost, from the user's own prices or else the genai-prices package."""

from functools import cache

from research.models.loading import importing
from research.settings import PROVIDERS, Settings

MILLION = 10**6
SAMPLE_TOKENS = 1000  # of a usual request. Prices rise in steps for far longer ones
LISTED_AS = {"gemini": "google"}


@cache
def _listed(provider: str, name: str) -> tuple[float, float] | None:
    with importing:
        import genai_prices
    sample = genai_prices.Usage(input_tokens=SAMPLE_TOKENS, output_tokens=SAMPLE_TOKENS)
    try:
        price = genai_prices.calc_price(sample, name, provider_id=LISTED_AS.get(provider, provider))
    except LookupError:
        return None
    return float(price.input_price * MILLION / SAMPLE_TOKENS), float(price.output_price * MILLION / SAMPLE_TOKENS)


class Prices:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def per_million(self, model: str) -> tuple[float, float] | None:
        """Dollars for tokens in and out."""
        provider, _, name = model.partition(":")
        if own := self._settings.research_prices.get(model):
            return own
        if provider not in PROVIDERS or not PROVIDERS[provider].key:
            return 0, 0
        address = self._settings.openai_base_url
        is_another_server = provider == "openai" and address and not address.startswith("https://api.openai.com/")
        return None if is_another_server else _listed(provider, name)

    def cost(self, model: str, prompt_tokens: int, output_tokens: int) -> float | None:
        price = self.per_million(model) if prompt_tokens or output_tokens else (0, 0)
        return price and (prompt_tokens * price[0] + output_tokens * price[1]) / MILLION
