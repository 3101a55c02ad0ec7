"""Markers and seals are stored in users' files, so their bytes are fixed."""

from vault.regions import Marker, Seal, marker, put_region, read_marker

SEAL = Seal("<!-- Stands in for {page}. hash={hash} -->", 12, gap="\n")


def test_a_seal_shows_an_edit():
    sealed = SEAL.append("abc", page="log-page.md")
    assert sealed == "abc\n<!-- Stands in for log-page.md. hash=ba7816bf8f01 -->\n"
    assert SEAL.split(sealed) == ("abc", True, {"page": "log-page.md", "hash": "ba7816bf8f01"})
    for edited in ("x" + sealed, sealed + "x", "abc"):
        assert not SEAL.split(edited).is_intact


def test_a_marker_reads_back():
    line = marker("COMPANION", "START", wiki="w", source="shared")
    assert line == "<!-- LORE:COMPANION:START wiki=w source=shared -->"
    fields = {"wiki": "w", "source": "shared"}
    assert read_marker(line, "COMPANION") == Marker("LORE", "COMPANION", "START", fields)
    assert read_marker(line, "FEEDBACK-SYNC") is None


def test_a_region_is_added_once_and_then_replaced():
    added = put_region("mine\r\n", "A", "one\n", "\r\n")
    assert added == "mine\r\n\r\n<!-- LORE:A:START -->\r\none\r\n<!-- LORE:A:END -->\r\n"
    assert put_region(added, "A", "two\n", "\r\n") == added.replace("one", "two")
