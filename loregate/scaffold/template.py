"""Find and fetch the template: a checkout, an installed package, a wheel or a git URL."""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from vault.errors import LoreError
from vault.files import read_optional
from vault.git import GitError, git, git_line
from vault.layout import ANSWERS_FILE
from vault.machine import CODE_ROOT
from vault.pages.yaml_text import YamlFault, read_mapping
from vault.text import text_of

RELEASE = "0.1.0"  # as in pyproject.toml, which a wiki does not have

_FROM_HINT = "Name a Loregate checkout, git URL or wheel with `--from SOURCE`."
_HOSTS = {"gh:": "https://github.com/", "gl:": "https://gitlab.com/"}


class Template(NamedTuple):
    """A copy of Loregate's source on this machine."""

    folder: Path  # holds copier.yml
    address: str  # what to record, to find it again
    commit: str | None  # None when no commit holds exactly these files


@contextmanager
def fetched(
    address: str, ref: str | None = None, timeout: float | None = None
) -> Iterator[Template]:
    """Provide the template at an address for the length of the block.

    A folder is taken as it stands; a URL at its newest version tag, or else at its HEAD.
    """
    path = Path(os.path.abspath(os.path.expanduser(address)))
    if path.exists():
        address = str(path)
    elif ":" not in address:
        raise LoreError(f"There is no template at {address}.", _FROM_HINT)
    with tempfile.TemporaryDirectory(prefix="lore-source-") as temporary:
        if (path / "copier.yml").is_file() and not ref:
            folder = path
        elif zipfile.is_zipfile(path):
            folder = _unpack(path, Path(temporary))
        else:
            folder = _clone(address, ref, Path(temporary), timeout)
        if not (folder / "copier.yml").is_file() or not (folder / "template/.lore").is_dir():
            raise LoreError(f"{_without_password(address)} is not a Loregate template.", _FROM_HINT)
        yield Template(folder, _without_password(address), _commit(folder))


def own_address() -> str:
    """Return the running code's template: its checkout, its package, or its wiki's record."""
    return str(_running_template() or _recorded_address(CODE_ROOT.parent))


def running_commit() -> str:
    """Return the running code's commit, with -dirty if it was edited. Empty if none is known."""
    folder = _running_template()
    if folder is None:
        return str(recorded_answers(CODE_ROOT.parent).get("_commit") or "")
    if not (folder / ".git").exists():
        return _built_from(folder)
    return git_line(folder, "describe", "--tags", "--always", "--long", "--dirty") or ""


def upgrade_address(root: Path) -> str:
    """Return the wiki's recorded template, or the one we run from if that folder is gone."""
    address = _recorded_address(root)
    is_gone = os.path.isabs(address) and not os.path.exists(address)
    return str(_running_template() or address) if is_gone else address


def recorded_answers(root: Path) -> dict[str, Any]:
    """Return a wiki's .copier-answers.yml. Empty when it is missing or unreadable."""
    try:
        return read_mapping(text_of(read_optional(root / ANSWERS_FILE), keep_invalid=True))
    except (YamlFault, ValueError, LoreError):
        return {}


def _running_template() -> Path | None:
    """Return the checkout or package that this code runs from. None in a wiki's copy."""
    if CODE_ROOT.name != ".lore":
        return CODE_ROOT
    is_package = CODE_ROOT.match("loregate/source/template/.lore")
    return CODE_ROOT.parents[1] if is_package else None


def _recorded_address(root: Path) -> str:
    if address := recorded_answers(root).get("_src_path"):
        return str(address)
    raise LoreError(f"{root / ANSWERS_FILE} does not say where the template is.", _FROM_HINT)


def _unpack(wheel: Path, folder: Path) -> Path:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder / "loregate/source"


def _clone(address: str, ref: str | None, folder: Path, timeout: float | None) -> Path:
    """Clone into `folder`, and check out `ref` or else the newest release."""
    url = address
    if address[:3] in _HOSTS:  # copier's short forms
        url = _HOSTS[address[:3]] + address[3:]
    options = ("--quiet", "--origin=origin")
    try:
        git(folder, "clone", *options, "--", url.removeprefix("git+"), ".", timeout=timeout)
    except GitError as error:
        message = f"The template could not be fetched from {address}: {error.message}"
        raise LoreError(_without_password(message), _FROM_HINT) from None
    ref = ref or _newest_release(folder) or "HEAD"
    for name in (ref, f"origin/{ref}"):
        if commit := git_line(folder, "rev-parse", "--verify", "--end-of-options", name):
            git(folder, "checkout", "--quiet", "--detach", commit)
            return folder
    raise LoreError(f"The template has no `{ref}`.", "Give --ref a tag, a branch or a commit.")


def _newest_release(folder: Path) -> str | None:
    """Return the highest tag that is a version, such as v1.2.0."""
    tags = (git_line(folder, "tag") or "").split()
    releases = [tag for tag in tags if re.fullmatch(r"v?\d+(\.\d+)*", tag)]
    return max(releases, key=lambda tag: [*map(int, re.findall(r"\d+", tag))], default=None)


def _commit(folder: Path) -> str | None:
    """Return the name of the commit that holds exactly this folder's files, if one does."""
    if not (folder / ".git").exists():
        commit = _built_from(folder)
        return commit if commit and not commit.endswith("-dirty") else None
    if git_line(folder, "status", "--porcelain", "-unormal"):
        return None
    return git_line(folder, "describe", "--tags", "--always")


def _built_from(package: Path) -> str:
    """Return the commit that hatch_build.py recorded in a package, or ""."""
    return text_of(read_optional(package / "COMMIT")).strip()


def _without_password(text: str) -> str:
    """Strip the credentials from each URL.

    The address is committed with the wiki, so a token in it must not be.
    """
    return re.sub(r"(https?://)[^/@\s]+@", r"\1", text)
