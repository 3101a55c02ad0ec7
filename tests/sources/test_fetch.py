"""Fetching. The address rule is tested as a function; only our own server is ever contacted."""

import gzip
import shutil
import socket
import ssl
import subprocess
import time

import httpx
import pytest

from loregate.sources.document import Refusal
from loregate.sources.fetch import download, may_connect, next_hop
from loregate.sources.urls import storable
from tests.sources.corpus import DEFAULTS

PAGE = (200, {"Content-Type": "text/html; charset=euc-kr"}, b"<p>Words</p>")
NOT_PUBLIC = """127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 0.1.2.3
192.0.0.8 224.0.0.1 255.255.255.255 :: ::1 fe80::1%1 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1
::10.0.0.1 64:ff9b::10.0.0.1 2002:0a00:0001::1 2001::1"""


def fetch(url, **settings):
    return download(url, DEFAULTS | {"allow_private": ["127.0.0.1"]} | settings)


@pytest.fixture
def lookups(monkeypatch):
    """Every name under .test leads to our own server, and no real lookup is made."""
    real, asked = socket.getaddrinfo, []

    def getaddrinfo(host, *args, **options):
        asked.append(host)
        return real("127.0.0.1", *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_connect("host", address)


def test_public_and_allowed_addresses():
    assert all(
        may_connect("host", ip) for ip in ("93.184.216.34", "2606:2800::1", "::ffff:8.8.8.8")
    )
    assert may_connect("host", "10.1.2.3", ["10.1.0.0/16"])
    assert may_connect("Wiki.Internal.", "10.2.0.1", ["wiki.internal"])
    assert not may_connect("other", "10.2.0.1", ["wiki.internal", "10.1.0.0/16"])


def test_credentials_and_tracking_are_not_stored():
    url = "https://me:p@ss#1@example.org/a?utm_source=x&id=7&access_token=t&fbclid=1#top"
    assert storable(url) == "https://example.org/a?id=7"


def test_https_may_not_fall_to_http():
    with pytest.raises(Refusal, match="plain HTTP"):
        next_hop(httpx.URL("https://a.test/"), "http://a.test/")


def test_loopback_is_refused_before_any_request(web_site):
    with pytest.raises(Refusal, match="private or loopback"):
        fetch(web_site.url, allow_private=[])
    assert web_site.requests == []


def test_a_redirect_is_followed_and_the_page_named(web_site):
    web_site.routes |= {"/a": (302, {"Location": "/docs/kiln"}, b""), "/docs/kiln": PAGE}
    assert fetch(web_site.url + "/a") == (PAGE[2], "kiln.html", "euc-kr", "")


def test_each_redirect_is_checked_and_the_checked_address_is_used(web_site, lookups):
    port = web_site.server_port
    web_site.routes["/a"] = (302, {"Location": f"http://other.test:{port}/b"}, b"")
    with pytest.raises(Refusal, match=r"other\.test is a private"):
        fetch(f"http://ours.test:{port}/a", allow_private=["ours.test"])
    assert [headers["Host"] for _, headers in web_site.requests] == [f"ours.test:{port}"] * 2
    assert lookups == ["ours.test", "127.0.0.1"] * 2 + ["other.test"]


def test_a_password_is_not_sent_to_another_host(web_site, lookups):
    port = web_site.server_port
    web_site.routes |= {"/a": (302, {"Location": f"http://other.test:{port}/b"}, b""), "/b": PAGE}
    fetch(f"http://me:pw@ours.test:{port}/a")
    sent = {path: "Authorization" in headers for path, headers in web_site.requests}
    assert (sent["/a"], sent["/b"]) == (True, False)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")
def test_the_certificate_is_checked_against_the_name(web_site, lookups, monkeypatch, tmp_path):
    options = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=ours.test -addext"
    command = ["openssl", *options.split(), "subjectAltName=DNS:ours.test"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    accept = web_site.get_request
    web_site.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))
    web_site.routes["/a"] = PAGE
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    assert fetch(f"https://ours.test:{web_site.server_port}/a").data == PAGE[2]
    with pytest.raises(Refusal, match="certificate"):
        fetch(f"https://other.test:{web_site.server_port}/a")


def test_robots_txt_holds_after_a_redirect_too(web_site):
    web_site.routes["/robots.txt"] = (200, {}, b"User-agent: *\nDisallow: /*.pdf$\n")
    web_site.routes["/a"] = (301, {"Location": "/b.pdf"}, b"")
    with pytest.raises(Refusal, match=r"robots\.txt forbids"):
        fetch(web_site.url + "/a")
    assert [path for path, _ in web_site.requests] == ["/robots.txt", "/a"]


def drip(file):
    for byte in b"HTTP/1.0 200 OK\r\nSlow: ....":
        file.write(bytes([byte]))
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("route", "settings", "cause"),
    [
        ((404, {}, b""), {}, "status 404"),
        ((302, {"Location": "/a"}, b""), {}, "more than 5 times"),
        ((302, {"Location": "ftp://127.0.0.1/a"}, b""), {}, "only HTTP"),
        ((200, {"Content-Length": "99"}, b"short"), {}, "could not be fetched"),
        ((200, {}, bytes(2000)), {"max_download_mb": 0.001}, "larger than"),
        (
            (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(10**6))),
            {"max_download_mb": 0.1},
            "larger than",
        ),
        (drip, {"fetch_seconds": 0.5}, "took over"),
    ],
)
def test_limits(web_site, route, settings, cause):
    web_site.routes["/a"] = route
    with pytest.raises(Refusal, match=cause):
        fetch(web_site.url + "/a", **settings)
