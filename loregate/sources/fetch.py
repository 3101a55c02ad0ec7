"""Download one URL: which hosts it may lead to, its redirects, robots.txt and limits.

At every redirect, each address of the host must be public, and the connection goes to an address
that was checked. That is why no proxy is used.
"""

import mimetypes
import socket
import threading
import time
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from contextlib import closing
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any, NamedTuple

import httpx
from protego import Protego

from loregate.sources.document import Refusal, over_limit

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons take most of it for public

_USER_AGENT = "Loregate"

_HEADERS = {"User-Agent": _USER_AGENT, "Accept-Encoding": "gzip", "Connection": "close"}

_ROBOTS_LIMIT = 500 * 1024  # RFC 9309 lets a reader stop here
_SAVE_IT = "Save it from a browser and ingest the file."


class Download(NamedTuple):
    """A fetched document, with a file name for it and the charset that its server declared."""

    data: bytes
    name: str
    charset: str
    last_modified: str = ""


def download(url: str, settings: Mapping[str, Any]) -> Download:
    """Fetch a URL within the limits of the [ingest] settings. Any failure is a `Refusal`."""
    result: Future[Download] = Future()

    def work() -> None:
        try:
            # A bare transport uses no proxy, cookie or .netrc, and follows no redirect by itself.
            with httpx.HTTPTransport() as transport:
                result.set_result(_Downloader(transport, settings).download(httpx.URL(url)))
        except Exception as error:
            result.set_exception(error)

    # No socket timeout covers a name lookup, or headers that arrive a byte at a time.
    threading.Thread(target=work, daemon=True).start()
    try:
        return result.result(settings["fetch_seconds"])
    except (TimeoutError, httpx.TimeoutException):
        cause = f"fetching it took over {settings['fetch_seconds']} s"
        raise over_limit(cause, "fetch_seconds") from None
    except (httpx.InvalidURL, ValueError):
        raise Refusal("it is not a valid URL, or redirects to one that is not") from None
    except (httpx.HTTPError, OSError, zlib.error) as error:
        raise Refusal(f"it could not be fetched ({error})") from None


def next_hop(url: httpx.URL, location: str) -> httpx.URL:
    """Return where a redirect leads. Only a relative one keeps the URL's credentials."""
    target = url.join(location)
    if (url.scheme, target.scheme) == ("https", "http"):
        raise Refusal("it redirects from HTTPS to plain HTTP")
    return target


def may_connect(host: str, address: str, allowed: Iterable[str] = ()) -> bool:
    """Return whether `address`, which `host` resolved to, is public or is in `allowed`."""
    ip = _unwrapped(ip_address(address))
    return _is_public(ip) or any(_is_allowed_by(entry, host, ip) for entry in allowed)


