"""Each limit is tried at its value and at one more, in a child with capped memory and CPU time."""

import inspect
import re
import sys

import pytest

from tests.faults.sizes import LONG
from tests.limits import of_agents, of_mcp, of_pages, of_reader, of_sources  # noqa: F401 (fill LIMITS)
from tests.limits.caps import capped
from tests.limits.table import LIMITS
from tests.wikis import REPOSITORY

COSTLY_CAPS = (2 * 2**30, 600)
TRIED = [name for name, limit in LIMITS.items() if limit.trial and (LONG or not limit.costly)]


@pytest.mark.parametrize("name", TRIED)
def test_the_limit_is_where_it_is_stated(name, request):
    limit = LIMITS[name]

    def try_both_sides():
        fixtures = list(inspect.signature(limit.trial).parameters)[1:]
        given = [request.getfixturevalue(fixture) for fixture in fixtures]
        # The larger goes first, so the smaller also shows that a refusal does no lasting harm.
        return limit.trial(limit.value + 1, *given), limit.trial(limit.value, *given)

    above, below = capped(try_both_sides, *(COSTLY_CAPS if limit.costly else ()))
    assert not above.worked
    assert limit.says in above.said, above.said[:2000]
    assert below.worked, below.said[:2000]


def test_the_manual_states_each_limit_as_the_code_has_it():
    section = (REPOSITORY / "docs/reference/limits.md").read_text()
    rows = dict(re.findall(r"^\| (?!What \||\*\*)(.+?) \| ([^|(]+?) [|(]", section, re.M))
    assert rows == {name: limit.figure for name, limit in LIMITS.items()}


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not enforce a cap on memory")
def test_the_caps_stop_a_blow_up():
    with pytest.raises(AssertionError, match="MemoryError"):
        capped(lambda: len(bytearray(2**31)))
