"""A release: the files that the template gives one wiki, and the manifest that records them."""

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

VERSION_FILE = ".lore/schema/VERSION"


class File(NamedTuple):
    data: bytes
    executable: bool = False

    def write(self, path: Path) -> None:
        write_atomic(path, self.data, mode=0o755 if self.executable else None, durable=False)


Release = dict[str, File]


class Rendered(NamedTuple):
    release: Release
    remote: str  # the one answer that no file holds, since a URL may carry a token


def render(
    source: Template, answers: Mapping[str, object], folder_name: str, ask: bool
) -> Rendered:
    """Render the template. With `ask`, questions that `answers` leaves open go to the terminal."""
    with tempfile.TemporaryDirectory(prefix="lore-release-") as temporary:
        template, output = Path(temporary, "source"), Path(temporary, "wiki", folder_name)
        code_folders = _split_off_code(source.folder, template)
        remote = _run_copier(template, output, answers, ask).get("remote", "")
        release = read_tree(output)
    excluded = read_mapping((source.folder / "copier.yml").read_text("utf-8")).get("_exclude", [])
    for folder in code_folders:
        release |= read_tree(folder, f"{CODE_FOLDER}{folder.name}/", frozenset(excluded))
    release[LAUNCHER] = release[LAUNCHER]._replace(executable=True)  # a wheel may lose the bit
    release[ANSWERS_FILE] = _with_source(release[ANSWERS_FILE], source)
    return Rendered(release, str(remote).strip())


def read_tree(folder: Path, prefix: str = "", skip: frozenset[str] = frozenset()) -> Release:
    """Every file under a folder, but for the files and folders named in `skip`."""
    files: Release = {}
    for path in sorted(folder.iterdir()):
        if path.name in skip:
            continue
        if path.is_dir():
            files |= read_tree(path, f"{prefix}{path.name}/", skip)
        else:
            files[prefix + path.name] = File(path.read_bytes(), bool(path.stat().st_mode & 0o100))
    return files


def schema_version(release: Release) -> int:
    return int(release[VERSION_FILE].data)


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
    import copier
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
    """Copier saw only a temporary copy, so record the real source in its place."""
    commit = f"_commit: {json.dumps(source.commit)}\n" if source.commit else ""
    origin = f"{commit}_src_path: {json.dumps(source.address, ensure_ascii=False)}\n"
    lines = answers.data.decode().splitlines(keepends=True)
    return File(
        "".join(origin if line.startswith("_src_path:") else line for line in lines).encode()
    )


_MARKER = re.compile(
    rb"# Upgrades rewrite what is above this line\. Add your own below it\.[ \t]*(\r?\n|\Z)"
)


class Parts(NamedTuple):
    ours: bytes  # with LF line ends, down to the end of the marker
    theirs: bytes
    line_end: bytes


def split(data: bytes) -> Parts | None:
    if not (marker := _MARKER.search(data)):
        return None
    ours = data[: marker.start(1)].rstrip(b" \t").replace(b"\r\n", b"\n") + b"\n"
    return Parts(ours, data[marker.end() :], marker[1] or b"\n")


def updated(current: bytes, old: bytes, new: bytes) -> bytes | None:
    """Carry the change from `old` to `new` into our part. None if the user's edit conflicts."""
    if old == new:
        return current
    if not (parts := split(current)):
        return None
    ours = new if parts.ours in (old, new) else merge_cleanly(old, parts.ours, new)
    return ours and ours.replace(b"\n", parts.line_end) + parts.theirs


class Manifest(NamedTuple):
    schema: int  # the schema version that the pages were last checked against
    code: dict[str, str]  # a digest of each file in .lore/
    shared: dict[str, str]  # our part of each file that we share with the user
    offered: list[str]  # the user's files that some release has created; never created again

    def file(self) -> File:
        return File(json.dumps(self._asdict(), indent=1, sort_keys=True).encode() + b"\n")


def file_digest(data: bytes) -> str:
    return digest(data, 12)


def describe(release: Release) -> Manifest:
    code = {
        path: file_digest(f.data) for path, f in release.items() if path.startswith(CODE_FOLDER)
    }
    others = sorted(release.keys() - code.keys() - {ANSWERS_FILE})
    heads = {path: parts.ours.decode() for path in others if (parts := split(release[path].data))}
    return Manifest(schema_version(release), code, heads, others)


def read_manifest(root: Path) -> Manifest:
    try:
        return Manifest(*(read_json(root / MANIFEST_FILE)[field] for field in Manifest._fields))
    except (TypeError, KeyError):
        return _from_history(root)


def _from_history(root: Path) -> Manifest:
    """`copier copy --skip-tasks` writes no manifest, but the commit that recorded it will do."""
    commit = git_line(root, "log", "-1", "--format=%H", "--", ANSWERS_FILE)
    paths = git_paths(root, "ls-tree", "-r", "--name-only", commit) if commit else []
    if VERSION_FILE not in paths:
        hint = "Commit the wiki first. If it has no .lore/ folder, run `lore adopt` on it."
        raise LoreError(f"Neither {MANIFEST_FILE} nor git says what this wiki was made from.", hint)
    ours = [path for path in paths if path.startswith(".") and path != MANIFEST_FILE]
    ours = [path for path in ours if path.startswith(CODE_FOLDER) or "/" not in path]
    blobs = read_blobs(root, [f"{commit}:{path}" for path in ours])
    manifest = describe({path: File(blob) for path, blob in zip(ours, blobs, strict=True)})
    return manifest._replace(offered=paths)
