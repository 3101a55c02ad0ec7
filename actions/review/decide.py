"""Accept or reject what waits in review/."""

from shlex import quote

from actions.change import Outcome, editing
from actions.review.format import read_proposal
from actions.review.propose import REJECTED
from actions.review.queue import find_item
from actions.review.quotes import INGEST, check_quotes
from actions.review.rebase import check_target, is_setting, rebased
from actions.trash import keep_uncommitted
from vault.errors import LoreError
from vault.wiki import Wiki


def accept(wiki: Wiki, name: str, *, settings: bool = False, dry_run: bool = False) -> Outcome:
    """Apply a proposal through the gate. Only with `settings` may it change code or settings."""
    with editing(wiki) as change:
        item = find_item(wiki, name)
        proposal = read_proposal(item.path, change.read(item.path) or b"")
        if proposal is None:
            raise LoreError(f"{item.path} is a plain file, not a proposal.", item.reason)
        for edit in proposal.edits:
            check_target(wiki, edit.path)
            if is_setting(edit.path) and not settings:
                hint = f"Read its diff, then run: lore review accept {quote(item.id)} --settings"
                raise LoreError(f"This would change {edit.path}, a setting or code.", hint)
            if (new := rebased(edit, change.read(edit.path))) is None:
                change.delete(edit.path)
            else:
                change.write(edit.path, new)
        if proposal.origin == INGEST:
            check_quotes(change, proposal, item.path)
        change.delete(item.path)
        change.log("review", f"accepted `{item.id}`")
        if not dry_run:
            keep_uncommitted(wiki, item.files)
        return change.apply(dry_run=dry_run)


def reject(wiki: Wiki, name: str, *, dry_run: bool = False) -> Outcome:
    with editing(wiki) as change:
        item = find_item(wiki, name)
        change.delete(item.path)
        change.log("review", f"{REJECTED} `{item.id}`")
        if not dry_run:
            keep_uncommitted(wiki, [item.path])
        return change.apply(dry_run=dry_run)
