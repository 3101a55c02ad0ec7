"""Create a wiki in a new or empty folder.

The result is a git repository with its first commit made and its commit checks armed. Your agent's
files are not touched until you run `lore install`.
"""

import argparse
import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from loregate.cli.arguments import add_template_options, real_path
from loregate.cli.output import say, warn
from vault.layout import LAUNCHER

if TYPE_CHECKING:
    from loregate.scaffold.create import Added

GROUP = "Set up"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="where the wiki goes")
    add_template_options(parser)
    add("--remote", metavar="URL", help="a git remote to sync with (default: none)")
    add("--install", action="store_true", help="then connect your agent, as `lore install` does")
    add("--defaults", action="store_true", help="ask nothing, even on a terminal")
    # Copier's task: the files are written already, from these answers.
    add("--copied", type=json.loads, help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    from loregate.gate.git_hooks import arm
    from loregate.scaffold import create
    from vault.wiki import Wiki

    root = real_path(args.folder)
    added, remote = _claim(root, args) if args.copied else _write(root, args)
    create.start_repository(root, remote)
    arm(Wiki(root))
    create.mark_finished(root)
    failure = create.first_commit(root, added.created)
    say(f"Created a wiki in {root}. Every commit there is checked.")
    sys.stdout.flush()
    if added.kept:
        kept = ", ".join(added.kept)
        warn(f"These were there already, and are neither changed nor committed: {kept}")
    if failure:
        warn(failure.message, failure.hint)
    if args.copied and (obstacle := create.update_obstacle(root)):
        warn(obstacle.message, obstacle.hint)
    # Success even without a commit: after a failed task, copier would delete the wiki.
    code = _install(root) if args.install else 0
    say(_next_steps(root, args.install))
    return code


def _write(root: Path, args: argparse.Namespace) -> tuple["Added", str]:
    from loregate.scaffold import create

    create.require_empty(root)
    given = {"name": args.name, "language": args.language, "remote": args.remote}
    answers = {key: value for key, value in given.items() if value is not None}
    ask = sys.stdin is not None and sys.stdin.isatty() and not args.defaults
    answers["workflow"] = not args.no_workflow
    release, remote = create.new_release(root, answers, source=args.source, ref=args.ref, ask=ask)
    return create.fill(root, release), remote


def _claim(root: Path, args: argparse.Namespace) -> tuple["Added", str]:
    from loregate.scaffold import create

    release, _ = create.new_release(root, args.copied, source=args.source)
    return create.claim_copied(root, release), args.remote


def _install(root: Path) -> int:
    import subprocess

    return subprocess.call([str(root / LAUNCHER), "install", f"--wiki={root}"])


def _next_steps(root: Path, installs: bool) -> str:
    install = "" if installs else "\n  .lore/lore install                      # connect your agent"
    return f"""
Next:
  cd {shlex.quote(str(root))}{install}
  .lore/lore new concept "First idea"     # write a page
  .lore/lore sync                         # commit it, and push if there is a remote
  .lore/lore --help                       # see the rest"""
