"""A release: the files that the template gives one wiki, rendered in memory."""

import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from actions.scaffold.source import ANSWERS_FILE, Source
from vault.errors import LoreError
from vault.files import write_atomic
from vault.layout import CODE_FOLDER, LAUNCHER
from vault.pages.yaml_reader import read_mapping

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


def render(source: Source, answers: Mapping[str, object], folder_name: str, ask: bool) -> Rendered:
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


def _with_source(answers: File, source: Source) -> File:
    """Copier saw only a temporary copy, so record the real source in its place."""
    commit = f"_commit: {json.dumps(source.commit)}\n" if source.commit else ""
    origin = f"{commit}_src_path: {json.dumps(source.address, ensure_ascii=False)}\n"
    lines = answers.data.decode().splitlines(keepends=True)
    return File(
        "".join(origin if line.startswith("_src_path:") else line for line in lines).encode()
    )
