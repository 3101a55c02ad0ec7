"""A release: the files that the template gives one wiki, and the manifest that records them.

The code in .lore/ is ours, and an upgrade replaces it. A shared file, such as .gitignore, is ours
down to a marker line. Every other file is the user's once it has been created.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from loregate.scaffold.template import Template
from vault.errors import LoreError
from vault.files import read_json, write_atomic
from vault.git import git_line, git_paths, read_blobs
from vault.layout import ANSWERS_FILE, CODE_FOLDER, LAUNCHER, MANIFEST_FILE
from vault.merging import merge_cleanly
from vault.pages.yaml_text import read_mapping
from vault.text import digest

_VERSION_FILE = ".lore/schema/VERSION"

_END_OF_OUR_PART = re.compile(
    rb"# Upgrades rewrite what is above this line\. Add your own below it\.[ \t]*(\r?\n|\Z)"
)


class File(NamedTuple):
    """One file of a release."""

    data: bytes
    executable: bool = False

    def write(self, path: Path) -> None:
        """Write it atomically, making its folder if need be."""
        write_atomic(path, self.data, mode=0o755 if self.executable else None, durable=False)


Release = dict[str, File]  # by path in the wiki


class RenderedRelease(NamedTuple):
    """What the template gives for one set of answers."""

    release: Release
    remote: str  # the one answer that no file holds, since a URL may carry a token


class Manifest(NamedTuple):
    """What the template gave a wiki, which is how an edit is told from an old version."""

    schema: int  # the schema version that the pages were last checked against
    code: dict[str, str]  # a digest of each file in .lore/
    shared: dict[str, str]  # our part of each file that we share with the user
    offered: list[str]  # the user's files that some release has created; never created again

    def file(self) -> File:
        """Return it as .lore/manifest.json."""
        return File(json.dumps(self._asdict(), indent=1, sort_keys=True).encode() + b"\n")


class _SharedFile(NamedTuple):
    """A file that we share with the user, cut at the marker line."""

    ours: bytes  # with LF line ends, down to the end of the marker
    theirs: bytes
    line_end: bytes


def render(
    source: Template, answers: Mapping[str, object], folder_name: str, ask: bool
) -> RenderedRelease:
    """Render the template. With `ask`, questions that `answers` leaves open go to the terminal."""
    with tempfile.TemporaryDirectory(prefix="lore-release-") as temporary:
        template = Path(temporary, "source")
        output = Path(temporary, "wiki", folder_name)
        code_folders = _split_off_code(source.folder, template)
        remote = _run_copier(template, output, answers, ask).get("remote", "")
        release = read_tree(output)
    excluded = read_mapping((source.folder / "copier.yml").read_text("utf-8")).get("_exclude", [])
    for folder in code_folders:
        release |= read_tree(folder, f"{CODE_FOLDER}{folder.name}/", frozenset(excluded))
    release[LAUNCHER] = release[LAUNCHER]._replace(executable=True)  # a wheel may lose the bit
    release[ANSWERS_FILE] = _with_source(release[ANSWERS_FILE], source)
    return RenderedRelease(release, str(remote).strip())


def read_tree(folder: Path, prefix: str = "", skip: frozenset[str] = frozenset()) -> Release:
    """Return every file under a folder, but for the files and folders named in `skip`."""
    files: Release = {}
    for path in sorted(folder.iterdir()):
        if path.name in skip:
            continue
        if path.is_dir():
            files |= read_tree(path, f"{prefix}{path.name}/", skip)
        else:
            files[prefix + path.name] = File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return files


def _split_off_code(source: Path, template: Path) -> list[Path]:
    """Copy the template without its code, which needs no rendering and is nearly all of it.

    Copier starts a git process for each file that it writes.
    """
    code = source / "template/.lore"
    folders = [path for path in sorted(code.iterdir()) if path.is_dir()]

    def leave_out(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name) in folders]

    shutil.copytree(source / "template", template / "template", ignore=leave_out)
    for file in filter(Path.is_file, source.iterdir()):
        if file.name != ".git":
            shutil.copyfile(file, template / file.name)
    return folders


def _run_copier(
    template: Path, output: Path, answers: Mapping[str, object], ask: bool
) -> Mapping[str, object]:
    """Render a template into `output`, and return all its answers."""
    import copier  # slow to import, and most users of this module render nothing
    from copier.errors import CopierError, InteractiveSessionError
    from jinja2 import TemplateError

    data = dict(answers)
    try:
        worker = copier.run_copy(
            os.fspath(template), output, data, defaults=not ask, quiet=True, skip_tasks=True
        )
    except (KeyboardInterrupt, InteractiveSessionError):  # Ctrl-C or Ctrl-D; both are CopierErrors
        raise KeyboardInterrupt from None
    except (CopierError, TemplateError, ValueError) as error:
        raise LoreError(f"The template could not be rendered: {error}") from None
    return worker.answers.combined


def _with_source(answers: File, source: Template) -> File:
    """Return the answers file with the real template in place of the copy that copier saw."""
    commit = f"_commit: {json.dumps(source.commit)}\n" if source.commit else ""
    origin = f"{commit}_src_path: {json.dumps(source.address, ensure_ascii=False)}\n"
    lines = answers.data.decode().splitlines(keepends=True)
    lines = [origin if line.startswith("_src_path:") else line for line in lines]
    return File("".join(lines).encode())


def manifest_of(release: Release) -> Manifest:
    """Return the manifest of a wiki that has been given just this release."""
    code, shared, offered = {}, {}, []
    for path, file in release.items():
        if path.startswith(CODE_FOLDER):
            code[path] = file_digest(file.data)
        elif path != ANSWERS_FILE:
            offered.append(path)
            if parts := _split_shared(file.data):
                shared[path] = parts.ours.decode()
    return Manifest(
        int(release[_VERSION_FILE].data), code, dict(sorted(shared.items())), sorted(offered)
    )


def read_manifest(root: Path) -> Manifest:
    """Return a wiki's manifest."""
    try:
        return Manifest(*(read_json(root / MANIFEST_FILE)[field] for field in Manifest._fields))
    except (TypeError, KeyError):
        return _from_history(root)


