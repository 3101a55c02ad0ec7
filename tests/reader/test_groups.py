"""The graph's grouping, at its limit and past it."""

import json
import shutil

import pytest

from tests.support.scaffold import run
from tests.wikis import REPOSITORY


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
@pytest.mark.parametrize(("pairs", "rest"), [(60, []), (61, [["Small groups", 2]])])
def test_groups_past_the_limit_are_drawn_as_one(pairs, rest):
    code = (REPOSITORY / "loregate/reader/static/graph/groups.js").read_text()
    near = [[page ^ 1] for page in range(2 * pairs)]
    sizes = f"findGroups({near}).map((group) => [group.name ?? '', group.pages.length])"
    said = run("node", "--input-type=module", stdin=f"{code}console.log(JSON.stringify({sizes}))")
    assert json.loads(said.stdout) == [["", 2]] * 60 + rest
