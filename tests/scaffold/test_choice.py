"""Which wiki a launcher serves, and which templates `copier update` can follow."""

import os
import shutil

from loregate.scaffold.create import update_obstacle
from tests.faults.sizes import only_long
from tests.support.releases import COPIER, copy_checkout
from tests.support.scaffold import RealWiki, copy_wiki, run
from vault.machine import installed_wiki


def test_a_launcher_called_by_its_path_serves_its_own_wiki(
    real_wiki, pristine_wiki, tmp_path, home
):
    team = copy_wiki(pristine_wiki, tmp_path / "team")
    assert team.lore("install", cwd=real_wiki.root).returncode == 0
    assert installed_wiki() == team.root
    run("../team/.lore/lore", "new", "note", "--", "--wiki=.")
    assert (team.root / "pages/wiki.md").exists()

    # The link that `install` makes, and the folder that a session puts on PATH.
    for title, folder in {"a": home / ".local/bin", "b": team.root / ".lore"}.items():
        run("lore", "new", "note", title, env={"PATH": f"{folder}:{os.environ['PATH']}"})
        assert (real_wiki.root / f"pages/{title}.md").exists()


@only_long
def test_a_copy_from_a_repository_s_subfolder_says_how_to_upgrade(tmp_path):
    template = copy_checkout(tmp_path / "tools/loregate")
    shutil.move(template.root / ".git", tmp_path / "tools")
    said = run(*COPIER, "copy", "--trust", "--defaults", "--quiet", "tools/loregate", "wiki").said
    assert "`copier update` cannot" in said and ".lore/lore upgrade --apply" in said
    template.write("loregate/added.py", '"""New."""\n')
    assert RealWiki(tmp_path / "wiki").lore("upgrade", "--apply").returncode == 0
    assert (tmp_path / "wiki/.lore/loregate/added.py").exists()


def test_only_a_commit_that_the_template_has_can_be_updated_from(wiki):
    def obstacle(commit):
        wiki.write(".copier-answers.yml", f'_commit: "{commit}"\n_src_path: "{wiki.root}"\n')
        return update_obstacle(wiki.root)

    assert obstacle(wiki.git("describe", "--always").strip()) is None
    assert "uncommitted" in obstacle("abcdef1").message
