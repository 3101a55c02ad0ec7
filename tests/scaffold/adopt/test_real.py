"""Adoption through real processes: the shared vaults, and a second release."""

import pytest

from tests.faults.sizes import only_long
from tests.support.adopt import contents, copy_vault
from tests.support.releases import COPIER
from tests.support.scaffold import copy_wiki, run
from tests.wikis import page


@pytest.mark.parametrize("name", ["kepano", "foam-docs", "21ideas", "hypomnema/vault"])
def test_no_page_changes_and_the_next_commit_passes(name, shared, tmp_path, adopt, lore):
    vault = copy_vault(shared / "data/vaults" / name, tmp_path / "vault")
    before = contents(vault.root)
    report = adopt(vault, "--json", code=True).json
    assert (report["held"], report["imported"]) == ({}, len(before))
    assert before.items() < contents(vault.root).items()
    assert lore("lint", "--wiki", vault.root).code == 0

    usual = max((path for path in before if path.endswith(".md")), key=lambda p: p.count("/"))
    vault.write(f"{usual[:-3]} again.md", before[usual] + b"\nThe next note.\n")
    vault.write(usual, before[usual] + b"\nOne more line.\n")
    result = vault.try_commit()
    assert (result.returncode, result.said.count("Passed")) == (0, 4), result.said


@only_long
def test_both_ways_to_upgrade_work_afterwards(notes, releases, lore, tmp_path):
    own = {name: f"My {name}\n" for name in ("index.md", "SCHEMA.md", "CLAUDE.md", "Overview.md")}
    vault = notes(own | {".gitignore": "*.py\n", "kiln.md": page(), "bare.md": ""}, git=True)
    assert lore("adopt", vault.root, "--from", releases / "template", "--ref", "HEAD~").code == 0
    before = {p: data for p, data in contents(vault.root).items() if not p.startswith(".")}
    other = copy_wiki(vault.root, tmp_path / "other")

    run(*COPIER, "update", "--trust", "--defaults", "--quiet", cwd=vault.root)
    assert (said := other.lore("upgrade", "--apply")).returncode == 0, said.said
    for wiki in (vault, other):
        after = contents(wiki.root)
        assert before.items() < after.items()
        assert after[".lore/schema/VERSION"] == b"2\n"
        assert after[".gitignore"].endswith(b"\n*.py\n")
        assert not {"overview.md", "pages/getting-started.md"} & after.keys()
        wiki.git("add", "-A")
        assert ".lore/loregate/added.py" in wiki.git("ls-files")
    assert (result := vault.try_commit()).returncode == 0, result.said
