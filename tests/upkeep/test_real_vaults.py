"""Every upkeep command, on vaults that people really keep."""

import shutil

import pytest

from tests.support.upkeep import contents
from vault.links.graph import link_graph
from vault.snapshot import working_tree


def edges(wiki, old="", new=""):
    found = link_graph(working_tree(wiki)).edges
    return {(*(new if path == old else path for path in edge[:2]), edge.kind) for edge in found}


@pytest.mark.parametrize("name", ["21ideas", "foam-docs", "kepano", "hypomnema/vault"])
def test_a_real_vault(wiki, lore, shared, name):
    shutil.copytree(
        shared / "data/vaults" / name, wiki.root, dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    wiki.configure('[pages]\nfront_matter_optional = ["*"]')
    wiki.commit()
    lore("repair")
    assert lore("stats").code == lore("verify").code == lore("graph", "--format", "dot").code == 0
    before, (hub, _) = contents(wiki), link_graph(working_tree(wiki)).hubs(1)[0]
    expected = edges(wiki, hub, new := "moved here/é (2).md")
    assert lore("mv", hub, new).code == 0
    assert edges(wiki) == expected
    assert lore("mv", new, hub).code == 0
    assert contents(wiki) == before
