"""Fetches pages from public addresses only, within limits of time and size."""

import asyncio
import ipaddress
import itertools
import socket
import ssl
from collections.abc import Collection
from dataclasses import dataclass

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver
from yarl import URL

from research.errors import ServiceError
from research.web import addresses
from research.web.retries import PASSING_STATUSES, pause_after

MAX_BYTES = 50_000_000  # after decompression
MAX_REDIRECTS = 8
REDIRECTS = (301, 302, 303, 307, 308)
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; ResearchAssistant/0.1)",
    "Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.8,*/*;q=0.5",
}
NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddressError(OSError):
    pass


class PassingError(ServiceError):
    """A failure that another try may not meet."""

    def __init__(self, message: str, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True)
class Fetched:
    url: str  # after redirects
    body: bytes
    media_type: str
    charset: str | None


def is_public(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:  # a spelling such as 2130706433, which the system would still connect to
        return False
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return address.is_global and not (address.is_multicast or address.is_reserved or site_local)


def _public_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    """The guard sits where the socket is made, so the address checked is the address connected to."""
    family, kind, protocol, _, address = target
    if not is_public(str(address[0])):
        raise PrivateAddressError("not a public address")
    return socket.socket(family, kind, protocol)


def _trusted() -> ssl.SSLContext:
    """The system's authorities, which an intranet may need, and certifi's, since some Pythons find none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class Fetcher:
    def __init__(
        self, allowed_hosts: Collection[str], timeout: float, resolver: AbstractResolver | None = None
    ) -> None:
        self._allowed_hosts = allowed_hosts
        self._timeout = timeout
        self._resolver = resolver
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    def is_intranet(self, address: str) -> bool:
        url = addresses.parse(address)
        default_port = url.is_default_port() and url.host_subcomponent in self._allowed_hosts
        return default_port or f"{url.host_subcomponent}:{url.port}" in self._allowed_hosts

    async def fetch(self, address: str) -> Fetched:
        url = addresses.parse(address)
        deadline = asyncio.get_running_loop().time() + self._timeout
        attempts = itertools.count()
        while True:
            try:
                return await self._fetch_once(url, deadline)
            except PassingError as error:
                pause = pause_after(next(attempts), error.retry_after)
                if pause is None or asyncio.get_running_loop().time() + pause >= deadline:
                    raise
                await asyncio.sleep(pause)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _fetch_once(self, url: URL, deadline: float) -> Fetched:
        try:
            async with asyncio.timeout_at(deadline):
                for _ in range(MAX_REDIRECTS + 1):
                    async with self._session(url).get(url, allow_redirects=False) as response:
                        if response.status not in REDIRECTS or "Location" not in response.headers:
                            return await _read(response)
                        url = self._follow(url, response.headers["Location"])
        except TimeoutError:
            raise ServiceError(f"{url.host} did not send the page within {self._timeout:g} s.") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise (PassingError if _broke_off(error) else ServiceError)(_explain(error, url)) from error
        raise ServiceError(f"{url.host} redirected more than {MAX_REDIRECTS} times.")

    def _follow(self, url: URL, location: str) -> URL:
        target = addresses.parse(str(url.join(URL(location))))
        if self.is_intranet(str(target)) and not self.is_intranet(str(url)):
            raise ServiceError(f"{url.host} redirects into a private network, which a public page may not do.")
        return target

    def _session(self, url: URL) -> aiohttp.ClientSession:
        guarded = not self.is_intranet(str(url))
        if guarded not in self._sessions:
            factory = _public_socket if guarded else None
            self._sessions[guarded] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=self._resolver, socket_factory=factory, ssl=_trusted()),
                headers=HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                max_field_size=65536,  # large sites send long security policies
                max_line_size=65536,
            )
        return self._sessions[guarded]


async def _read(response: aiohttp.ClientResponse) -> Fetched:
    host = response.url.host
    if response.status >= 300:
        refusal = f"{host} answered with HTTP {response.status}."
        if response.status in PASSING_STATUSES:
            raise PassingError(refusal, response.headers.get("Retry-After"))
        raise ServiceError(refusal)
    body = bytearray()
    async for piece in response.content.iter_chunked(1 << 16):
        body += piece
        if max(len(body), response.content_length or 0) > MAX_BYTES:
            raise ServiceError(f"The page at {host} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return Fetched(str(response.url), bytes(body), response.content_type, response.charset)


def _broke_off(error: Exception) -> bool:
    if isinstance(error, aiohttp.ClientConnectorError):  # an unknown name or a closed port will stay so
        return isinstance(error.os_error, ConnectionResetError)
    return isinstance(error, aiohttp.ClientConnectionError | aiohttp.ClientPayloadError)


def _explain(error: Exception, url: URL) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"{url.host} has a certificate that can't be trusted."
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return f"{url.host} was not found. Check the address and the network connection."
    if isinstance(error, aiohttp.ClientConnectorError) and isinstance(error.os_error, PrivateAddressError):
        return f"{url.host} is a private address. To read it, add {url.host}:{url.port} to RESEARCH_ALLOW_HOSTS."
    return f"The page at {url.host} could not be fetched ({type(error).__name__})."
