"""Clones of one wiki, each with its own home, and the bare remote between them."""

import contextlib
import os
import shutil
import subprocess
from unittest import mock

from loregate.gate.change import editing
from loregate.sync.run import sync
from loregate.upkeep.new import add_project
from tests.wikis import REPOSITORY, SampleWiki, isolated_environment, make_wiki, page

KILN = page("Kiln", "".join(f"Line {number}.\n\n" for number in range(1, 9)))


def token(number=0):
    """Looks like a GitHub token, and is none."""
    return "gh" + f"p_Zq8Lm3Xv9Tb2Kd7Rw4Ny6Hc1Jf5Gs0{number:06}"


class Machine(SampleWiki):
    @property
    def environment(self):
        home = self.root.with_name(f"{self.root.name}-home")
        return isolated_environment(home) | {"LORE_DEVICE": self.root.name}

    @contextlib.contextmanager
    def at_home(self):
        with mock.patch.dict(os.environ, self.environment, clear=True):
            yield

    def sync(self, **options):
        with self.at_home():
            return sync(self, **options)

    def synced(self, **options):
        """Sync, expecting nothing to be said."""
        report = self.sync(**options)
        assert not report.notices, "\n".join(map(str, report.notices))
        return report

    def edit(self, path, old, new):
        assert old in self.read(path)
        self.write(path, self.read(path).replace(old, new))

    def has(self, path):
        return os.path.lexists(self.root / path)

    def head(self):
        return self.git("rev-parse", "HEAD").strip()

    def status(self):
        return self.git("status", "--porcelain", "-uall").splitlines()

    def parked(self):
        return "".join(file.read_text(errors="replace") for file in self.root.glob("review/*"))


class Network:
    def __init__(self, folder):
        self.folder, self.remote = folder, SampleWiki(folder / "remote.git")

    @classmethod
    def create(cls, folder, names, furnish=lambda machine: None):
        """The remote's address is relative, so the whole folder can be copied."""
        first = Machine(make_wiki(folder / names[0]).root)
        shutil.copytree(REPOSITORY / "template/projects", first.root / "projects")
        first.write("index.md", "# Index\n\nMy own words.\n")
        first.write("hot.md", "# Now\n\nMy own notes.\n")
        first.write("pages/kiln.md", KILN)
        first.write("pages/glaze.md", page("Glaze", "Fired in the [[kiln]].\n"))
        furnish(first)
        with editing(first) as change:
            add_project(change, "shop")
            add_project(change, "garden")
            change.apply()
        first.git("init", "-q", "--bare", "--template=", "../remote.git")
        first.git("remote", "add", "origin", "../remote.git")
        first.synced()
        for name in names[1:]:
            shutil.copytree(first.root, folder / name, ignore=_state_folder)
        return cls(folder)

    @classmethod
    def copy(cls, model, folder):
        shutil.copytree(model, folder, symlinks=True)
        return cls(folder)

    def machine(self, name):
        return Machine(self.folder / name)

    def remote_bytes(self):
        """Every object that the remote has ever been sent."""
        command = ["git", "-C", self.remote.root, "cat-file", "--batch", "--batch-all-objects"]
        return subprocess.run(command, capture_output=True, check=True).stdout


def _state_folder(folder, names):
    return ["lore"] if folder.endswith(".git") else []
