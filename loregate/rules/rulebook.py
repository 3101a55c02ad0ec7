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

RuleSource = Literal["worktree", "head"]
_RulesAndSkipped = tuple[list[Rule], list[Skipped]]


class Rulebook(NamedTuple):
    """A wiki's rules, and where its projects are on this machine."""

    wiki_id: str
    rules: list[Rule]  # for this machine, best first; for an invalid page, its last valid one
    skipped: list[Skipped]
    checkouts: dict[str, list[Path]]  # by project; a folder need not exist
    cap: int
    aliases: Mapping[str, str] = {}  # the slug behind each path in [rules.scopes], by scope_key

    @property
    def global_rules(self) -> list[Rule]:
        """The rules of the global layer that are within the cap."""
        return [rule for rule in self.rules if rule.is_global][: self.cap]


def read_rulebook(wiki: Wiki, source: RuleSource = "worktree") -> Rulebook:
    """Return the rulebook of the working tree, or of the last commit."""
    return _book(wiki, _read_head(wiki) if source == "head" else _read_rules(working_tree(wiki)))


def rulebook_of(snapshot: Snapshot) -> Rulebook:
    """Return the rulebook of a snapshot."""
    return _book(snapshot.wiki, _read_rules(snapshot))


def project_names(wiki: Wiki) -> dict[str, str]:
    """Return the slug behind each folded name that a scope may use. Hypomnema's are paths."""
    known = projects(wiki)
    names = {path_id(os.path.expanduser(each.working_dir.rstrip("/"))): each.slug for each in known}
    names |= wiki.settings["rules"]["scopes"] | {each.slug: each.slug for each in known}
    return {scope_key(name): slug for name, slug in names.items() if name}


def scope_key(name: str) -> str:
    """Return the form in which the names in scopes compare."""
    return fold(path_id(name) if name.startswith("-") else name)


def _book(wiki: Wiki, read: _RulesAndSkipped) -> Rulebook:
    valid, skipped = read
    names = project_names(wiki)
    folders = checkouts(wiki)
    rules = [_with_slug(rule, names) for rule in ranked(valid)]
    for project in projects(wiki):
        if os.path.isabs(named := os.path.expanduser(project.working_dir)) and "\0" not in named:
            folders.setdefault(project.slug, []).append(Path(named))
    settings = wiki.settings["rules"]
    aliases = {scope_key(name): slug for name, slug in settings["scopes"].items()}
    return Rulebook(wiki.id, rules, skipped, folders, settings["global_cap"], aliases)


def _with_slug(rule: Rule, names: dict[str, str]) -> Rule:
    """Return the rule with its project's slug in its scope, whatever name it used."""
    key = scope_key(rule.project)
    return rule._replace(scope=f"project:{names.get(key, key)}") if key else rule


def _read_head(wiki: Wiki) -> _RulesAndSkipped:
    """Return the committed rules, for one git call when none has changed.

    If git fails so does this, since "no rules" would take them all out of the agents' files.
    """
    inputs = (layout.FEEDBACK_FOLDER.rstrip("/"), layout.SETTINGS_FILE, layout.IGNORE_FILE)
    try:
        key = f"{device()} {git(wiki.root, 'ls-tree', 'HEAD', '--', *inputs).decode()}"
    except GitError:
        if git_line(wiki.root, "rev-list", "--all", "--count") == "0":
            cause = "The wiki has no commit yet, so no rule is in use. `lore sync` makes the first."
            raise GitError(cause) from None
        raise
    cache = Cache(wiki.state, "rules", code_stamp("loregate/rules"))
    return cache.latest(key, lambda: _read_rules(committed(wiki)))


def _read_rules(snapshot: Snapshot) -> _RulesAndSkipped:
    """Return the rules that hold on this machine, and why each other page is skipped."""
    rules = []
    skipped = []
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
            rule = Rule.of(path, snapshot.fields(path))
            rules.append(rule)
            if refusal := rule.why_not_promoted():
                skipped.append(Skipped(rule.slug, "gate", *refusal))
    return rules, skipped


def _last_valid(snapshot: Snapshot, path: str) -> Rule | None:
    """Return the rule as last committed valid, unless it was removed or made private since."""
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
    """Return a problem if a summary, which is what gets projected, holds a credential."""
    allowed = snapshot.settings["secrets"]["allow"]
    for key in SUMMARIES:
        if scan(snapshot.fields(path).get(key, ""), allowed):
            line = snapshot.page(path).line_of(key)
            return Problem(line, "secret", f"`{key}` holds a credential.", "Take it out.")
    return None
