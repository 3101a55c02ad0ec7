"""All that projection needs to know of a wiki."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from loregate.rules.claude import path_id
from loregate.rules.rule import PRIVATE, Rule, Skipped, feedback_paths, first_fault, ranked, slug_of
from vault import layout
from vault.cache import Cache, code_stamp
from vault.errors import Problem
from vault.git import GitError, committed_versions, git, git_line
from vault.machine import device
from vault.pages.page import SUMMARIES
from vault.projects import checkouts, projects
from vault.secrets import mask, scan
from vault.snapshot import Snapshot, committed, working_tree
from vault.text import fold
from vault.visibility import is_for_this_machine
from vault.wiki import Wiki

Source = Literal["worktree", "head"]
_Read = tuple[list[Rule], list[Skipped]]


class Rulebook(NamedTuple):
    wiki_id: str
    rules: list[Rule]  # for this machine, best first; for an invalid page, its last valid one
    skipped: list[Skipped]
    checkouts: dict[str, list[Path]]  # by project; a folder need not exist
    cap: int
    aliases: Mapping[str, str] = {}  # the slug behind each path in [rules.scopes], by scope_key


def read_rulebook(wiki: Wiki, source: Source = "worktree") -> Rulebook:
    return _book(wiki, _read_head(wiki) if source == "head" else _read(working_tree(wiki)))


def rulebook_of(snapshot: Snapshot) -> Rulebook:
    return _book(snapshot.wiki, _read(snapshot))


def project_names(wiki: Wiki) -> dict[str, str]:
    """The slug behind each folded name that a scope may use. Hypomnema's names are paths."""
    known = projects(wiki)
    names = {path_id(os.path.expanduser(each.working_dir.rstrip("/"))): each.slug for each in known}
    names |= wiki.settings["rules"]["scopes"] | {each.slug: each.slug for each in known}
    return {scope_key(name): slug for name, slug in names.items() if name}


def scope_key(name: str) -> str:
    return fold(path_id(name) if name.startswith("-") else name)


def _book(wiki: Wiki, read: _Read) -> Rulebook:
    names, folders = project_names(wiki), checkouts(wiki)
    rules = [_with_slug(rule, names) for rule in ranked(read[0])]
    for project in projects(wiki):
        if os.path.isabs(named := os.path.expanduser(project.working_dir)) and "\0" not in named:
            folders.setdefault(project.slug, []).append(Path(named))
    settings = wiki.settings["rules"]
    aliases = {scope_key(name): slug for name, slug in settings["scopes"].items()}
    return Rulebook(wiki.id, rules, read[1], folders, settings["global_cap"], aliases)


def _with_slug(rule: Rule, names: dict[str, str]) -> Rule:
    key = scope_key(rule.project)
    return rule._replace(scope=f"project:{names.get(key, key)}") if key else rule


def _read_head(wiki: Wiki) -> _Read:
    """One git call when no rule has changed. If git fails so does this: no answer is not "none"."""
    inputs = (layout.FEEDBACK_FOLDER.rstrip("/"), layout.SETTINGS_FILE, layout.IGNORE_FILE)
    try:
        key = f"{device()} {git(wiki.root, 'ls-tree', 'HEAD', '--', *inputs).decode()}"
    except GitError:
        if git_line(wiki.root, "rev-list", "--all", "--count") == "0":
            cause = "The wiki has no commit yet, so no rule is in use. `lore sync` makes the first."
            raise GitError(cause) from None
        raise
    cache = Cache(wiki.state, "rules", code_stamp("loregate/rules"))
    return cache.latest(key, lambda: _read(committed(wiki)))


def _read(snapshot: Snapshot) -> _Read:
    rules, skipped = [], []
    for path in feedback_paths(snapshot):
        fault = first_fault(snapshot, path) or _credential(snapshot, path)
        if fault:
            kind = "private" if fault.rule == PRIVATE else "invalid"
            reason = f"{path}:{fault.line}: {fault.message}"
            if kind == "invalid" and (earlier := _last_valid(snapshot, path)):
                rules.append(earlier)
                reason += " Its last valid version holds."
            skipped.append(Skipped(slug_of(path), kind, mask(reason), mask(fault.hint)))
        elif not is_for_this_machine(snapshot.fields(path)):
            skipped.append(Skipped(slug_of(path), "elsewhere", "It is for another machine."))
        else:
            rules.append(rule := Rule.of(path, snapshot.fields(path)))
            if refusal := rule.why_not_promoted():
                skipped.append(Skipped(rule.slug, "gate", *refusal))
    return rules, skipped


def _last_valid(snapshot: Snapshot, path: str) -> Rule | None:
    """The rule as it was last committed valid, unless it was removed or made private since."""
    wiki = snapshot.wiki
    if wiki.git_dir is None:
        return None
    for data in committed_versions(wiki.root, path):
        if data is None:
            return None
        then = snapshot.changed({path: data})
        fault = first_fault(then, path) or _credential(then, path)
        if fault is None:
            fields = then.fields(path)
            return Rule.of(path, fields) if is_for_this_machine(fields) else None
        if fault.rule == PRIVATE:
            return None
    return None


def _credential(snapshot: Snapshot, path: str) -> Problem | None:
    allowed = snapshot.settings["secrets"]["allow"]
    for key in SUMMARIES:
        if scan(snapshot.fields(path).get(key, ""), allowed):
            line = snapshot.page(path).line_of(key)
            return Problem(line, "secret", f"`{key}` holds a credential.", "Take it out.")
    return None