class _Downloader:
    """Follows a URL to its document by checked addresses, all within one deadline."""

    def __init__(self, transport: httpx.HTTPTransport, settings: Mapping[str, Any]) -> None:
        self._transport = transport
        self._settings = settings
        self._deadline: float = time.monotonic() + settings["fetch_seconds"]
        self._robots: dict[httpx.URL, Protego] = {}

    def download(self, url: httpx.URL) -> Download:
        megabytes = self._settings["max_download_mb"]
        limit = int(megabytes * 10**6)
        url, response, body = self._follow(url, limit, asks_robots=True)
        if response.status_code != 200:
            raise Refusal(f"the server answered with status {response.status_code}")
        if len(body) > limit:
            raise over_limit(f"it is larger than {megabytes} MB", "max_download_mb")
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        modified = response.headers.get("last-modified", "")
        if modified == response.headers.get("date"):  # a page that is made for each request
            modified = ""
        name = _file_name(url, media_type)
        return Download(body, name, response.charset_encoding or "", modified)

    def _follow(
        self, url: httpx.URL, limit: int, *, asks_robots: bool
    ) -> tuple[httpx.URL, httpx.Response, bytes]:
        """Follow redirects. Return the last URL, its response, and the body of a success."""
        for _ in range(self._settings["max_redirects"] + 1):
            if asks_robots:
                self._obey_robots(url)
            with closing(self._get(url)) as response:
                if not (response.has_redirect_location and response.headers["location"]):
                    body = self._body(response, limit) if response.is_success else b""
                    return url, response, body
            url = next_hop(url, response.headers["location"])
        cause = f"it redirects more than {self._settings['max_redirects']} times"
        raise over_limit(cause, "max_redirects")

    def _obey_robots(self, url: httpx.URL) -> None:
        file = url.join("/robots.txt")
        if file not in self._robots:
            _, response, body = self._follow(file, _ROBOTS_LIMIT, asks_robots=False)
            # RFC 9309: missing allows all, unreachable forbids all.
            if (status := response.status_code) >= 500:
                raise Refusal(f"the site's robots.txt is unreachable ({status})", _SAVE_IT)
            self._robots[file] = Protego.parse(body.decode("utf-8-sig", "replace"))
        if not self._robots[file].can_fetch(str(url), _USER_AGENT):
            raise Refusal("the site's robots.txt forbids it", _SAVE_IT)

    def _get(self, url: httpx.URL) -> httpx.Response:
        """Request a URL from the first of its host's addresses that accepts a connection."""
        *others, last = self._checked_addresses(url)
        for address in others:
            try:
                return self._get_from(address, url)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return self._get_from(last, url)

    def _checked_addresses(self, url: httpx.URL) -> list[str]:
        """Return the host's addresses. Refuse it if any one of them is private."""
        if url.scheme not in ("http", "https") or not url.host:
            raise Refusal("only HTTP and HTTPS addresses are fetched")
        host = url.raw_host.decode()
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        for address in addresses:
            if not may_connect(host, address, self._settings["allow_private"]):
                hint = f'To fetch it, add "{host}" to `allow_private` under [ingest] in lore.toml.'
                raise Refusal(f"{host} is a private or loopback address ({address})", hint)
        return addresses

    def _get_from(self, address: str, url: httpx.URL) -> httpx.Response:
        """Request a URL from this very address, so that its name is not looked up again."""
        left = self._time_left()
        request = httpx.Request(
            "GET",
            url.copy_with(host=address, userinfo=b""),
            headers={**_HEADERS, "Host": url.netloc.decode()},
            extensions={
                "sni_hostname": url.raw_host.decode(),  # the certificate is checked against it too
                "timeout": httpx.Timeout(left, connect=min(left, 10)).as_dict(),
            },
        )
        if url.userinfo:
            request = next(httpx.BasicAuth(url.username, url.password).auth_flow(request))
        return self._transport.handle_request(request)

    def _body(self, response: httpx.Response, limit: int) -> bytes:
        """Return the body, to one byte past the limit. httpx would inflate it without bound."""
        packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip")
        inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)  # the 16 asks for gzip
        body = bytearray()
        for chunk in response.iter_raw():
            self._time_left()
            body += inflater.decompress(chunk, limit + 1 - len(body)) if packed else chunk
            if len(body) > limit:
                return bytes(body[: limit + 1])
        if packed and not inflater.eof:
            raise Refusal("the download was cut short")
        return bytes(body)

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Return the IPv4 address that an IPv6 one only carries, or else the address itself."""
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    routable = ip not in _PROTOCOL_ASSIGNMENTS if ip.version == 4 else ip in _GLOBAL_UNICAST
    return routable and ip.is_global and not ip.is_multicast


def _is_allowed_by(entry: str, host: str, ip: IPv4Address | IPv6Address) -> bool:
    """Return whether an entry of `allow_private`, a network or a name, covers this host."""
    try:
        return ip in ip_network(entry, strict=False)
    except ValueError:
        return entry.lower().rstrip(".") == host.lower().rstrip(".")


def _file_name(url: httpx.URL, media_type: str) -> str:
    """Return a name for a download. Markdown and HTML get a suffix, as their bytes may not tell."""
    name = url.path.partition(";")[0].rstrip("/").rpartition("/")[2] or url.host
    suffix = ".md" if media_type == "text/markdown" else mimetypes.guess_extension(media_type)
    if suffix in (".md", ".html") and not name.endswith(suffix):
        return name + suffix
    return name
