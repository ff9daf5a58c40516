import pytest

from tests.web.services import services

__all__ = ["services"]


@pytest.fixture
def open_reference(open_assistant, services):
    addresses = {
        "wikipedia_base_url": f"{services.url}/{{language}}",
        **dict.fromkeys(["arxiv_base_url", "open_meteo_base_url", "gmail_base_url"], services.url),
        "google_translate_base_url": services.url,
    }
    return lambda **changes: open_assistant(**addresses | changes)
