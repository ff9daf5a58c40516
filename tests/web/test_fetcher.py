"""The address guard is tested with a fake resolver and this test's own server. No other address is contacted."""

import gzip
import socket

import pytest
from aiohttp.abc import AbstractResolver
from hypothesis import given
from hypothesis import strategies as st

from research.errors import BadInputError, ServiceError
from research.web import addresses
from research.web.fetcher import MAX_BYTES, Fetcher, is_public
from tests.stand_in import Raw


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        return [{"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


@pytest.fixture
async def fetcher(web):
    fetcher = Fetcher([web.host], timeout=2, resolver=ToLoopback())
    yield fetcher
    await fetcher.close()


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.0.1",
        "100.64.0.1",
        "224.0.0.1",
        "::1",
        "::ffff:10.0.0.1",
        "fd00::1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "2130706433",
        "0.0.0.0",
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


def test_public_addresses():
    assert is_public("93.184.216.34")
    assert is_public("2606:2800:220:1::1")


async def test_a_name_that_resolves_to_a_private_address_is_never_connected_to(fetcher, web):
    with pytest.raises(ServiceError, match="RESEARCH_ALLOW_HOSTS"):
        await fetcher.fetch(f"http://site.test:{web.server_port}/wiki/Quillfruit")
    assert not web.requests


async def test_every_redirect_is_checked(fetcher, web):
    web.routes["/out"] = Raw(status=302, headers={"Location": f"http://site.test:{web.server_port}/wiki/Quillfruit"})
    web.routes["/in"] = Raw(status=301, headers={"Location": "/wiki/Quillfruit"})
    with pytest.raises(ServiceError, match="private address"):
        await fetcher.fetch(f"{web.url}/out")
    assert len(web.requests) == 1
    assert (await fetcher.fetch(f"{web.url}/in")).url == web.link("Quillfruit")


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda: Raw(status=404), "HTTP 404"),
        (lambda: Raw(delay=4), "within 2 s"),
        (lambda: Raw(status=302, headers={"Location": "/page"}), "redirected more than"),
        (lambda: Raw(gzip.compress(bytes(MAX_BYTES + 1), 1), headers={"Content-Encoding": "gzip"}), "larger than"),
    ],
)
async def test_failures_name_their_cause(fetcher, web, response, cause):
    web.routes["/page"] = response()
    with pytest.raises(ServiceError, match=cause):
        await fetcher.fetch(f"{web.url}/page")


@pytest.mark.parametrize("address", ["file:///notes.txt", "ftp://site.test/a", "http://", "http://a:b@site.test/"])
def test_only_plain_web_addresses_are_accepted(address):
    with pytest.raises(BadInputError):
        addresses.parse(address)


def test_spellings_of_one_page_share_a_key():
    spellings = ["https://www.Site.test/a/?y=2&x=1&utm_source=z#top", "http://site.test:80/a?x=1&fbclid=9&y=2"]
    assert len({addresses.page_key(address) for address in spellings}) == 1
    assert addresses.page_key("site.test/a?x=1") != addresses.page_key("site.test/a?x=2")


def test_addresses_in_a_sentence():
    text = "See (https://site.test/A_(b)), or docs.site.test. Not bo@mail.test, e.g. 3.5"
    assert addresses.typed_in(text) == ["https://site.test/A_(b)", "https://docs.site.test"]


@given(
    st.lists(st.sampled_from(["http://", "a.bc", "/", "?", "=", "%", "[", ":", "#", "é", " ", ")", "9"])).map("".join)
)
def test_whatever_is_found_in_text_has_a_stable_key(text):
    for address in addresses.typed_in(text):
        assert addresses.page_key(addresses.without_tracking(address)) == addresses.page_key(address)
