import pytest

from loregate.rules import claude


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("/home/user/my.app_v2 X", "-home-user-my-app-v2-X"),
        ("/a/🙂/정원", "-a------"),
        ("/" + "a" * 199, "-" + "a" * 199),
        ("/" + "a" * 200, "-" + "a" * 199 + "-b6ymvl"),
    ],
)
def test_a_path_is_named_as_the_client_names_it(path, name):
    assert claude.path_id(path) == name


def test_subfolders_worktrees_and_links_share_the_main_checkouts_memory(wiki, tmp_path):
    wiki.git("worktree", "add", "-q", tmp_path / "tree")
    (tmp_path / "link").symlink_to(wiki.write("deep/er/a.txt", "").parent)
    assert claude.memory_root(tmp_path / "tree") == wiki.root
    assert claude.memory_root(tmp_path / "link") == wiki.root


def test_a_bare_repositorys_worktree_uses_the_bare_folder(wiki, tmp_path):
    wiki.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    wiki.git("-C", tmp_path / "bare.git", "worktree", "add", "-q", tmp_path / "tree")
    assert claude.memory_root(tmp_path / "tree") == (tmp_path / "bare.git").resolve()


def test_a_submodule_is_its_own_root(wiki):
    wiki.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", wiki.root, "sub")
    assert claude.memory_root(wiki.root / "sub") == wiki.root / "sub"
