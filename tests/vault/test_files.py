import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vault.dates import date_readings
from vault.files import read_optional, write_atomic
from vault.locks import Busy, locked
from vault.text import decode, split_lines


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]), st.binary())
def test_any_bytes_survive_decoding(mark, data):
    text = decode(mark + data)
    assert text.encode("".join(split_lines(text.content))) == mark + data
    assert len(text.readable) == len(text.content)


def test_a_write_keeps_the_mode_and_the_symlink(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomic(link, b"new")
    assert link.is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_read_only_file_is_left_alone(tmp_path):
    file = tmp_path / "file"
    file.write_text("old")
    file.chmod(0o444)
    with pytest.raises(PermissionError):
        write_atomic(file, b"new")
    assert file.read_text() == "old"


def test_only_a_missing_file_reads_as_absent(tmp_path):
    assert read_optional(tmp_path / "none") is None
    with pytest.raises(IsADirectoryError):
        read_optional(tmp_path)


def test_a_lock_lets_its_holder_in_again_and_keeps_others_out(tmp_path):
    refused = []

    def contend():
        with pytest.raises(Busy), locked(tmp_path / "lock", timeout=0):
            pass
        refused.append(True)

    with locked(tmp_path / "lock"), locked(tmp_path / "lock", timeout=0):
        thread = threading.Thread(target=contend)
        thread.start()
        thread.join()
    assert refused


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-01-25", "2026/1/25", "2026.01.25", "20260125", "25.01.2026", "1/25/2026"),
        *("25 January 2026", "Jan 25th, 2026", "25-Jan-2026", "Sunday, January 25, 2026"),
        *("2026-01-25T09:30:00+02:00", "2026-01-25 09:30", "2026年1月25日", "2026년 1월 25일"),
    ],
)
def test_unambiguous_dates(spelling):
    assert date_readings(spelling) == ["2026-01-25"]


def test_ambiguous_and_impossible_dates():
    assert date_readings("01/02/2026") == ["2026-01-02", "2026-02-01"]
    assert date_readings("2026-02-30") == date_readings("1/2/26") == date_readings("soon") == []
