"""The one module that runs git."""

import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from shlex import quote

from vault import posix
from vault.errors import LoreError

# The modes of an entry in a tree.
FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
LFS_POINTER = b"version https://git-lfs"  # how a file starts that Git LFS has not fetched

# Git sets these for its hooks; left in place they would point us at the caller's repository.
_REPOSITORY_VARIABLES = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_WORK_TREE",
}
# Settings of the user's that would change what we read, or stop a commit over its line ends.
_OVERRIDES = (
    "color.ui=false",
    "core.safecrlf=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "log.diffMerges=separate",
    "log.showSignature=false",
)
_OPTIONS = [word for setting in _OVERRIDES for word in ("-c", setting)]
OLDEST_GIT = (2, 30)
_MAX_VERSIONS = 100
_UNKNOWN_OPTION = 129  # git's exit status for one


class GitError(LoreError):
    """Git failed, is missing, or ran out of time."""


def git_environment() -> dict[str, str]:
    """Return our environment, less the variables that point git at a repository."""
    return {key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES}


def run_git(
    root: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run git and return its result, whatever the exit code. Paths are literal, not globs.

    With a timeout, git has no terminal to ask for a password on, and its helpers die with it.
    """
    defaults = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
    # Killed along with us, `git config` would leave its lock file behind.
    is_detached = timeout is not None or args[0] == "config"
    try:
        process = subprocess.Popen(
            ["git", *_OPTIONS, "-C", str(root), *args],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**git_environment(), **defaults, **(env or {})},
            **(posix.OWN_SESSION if is_detached else {}),
        )
    except FileNotFoundError:
        raise GitError("git was not found.", "Install git, or add it to PATH.") from None
    with process:
        try:
            output, errors = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            posix.end_group(process.pid, force=False)  # so that git removes its lock files
            raise GitError(f"git {args[0]} did not finish in {timeout:g} s.") from None
    if process.returncode == _UNKNOWN_OPTION and args != ("version",):
        require_recent_git()
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def require_recent_git() -> str:
    """Return git's version, or raise if it is too old.

    It costs a process, so only setting up, and an option that git does not know, lead here.
    """
    result = run_git(Path("/"), "version")
    found = re.search(r"git version ((\d+)\.(\d+)\S*)", result.stdout.decode(errors="replace"))
    if not found:  # on a new Mac, /usr/bin/git only offers to install the real one
        said = result.stderr.decode(errors="replace").strip()
        hint = "Install git. On macOS, `xcode-select --install` does."
        raise GitError(f"git does not run. {said}".strip(), hint)
    if (int(found[2]), int(found[3])) < OLDEST_GIT:
        message = f"git {found[1]} is too old: lore needs {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or newer."
        raise GitError(message, "Install a newer git, and put it first in PATH.")
    return found[1]


def git(
    root: Path,
    *args: str,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> bytes:
    """Run git and return its output, or raise with what it said."""
    result = run_git(root, *args, stdin=stdin, env=env, timeout=timeout)
    if result.returncode:
        said = (result.stderr or result.stdout).decode(errors="replace").strip()
        raise known_trouble(root, said) or GitError(f"git {args[0]} failed: {said}")
    return result.stdout


def known_trouble(root: Path, said: str) -> GitError | None:
    """Return an error with a remedy if what git `said` has a cause that we know."""
    if lock := re.search(r"Unable to create '(.*\.lock)': File exists", said):
        return _lock_error(root / lock[1])
    if "cannot lock references" in said:  # with reftable, git does not name the file
        table = root / (git_line(root, "rev-parse", "--git-common-dir") or ".git") / "reftable"
        if (file := table / "tables.list.lock").exists():
            return _lock_error(file)
    if twin := re.search(r"/incoming/(.*) already exists, no checkout", said):
        hint = "On Linux, where both exist, `lore lint` names the pair: rename one, and sync."
        return GitError(f"{twin[1]} arrives with a file that this disk takes for the same.", hint)
    if re.search("index file (corrupt|smaller than expected)", said):
        index = root / (git_line(root, "rev-parse", "--git-path", "index") or ".git/index")
        remedy = f"rm {quote(str(index))} && git -C {quote(str(root))} reset -q"
        return GitError(
            "Git's index is corrupt.", f"This rebuilds it and changes no file: {remedy}"
        )
    return None


def git_line(root: Path, *args: str, env: Mapping[str, str] | None = None) -> str | None:
    """Ask git for one value, such as a revision or a setting. None when there is none."""
    result = run_git(root, *args, env=env)
    return None if result.returncode else os.fsdecode(result.stdout).rstrip("\n")


def git_paths(root: Path, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
    """Run a listing command with `-z`, so that no name is ever quoted."""
    return os.fsdecode(git(root, args[0], "-z", *args[1:], env=env)).split("\0")[:-1]


def read_blobs(root: Path, ids: list[str]) -> list[bytes]:
    """Return the content of each object, all read through one process."""
    if not ids:
        return []
    output = git(root, "cat-file", "--batch", stdin="".join(f"{id}\n" for id in ids).encode())
    blobs = []
    position = 0
    for id in ids:
        start = output.index(b"\n", position) + 1
        size = output[position:start].split()[-1]
        if not size.isdigit():
            raise GitError(f"git has no object {id}.", "Run `git fsck` to check the repository.")
        position = start + int(size) + 1
        blobs.append(output[start : position - 1])
    return blobs


def unknown_author(root: Path) -> str:
    """Return what to do if git does not know who commits, and "" if it does."""
    if all(git_line(root, "var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER")):
        return ""
    name = '`git config --global user.name "Your Name"`'
    return f"Run {name} and `git config --global user.email you@example.com`."


def committed_versions(root: Path, path: str) -> Iterator[bytes | None]:
    """Yield a file's contents in HEAD's history, newest first. None where it was removed."""
    if not git_line(root, "rev-parse", "-q", "--verify", "HEAD"):
        return
    options = ("--topo-order", f"--max-count={_MAX_VERSIONS}", "HEAD", "--", path)
    for commit in git(root, "rev-list", *options).decode().split():
        result = run_git(root, "cat-file", "blob", f"{commit}:{path}")
        yield None if result.returncode else result.stdout


def _lock_error(file: Path) -> GitError:
    hint = f"If no git command is running, it is left over: rm {quote(str(file))}"
    return GitError(f"Git is locked by {file.name}.", hint)