def _from_history(root: Path) -> Manifest:
    """Rebuild the manifest from git, since `copier copy --skip-tasks` writes none."""
    commit = git_line(root, "log", "-1", "--format=%H", "--", ANSWERS_FILE)
    paths = git_paths(root, "ls-tree", "-r", "--name-only", commit) if commit else []
    if _VERSION_FILE not in paths:
        hint = "Commit the wiki first. If it has no .lore/ folder, run `lore adopt` on it."
        raise LoreError(f"Neither {MANIFEST_FILE} nor git says what this wiki was made from.", hint)
    ours = [path for path in paths if path.startswith(".") and path != MANIFEST_FILE]
    ours = [path for path in ours if path.startswith(CODE_FOLDER) or "/" not in path]
    blobs = read_blobs(root, [f"{commit}:{path}" for path in ours])
    manifest = manifest_of({path: File(blob) for path, blob in zip(ours, blobs, strict=True)})
    return manifest._replace(offered=paths)


def file_digest(data: bytes) -> str:
    """Return the short hash by which a manifest knows a file."""
    return digest(data, 12)


def _split_shared(data: bytes) -> _SharedFile | None:
    """Cut a file at the marker line. None if it has none."""
    if not (marker := _END_OF_OUR_PART.search(data)):
        return None
    ours = data[: marker.start(1)].rstrip(b" \t").replace(b"\r\n", b"\n") + b"\n"
    return _SharedFile(ours, data[marker.end() :], marker[1] or b"\n")


def update_shared_file(current: bytes, old: bytes, new: bytes) -> bytes | None:
    """Carry the change from `old` to `new` into our part. None if an edit conflicts."""
    if old == new:
        return current
    if not (parts := _split_shared(current)):
        return None
    ours = new if parts.ours in (old, new) else merge_cleanly(old, parts.ours, new)
    if ours is None:
        return None
    return ours.replace(b"\n", parts.line_end) + parts.theirs
