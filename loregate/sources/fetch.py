"""Download one URL: which hosts it may lead to, its redirects, robots.txt and limits."""

import contextlib
import mimetypes
import socket
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any, NamedTuple

import httpx
from protego import Protego

from loregate.sources.document import Refusal

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons take most of it for public


def may_connect(host: str, address: str, allowed: Iterable[str] = ()) -> bool:
    """Whether `address`, which `host` resolved to, is public or is allowed by name or network."""
    ip = _unwrapped(ip_address(address))
    return _is_public(ip) or any(_covers(entry, host, ip) for entry in allowed)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that only carries an IPv4 one is judged as that."""
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    routable = ip not in _PROTOCOL_ASSIGNMENTS if ip.version == 4 else ip in _GLOBAL_UNICAST
    return routable and ip.is_global and not ip.is_multicast


def _covers(entry: str, host: str, ip: IPv4Address | IPv6Address) -> bool:
    try:
        return ip in ip_network(entry, strict=False)
    except ValueError:
        return entry.lower().rstrip(".") == host.lower().rstrip(".")


AGENT = "Loregate"

_HEADERS = {"User-Agent": AGENT, "Accept-Encoding": "gzip", "Connection": "close"}


class Reply(NamedTuple):
    status: int
    location: str
    charset: str
    media_type: str
    body: bytes  # only of a success; it stops one byte past the limit


class Connection:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._allowed = settings["allow_private"]
        self._deadline: float = time.monotonic() + settings["fetch_seconds"]
        # A bare transport uses no proxy, cookie or .netrc, and follows no redirect by itself.
        self._transport = httpx.HTTPTransport()

    def close(self) -> None:
        self._transport.close()

    def get(self, url: httpx.URL, limit: int) -> Reply:
        *others, last = self._checked_addresses(url)
        for address in others:
            try:
                return self._get_from(address, url, limit)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return self._get_from(last, url, limit)

    def _checked_addresses(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise Refusal("only HTTP and HTTPS addresses are fetched")
        host = url.raw_host.decode()
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        for address in addresses:
            if not may_connect(host, address, self._allowed):
                hint = f'To fetch it, add "{host}" to `allow_private` under [ingest] in lore.toml.'
                raise Refusal(f"{host} is a private or loopback address ({address})", hint)
        return addresses

    def _get_from(self, address: str, url: httpx.URL, limit: int) -> Reply:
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
        response = self._transport.handle_request(request)
        try:
            body = self._body(response, limit) if response.is_success else b""
        finally:
            response.close()
        location = response.headers["location"] if response.has_redirect_location else ""
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        charset = response.charset_encoding or ""
        return Reply(response.status_code, location, charset, media_type, body)

    def _body(self, response: httpx.Response, limit: int) -> bytes:
        """Unpacked here and not by httpx, which would inflate a chunk without bound."""
        packed = response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip")
        inflater, body = zlib.decompressobj(16 + zlib.MAX_WBITS), bytearray()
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


_ROBOTS_LIMIT = 500 * 1024  # RFC 9309 lets a reader stop here
_SAVE_IT = "Save it from a browser and ingest the file."


class Download(NamedTuple):
    data: bytes
    name: str
    charset: str


def download(url: str, settings: Mapping[str, Any]) -> Download:
    """Raises Refusal, whatever went wrong."""
    result: Future[Download] = Future()

    def work() -> None:
        try:
            with contextlib.closing(Connection(settings)) as connection:
                result.set_result(_Visit(connection, settings).download(httpx.URL(url)))
        except Exception as error:
            result.set_exception(error)

    # No socket timeout covers a name lookup, or headers that arrive a byte at a time.
    threading.Thread(target=work, daemon=True).start()
    try:
        return result.result(settings["fetch_seconds"])
    except (TimeoutError, httpx.TimeoutException):
        cause = f"fetching it took over {settings['fetch_seconds']} s"
        raise Refusal(cause, _raise("fetch_seconds")) from None
    except (httpx.InvalidURL, ValueError):
        raise Refusal("it is not a valid URL, or redirects to one that is not") from None
    except (httpx.HTTPError, OSError, zlib.error) as error:
        raise Refusal(f"it could not be fetched ({error})") from None


class _Visit:
    def __init__(self, connection: Connection, settings: Mapping[str, Any]) -> None:
        self._connection, self._settings = connection, settings
        self._robots: dict[httpx.URL, Protego] = {}

    def download(self, url: httpx.URL) -> Download:
        megabytes = self._settings["max_download_mb"]
        limit = int(megabytes * 10**6)
        url, reply = self._follow(url, limit, self._obey_robots)
        if reply.status != 200:
            raise Refusal(f"the server answered with status {reply.status}")
        if len(reply.body) > limit:
            raise Refusal(f"it is larger than {megabytes} MB", _raise("max_download_mb"))
        return Download(reply.body, _file_name(url, reply.media_type), reply.charset)

    def _follow(
        self, url: httpx.URL, limit: int, before: Callable[[httpx.URL], None]
    ) -> tuple[httpx.URL, Reply]:
        for _ in range(self._settings["max_redirects"] + 1):
            before(url)
            reply = self._connection.get(url, limit)
            if not reply.location:
                return url, reply
            url = next_hop(url, reply.location)
        cause = f"it redirects more than {self._settings['max_redirects']} times"
        raise Refusal(cause, _raise("max_redirects"))

    def _obey_robots(self, url: httpx.URL) -> None:
        file = url.join("/robots.txt")
        if file not in self._robots:
            reply = self._follow(file, _ROBOTS_LIMIT, lambda url: None)[1]
            if reply.status >= 500:  # RFC 9309: missing allows all, unreachable forbids all
                raise Refusal(f"the site's robots.txt is unreachable ({reply.status})", _SAVE_IT)
            self._robots[file] = Protego.parse(reply.body.decode("utf-8-sig", "replace"))
        if not self._robots[file].can_fetch(str(url), AGENT):
            raise Refusal("the site's robots.txt forbids it", _SAVE_IT)


def next_hop(url: httpx.URL, location: str) -> httpx.URL:
    """Where a redirect leads. Only a relative one keeps the URL's credentials."""
    target = url.join(location)
    if (url.scheme, target.scheme) == ("https", "http"):
        raise Refusal("it redirects from HTTPS to plain HTTP")
    return target


def _file_name(url: httpx.URL, media_type: str) -> str:
    name = url.path.partition(";")[0].rstrip("/").rpartition("/")[2] or url.host
    suffix = ".md" if media_type == "text/markdown" else mimetypes.guess_extension(media_type)
    return name + suffix if suffix in (".md", ".html") and not name.endswith(suffix) else name


def _raise(setting: str) -> str:
    return f"To allow more, raise `{setting}` under [ingest] in lore.toml."
