"""The ZIP guard, and the limits of the child process."""

import stat
import zipfile

import pytest

from loregate.sources import archive as guard
from loregate.sources.document import Refusal
from loregate.sources.extract import extract_limited
from tests.sources import samples
from tests.sources.corpus import job
from tests.sources.samples import archive

ENTITY = '<?xml version="1.0"?><!-- <a> --><!DOCTYPE x [<!ENTITY a "b">]><x>&a;</x>'


def symlink():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../out.xml": ""}, "escapes"),
        ({"/out.xml": ""}, "escapes"),
        ({"a\\..\\..\\out.xml": ""}, "escapes"),
        ({"．．／out.xml": ""}, "escapes"),
        ({"C:/out.xml": ""}, "escapes"),
        ({symlink(): "target"}, "symlink"),
        ({"ﬁle.xml": "", "file.xml": ""}, "two entries"),
        ({"a.xml": ENTITY}, "entities"),
        ({"a.bin": ENTITY.encode("utf-16")}, "entities"),
        (dict.fromkeys(map(str, range(guard.MAX_ENTRIES + 1)), ""), "10,000 entries"),
    ],
)
def test_the_guard_refuses(members, cause):
    with pytest.raises(Refusal, match=cause):
        guard.unpack(archive(members))


def test_the_size_is_the_sum_of_what_is_really_read(monkeypatch):
    monkeypatch.setattr(guard, "MAX_UNPACKED", 3 * 10**6)
    with pytest.raises(Refusal, match="more than 3 MB"):
        guard.unpack(archive({"a.png": bytes(2 * 10**6), "b.png": bytes(2 * 10**6)}))


def test_only_markup_gets_through():
    example = '<!DOCTYPE html>\n<html><![CDATA[<!ENTITY a "b">]]></html>'
    members = {"ｐage.xhtml": example, "in.xml": archive({"a": "b"}), "run.js": "run()"}
    expected = {"page.xhtml": example.encode(), "in.xml": b"", "run.js": b""}
    assert guard.unpack(archive(members)) == expected


def test_the_child_reports_progress_and_returns_the_document():
    seen = []
    data = samples.pdf(samples.prose("One page."), samples.prose("Two pages."))
    document = extract_limited(job(data)._replace(progress=lambda *at: seen.append(at)))
    assert [sheet.body for sheet in document.sheets] == ["One page.", "Two pages."]
    assert seen == [(1, 2), (2, 2)]


def test_deep_nesting_and_long_lists_are_read():
    html = "<html>" + "<font>" * 1500 + "<ol start=3>" + "<li>item" * 600
    assert extract_limited(job(html)).sheets[0].body.endswith("601. item\n602. item")


def test_the_time_limit():
    with pytest.raises(Refusal, match="over 1 s"):
        extract_limited(job("<html>" + "<p>word</p>" * 10**6, extract_seconds=1))


def test_the_memory_limit():
    with pytest.raises(Refusal, match="64 MB of memory"):
        extract_limited(job(samples.epub("<p>" + "word " * 10**7), extract_memory_mb=64))
