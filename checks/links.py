"""Links lead somewhere. One to a page not yet written is a warning; breaking one is an error."""

from collections.abc import Iterator
from functools import cache

from loregate.gate.check import Check, Finding, Rule, Scope
from vault.layout import is_markdown, is_source
from vault.links.resolver import link_name
from vault.pages.anchors import has_anchor
from vault.pages.page import BLOCK, Link
from vault.snapshot import Snapshot
from vault.text import text_as_saved

_BAR_HINT = "Write it as `\\|`, or run `lore repair`."


def run(scope: Scope) -> Iterator[Finding]:
    """Yield the broken links in the files to check, and those that the change breaks."""
    now = scope.now
    origin = cache(scope.origin)
    mendable = cache(lambda path: _mendable_links(now, path))
    disturbed = [] if scope.is_lint else list(_disturbed(scope))
    own = set(scope.paths)
    names = scope.link_names(disturbed)
    for path in scope.linkers(disturbed):
        for link in now.page(path).links:
            if path not in own and link_name(link.target) not in names:
                continue
            if link.bare_bar:
                message = f"The bar in {link.shown} splits the table cell."
                yield Finding(path, link.line, "table-bar", message, _BAR_HINT)
            if not _works(now, link, path):
                old = origin(path) if scope.changed else None
                is_new = old and _worked(scope, link, old) and link in mendable(path)
                yield _broken(scope, link, path, old if is_new else None)


def _disturbed(scope: Scope) -> Iterator[str]:
    """Yield the files whose change can break a link in a page that was not touched."""
    now, before = scope.now, scope.before
    yield from scope.removed
    for path in scope.paths:
        if path not in before.files:
            if len(now.resolver.namesakes(path)) > 1:
                yield path
        elif _has_anchors(path) and before.page(path).anchors - now.page(path).anchors:
            yield path


def _has_anchors(path: str) -> bool:
    """Return whether anchors into this file are checked here.

    A source's `#page=3` is the citation check's business, and logs are never parsed.
    """
    return is_markdown(path) and not is_source(path) and not path.startswith((".", "log.md"))


def _works(snapshot: Snapshot, link: Link, path: str) -> bool:
    """Return whether a link in `path` leads to a file, and to its anchor if it has one."""
    target = snapshot.resolver.resolve(link, path)
    if target is None:
        return snapshot.resolver.is_beyond(link, path)
    if not link.anchor or not _has_anchors(target) or target in snapshot.symlinks:
        return True
    return has_anchor(snapshot.page(target), link.anchor)


def _worked(scope: Scope, link: Link, old_path: str) -> bool:
    """Return whether the page had this link before the change, and it worked."""
    before = scope.before
    if before.resolver.resolve(link, old_path) is None or not _works(before, link, old_path):
        return False
    return any(old[:2] == link[:2] for old in before.page(old_path).links)


def _mendable_links(snapshot: Snapshot, path: str) -> set[Link]:
    """Return the links that `lore mv` mends. To break one in a template's code is no error."""
    from vault.links.editing import editable_links  # it loads YAML, which few commits need

    return set(editable_links(snapshot.page(path), text_as_saved(snapshot.read(path))))


def _broken(scope: Scope, link: Link, path: str, old_path: str | None) -> Finding:
    """Word a link that does not work. `old_path` is where the page was, if it worked there."""
    target = scope.now.resolver.resolve(link, path)
    if old_path:
        lost = scope.before.resolver.resolve(link, old_path)
        cause = f"{target} no longer has that section" if target else f"it led to {lost}"
        hint = "Update the link, or undo the change. `lore mv` and `lore rm` keep links whole."
        message = f"This change breaks {link.shown}: {cause}."
        return Finding(path, link.line, "broken-link", message, hint, "error")
    if target:
        message = f"{link.shown} names no section of its page."
        hint = f"See the headings of {target}."
    elif link.form == BLOCK:
        message = f"{link.shown} names no block."
        hint = "Give the block its `id::` again, or remove the reference."
    else:
        namesakes = scope.now.resolver.namesakes(link_name(link.target))
        message = f"{link.shown} leads to nothing yet."
        hint = (
            f"Did you mean {namesakes[0]}?" if namesakes else "Write that page, or mend the link."
        )
    return Finding(path, link.line, "broken-link", message, hint)


CHECK = Check(
    "integrity",
    {
        "broken-link": Rule(
            "warning",
            "A link leads to no file, heading or block. It is an error if the change broke it.",
        ),
        "table-bar": Rule("warning", "A link's alias bar in a table row is not escaped."),
    },
    run,
)
