"""Downloading one page, from a checked address and up to a size."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import NamedTuple

from httpx2 import URL, AsyncBaseTransport, ConnectError, ConnectTimeout, HTTPError, Request, Response

from teamgraph.research.web.addresses import IP, Resolver, public_ips, web_url
from teamgraph.research.web.errors import WebError, brief

_MOST_REDIRECTS = 5
# Short, so that a host whose first address is unreachable leaves time for its next.
_CONNECT_SECONDS = 5
_HEADERS = {
    "User-Agent": "teamgraph",
    "Accept": "text/html, application/xhtml+xml, application/pdf, text/*;q=0.9, */*;q=0.1",
    "Accept-Encoding": "gzip",
}


class Download(NamedTuple):
    url: URL
    """Where the redirects ended."""
    media_type: str
    charset: str
    body: bytes


@dataclass(frozen=True)
class Fetcher:
    """Uses a bare transport: cookies, .netrc and proxy settings belong to the client above it, so none apply."""

    max_bytes: int
    resolve: Resolver
    transport: Callable[[], AsyncBaseTransport]

    async def fetch(self, address: str) -> Download:
        target, base = address, None
        for _ in range(_MOST_REDIRECTS + 1):
            try:
                url = web_url(target, base)
                outcome = await self._get(url)
            except WebError as error:
                if base is None:
                    raise
                raise WebError(f"it redirects to {brief(target)}, and {error}") from error
            if isinstance(outcome, Download):
                return outcome
            target, base = outcome, url
        raise WebError(f"it redirects more than {_MOST_REDIRECTS} times")

    async def _get(self, url: URL) -> Download | str:
        """The page, or where it has moved to."""
        ips = await public_ips(url.raw_host.decode(), self.resolve)
        try:
            # A transport pools connections by IP address, so a shared one would skip the next name's certificate.
            async with self.transport() as transport, aclosing(await _send(transport, url, ips)) as response:
                if response.has_redirect_location:
                    return response.headers["Location"]
                if not response.is_success:
                    raise WebError(f"the server answered with status {response.status_code}")
                media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
                return Download(url, media_type, response.charset_encoding or "", await self._body(response))
        except (HTTPError, OSError, UnicodeError) as error:
            raise WebError(f"the download failed ({brief(error)})") from error

    async def _body(self, response: Response) -> bytes:
        # Compression within compression can keep the decoder busy without yielding a byte to count.
        encoding = response.headers.get("Content-Encoding", "").lower()
        if encoding not in ("", "identity", "gzip", "deflate"):
            raise WebError(f"its encoding, {brief(encoding)}, is not supported")
        body = bytearray()
        async for piece in response.aiter_bytes():  # Decompressed a megabyte at a time.
            body += piece
            if max(len(body), response.num_bytes_downloaded) > self.max_bytes:
                raise WebError(f"it is larger than {self.max_bytes:,} bytes")
        return bytes(body)


async def _send(transport: AsyncBaseTransport, url: URL, ips: list[IP]) -> Response:
    """Connects to an IP address, and still names the host to the server and checks its certificate by that name."""
    request = Request(
        "GET",
        url.copy_with(host=str(ips[0])),
        headers={"Host": url.netloc.decode(), **_HEADERS},
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}},
    )
    try:
        return await transport.handle_async_request(request)
    except ConnectError, ConnectTimeout:
        if len(ips) == 1:
            raise
        return await _send(transport, url, ips[1:])
