"""A document's own date, and which of two sources is the later."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loregate.sources.dates import Dated, find_date

SAVED = "2021-06-30T10:00:00Z"
SERVED = "Wed, 21 Oct 2015 07:28:00 GMT"


@pytest.mark.parametrize(
    ("name", "body", "date"),
    [
        ("faq", "# FAQ\n\n*Last updated: 3 March 2024*", "2024-03-03"),
        ("faq", "# FAQ\n" + "Words. " * 900 + "\nLast updated on Feb 08, 2023.", "2023-02-08"),
        ("faq", "```yaml\ndate: 2019-01-05\nupdated: '2020-02-01'\n```", "2020-02-01"),
        ("faq", "**Date:** Tue, 5 Mar 2019 10:00:00 +0100\n\nDate: 1 May 2019", "2019-03-05"),
        ("faq", "Version 2.1, March 2019", "2019-03"),
        ("faq", "FAQ\nRelease 3.19.0 11 Apr 2022", "2022-04-11"),
        ("faq", "Published 01/02/2019", "2019"),
        ("faq", "Stand: 13.02.2019", "2019-02-13"),
        ("faq", "# FAQ\n\nJanuary 5th, 2019\n\nWords.", "2019-01-05"),
        ("faq", "# 議事録 2019年3月5日", "2019-03-05"),
        ("faq", "Stand: 14. Oktober 2019", "2019-10-14"),
        ("faq", "Dernière mise à jour : 1er février 2019", "2019-02-01"),
        ("faq", "Actualizado el 3 de marzo de 2019", "2019-03-03"),
        ("faq", "# 회의록 2019년 3월 5일", "2019-03-05"),
        ("verslag_mei_2019", "Words.", "2019-05"),
        ("faq", "# FAQ (June 2019)", "2019-06"),
        ("minutes_20190305", "Words.", "2019-03-05"),
        ("2019_03_05 minutes", "Words.", "2019-03-05"),
        ("faq-2019", "Words.", "2021-06-30"),
        ("faq", "The shop opened on 3 March 1999. Due date: 2019-01-01", "2021-06-30"),
        ("faq", "2019-01-01\n\nRain.\n\n2019-01-02\n\nSun.", "2021-06-30"),
    ],
)
def test_a_date_that_a_reader_sees_comes_before_metadata(name, body, date):
    assert find_date(name, "", body, SAVED, SERVED)[0] == date


@pytest.mark.parametrize(
    ("name", "body", "stamps", "found"),
    [
        ("faq-2019", "", ("", SERVED), ("2019", "its name")),
        ("faq", "# Prices, 2018-19", (), ("2018", "its heading")),
        ("faq", "", ("1970-01-01T00:00:00Z", SERVED), ("2015-10-21", "its server")),
        ("faq", "Copyright (C) 1995-2017 A. Potter", (), ("2017", "its copyright notice")),
        ("IMG_2019", "# RFC 2018: plans for 2090\n\nIt holds 2000 pots.", (), ("", "")),
    ],
)
def test_weaker_signs_and_none(name, body, stamps, found):
    assert find_date(name, "", body, *stamps) == found


@given(st.dates(), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%m/%d/%Y", "%B %Y"]))
def test_a_date_is_never_misread(day, form):
    assert day.isoformat().startswith(find_date("", "", f"Updated: {day:{form}}")[0])


@pytest.mark.parametrize(
    ("one", "other", "order"),
    [
        (("2024", "2025-01-01"), ("2019-05-01", "2025-06-01"), (True, False)),
        (("2024", "2025-01-01"), ("2024-05-01", "2025-06-01"), (False, False)),
        (("", "2025-06-01"), ("2019", "2025-01-01"), (False, False)),
        (("", "2025-06-01"), ("", "2025-01-01"), (False, False)),
        (("2025-03", "2025-06-01"), ("", "2025-01-01"), (True, False)),
        (("", "2025-01-01", ("b",)), ("", "2025-01-01"), (True, False)),
        (("2019", "2025-01-01", ("b",)), ("2024", "2025-01-01"), (False, True)),
    ],
)
def test_being_added_later_does_not_make_a_source_the_later(one, other, order):
    one, other = Dated("a", "", *one), Dated("b", "", *other)
    assert (one.is_later_than(other), other.is_later_than(one)) == order
