"""The user's own git settings change nothing that a wiki depends on."""

import os
import shutil
import subprocess

import pytest

from loregate.gate.git_state import is_mid_operation
from tests import wikis
from tests.machines import Network, token
from tests.support.scaffold import RealWiki, run
from tests.wikis import REPOSITORY, page

UNUSUAL = """\
[core]
autocrlf = true
safecrlf = true
quotepath = true
precomposeunicode = true
ignorecase = true
abbrev = 5
splitIndex = true
untrackedCache = true
[clone]
defaultRemoteName = upstream
[color]
ui = always
[column]
ui = always
[diff]
noprefix = true
external = false
renames = copies
relative = true
[i18n]
logOutputEncoding = UTF-16
[log]
showSignature = true
showRoot = false
diffMerges = combined
decorate = full
[merge]
conflictStyle = diff3
ff = only
[pull]
rebase = true
[push]
default = nothing
[status]
showUntrackedFiles = no
branch = true
short = true
"""
FORMATS = {
    "unusual settings": {},
    "sha256": {"GIT_DEFAULT_HASH": "sha256"},
    "reftable": {"GIT_DEFAULT_REF_FORMAT": "reftable"},
}


@pytest.fixture(params=FORMATS)
def machines(request, tmp_path, monkeypatch):
    for name, value in FORMATS[request.param].items():
        monkeypatch.setenv(name, value)
    network = Network.create(tmp_path / "network", "ab")
    a, b = map(network.machine, "ab")
    if request.param == "reftable" and not (a.git_dir / "reftable").is_dir():
        pytest.skip("reftable needs git 2.45")
    if request.param == "unusual settings":
        monkeypatch.setattr(wikis, "_GIT_CONFIG", wikis._GIT_CONFIG + UNUSUAL)
    assert a.uses_sha256 == (request.param == "sha256") == (len(a.head()) == 64)
    return network, a, b


def commit_unchecked(machine, message):
    machine.git("-c", "core.safecrlf=false", "add", "-A")
    machine.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)


def test_sync_merges_and_still_stops_a_secret(machines):
    network, a, b = machines
    a.edit("pages/kiln.md", "Line 1.", "From a.")
    a.write("pages/töpfern.md", page("Töpfern", "In the [[kiln]].\n"))
    (a.root / "pages/glaze.md").unlink()
    b.edit("pages/kiln.md", "Line 8.", "From b.")
    for machine in (a, b, a):
        machine.synced()
    assert a.head() == b.head() and b.has("pages/töpfern.md") and not b.has("pages/glaze.md")
    assert "From a." in a.read("pages/kiln.md") and "From b." in a.read("pages/kiln.md")
    assert not a.synced().committed and not b.synced().committed

    commit_unchecked(a, f"Use {token()}")
    assert "Nothing was pushed" in a.sync().notices[0].message
    b.write("pages/key.md", page("Key", token()))
    commit_unchecked(b, "Add a key")
    assert "Nothing was pushed" in b.sync().notices[0].message
    assert token().encode() not in network.remote_bytes()

    b.git("revert", "--no-commit", "HEAD")
    assert is_mid_operation(b) and not is_mid_operation(a)

    lock = "reftable/tables.list.lock" if (a.git_dir / "reftable").is_dir() else "HEAD.lock"
    (a.git_dir / lock).touch()
    a.write("pages/late.md", page("Late"))
    assert lock in a.sync().notices[0].hint


@pytest.fixture
def unusual_home(home, monkeypatch):
    settings = UNUSUAL + "[init]\ndefaultBranch = trunk\n"
    if shutil.which("ssh-keygen") and "gpg.ssh" in run("git", "help", "--config").stdout:
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key")
        settings += (
            f"[commit]\ngpgsign = true\n[gpg]\nformat = ssh\n[user]\nsigningkey = {home}/key\n"
        )
    (home / ".gitconfig").write_text(wikis._GIT_CONFIG + settings)
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.txt\n*.json\nCLAUDE.md\nbuild/\n.env\n")
    (home / ".config/git/attributes").write_text("* text=auto eol=crlf ident\n*.md -diff\n")
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    monkeypatch.setenv("LANGUAGE", "de")
    return "gpgsign" in settings


def test_a_first_day_and_a_second_machine(unusual_home, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "linked").symlink_to("private")  # as /tmp and /var are on macOS
    wiki = RealWiki(tmp_path / "private/wiki")
    wiki.write(".DS_Store", b"\0Bud1")
    assert "failed" not in run(REPOSITORY / "lore", "init", tmp_path / "linked/wiki").said
    for folder in ("inbox", "sources", "review", "types", "pages/feedback", "extensions/skills"):
        wiki.write(f"{folder}/.DS_Store", b"\0Bud1")
    wiki.write("inbox/kilns.txt", original := b"Bisque goes to cone 04. $Id$\nGlaze is hotter.\n")
    wiki.write(".env", "MINE=1\n")
    for words in ("ingest --no-model", "new project build", "sync", "lint", "search bisque"):
        wiki.lore(*words.split(), "--wiki", tmp_path / "linked/wiki", check=True)
    tracked = wiki.git("ls-files").splitlines()
    assert {"CLAUDE.md", "sources/kilns.txt", "projects/build/index.md"} <= set(tracked)
    assert not [path for path in tracked if "ds_store" in path.lower() or path == ".env"]
    assert not wiki.git("status", "--porcelain", "-uall")
    assert ("gpgsig" in wiki.git("cat-file", "commit", "HEAD")) == unusual_home

    run("git", "clone", "-q", wiki.root, tmp_path / "clone")
    clone = RealWiki(tmp_path / "clone")
    assert (clone.root / "sources/kilns.txt").read_bytes() == original
    clone.lore("install", "--git-only", check=True)
    clone.write("pages/bad.md", page(type="concpet").replace("\n", "\r\n"))
    refused = clone.try_commit()
    assert refused.returncode and refused.said.count("error:") == 1, refused.said


def test_the_wikis_own_ignore_list_still_counts(wiki, home, lore):
    (home / ".config/git").mkdir(parents=True)
    (home / ".config/git/ignore").write_text("*.md\n")
    wiki.write(".gitignore", "mine.md\n")
    assert lore("new", "concept", "Mine").code == lore("new", "concept", "Ours").code == 0
    names = [os.path.basename(path) for path in wiki.git("ls-files").split()]
    assert "ours.md" in names and "mine.md" not in names


def test_a_checkout_of_this_project_keeps_its_line_ends():
    command = ["git", "-C", REPOSITORY, "check-attr", "text", "lore", "hooks/git/after.sh"]
    assert subprocess.check_output(command, text=True).count("text: unset") == 2
