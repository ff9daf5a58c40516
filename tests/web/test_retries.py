from datetime import timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.errors import ServiceError
from research.storage.tables import now
from research.web.fetcher import Fetcher
from research.web.retries import LONGEST_PAUSE, pause_after
from tests.stand_in import Raw
from tests.web.services import RESET


@pytest.fixture
async def fetcher(services):
    yield (fetcher := Fetcher([services.host], timeout=4))
    await fetcher.close()


@pytest.mark.parametrize(
    "failure",
    [RESET, Raw(status=503), Raw(status=429, headers={"Retry-After": "0"}), Raw("Ha", headers={"Content-Length": 9})],
)
async def test_a_page_is_read_after_a_passing_failure(fetcher, services, failure):
    services.routes["/page"] = [failure, failure, Raw("Whole")]
    assert (await fetcher.fetch(f"{services.url}/page")).body == b"Whole"


@pytest.mark.parametrize(
    ("status", "retry_after", "tries"), [(503, "0", 3), (404, "0", 1), (403, "0", 1), (429, "120", 1), (429, "5", 1)]
)
async def test_it_gives_up_where_waiting_would_not_help_in_time(fetcher, services, status, retry_after, tries):
    services.routes["/page"] = Raw(status=status, headers={"Retry-After": retry_after})
    with pytest.raises(ServiceError, match=f"HTTP {status}"):
        await fetcher.fetch(f"{services.url}/page")
    assert len(services.requests) == tries


def test_the_servers_delay_is_obeyed():
    assert pause_after(0, "3") == 3
    assert pause_after(0, format_datetime(now() + timedelta(hours=1), usegmt=True)) is None


@given(st.text() | st.floats().map(str) | st.datetimes().map(format_datetime))
def test_any_header_gives_a_short_pause_or_none(header):
    assert (pause := pause_after(0, header)) is None or 0 < pause <= LONGEST_PAUSE
