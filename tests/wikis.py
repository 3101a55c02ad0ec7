"""Throwaway homes and wikis, for tests and benchmarks."""

import os
import subprocess
from pathlib import Path

from vault.wiki import Wiki

REPOSITORY = Path(__file__).parent.parent
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"  # in two parts, or it would be found here
_FOREIGN = ("CLAUDE", "ANTHROPIC", "CODEX", "OPENAI", "GEMINI", "COPILOT", "OPENCODE")
_FOREIGN += ("CURSOR", "DEVIN", "HYPO_", "LORE_", "XDG_", "GIT_")
_KEPT = ("LORE_CACHE", "LORE_SHARED", "LORE_TEST_", "CLAUDE_BIN", "CODEX_BIN", "GEMINI_BIN")
_KEPT += ("COPILOT_BIN", "OPENCODE_BIN")
_KEPT += ("GIT_DEFAULT_",)  # to run the tests on SHA-256 or reftable repositories
_GIT_CONFIG = """\
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[gc]
auto = 0
"""


def isolated_environment(home):
    """The environment of a user whose home is `home`. Only LORE_CACHE is shared, for speed."""
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(_GIT_CONFIG)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(_KEPT) or not name.startswith((*_FOREIGN, "PRE_COMMIT"))
    }
    # A developer's own `lore` would lead a test to the developer's own wiki.
    path = (one for one in os.get_exec_path() if ".lore" not in Path(one, "lore").resolve().parts)
    own = {"HOME": str(home), "PATH": os.pathsep.join(path), "GIT_CONFIG_NOSYSTEM": "1"}
    return inherited | own


def page(title="Kiln", body="Text.\n", *, type="concept", **fields):
    """A valid page. Extra fields are written as they are given."""
    fields = {"title": title, "type": type, "updated": "2026-01-05", **fields}
    lines = "".join(f"{key}: {value}\n" for key, value in fields.items() if value is not None)
    return f"---\n{lines}---\n{body}"


class SampleWiki(Wiki):
    """A wiki with shortcuts for tests. Its settings are read afresh each time."""

    @property
    def settings(self):
        return Wiki(self.root).settings

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def configure(self, toml):
        self.write("lore.toml", f"{self.read('lore.toml')}\n{toml}\n")

    def git(self, *args):
        command = ["git", "-C", self.root, "-c", "core.quotepath=off", *args]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def commit(self, message="Change"):
        """Commit everything, without any check."""
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)


def make_wiki(root):
    wiki = SampleWiki(root)
    wiki.write("lore.toml", '[wiki]\nid = "testwiki"\nname = "Test"\nlanguage = "en"\n')
    wiki.write(".gitignore", "/inbox/\n")
    wiki.write(".gitattributes", "/log.md merge=union\n")
    wiki.git("init", "-q", "--template=")
    wiki.commit("Create the wiki")
    return wiki
