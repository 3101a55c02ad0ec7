"""What the checks of pages and of rules, and a migration, share about a page's fields."""

from loregate.gate.check import Rule
from vault.layout import is_feedback
from vault.schemas import Flaw
from vault.snapshot import Snapshot

FIELD_RULES = {
    "missing-field": Rule("error", "A field that the page's type requires is absent or empty."),
    "invalid-field": Rule("error", "A field's value does not fit its schema."),
}


def without_own_fields(snapshot: Snapshot, path: str, flaws: list[Flaw]) -> list[Flaw]:
    """Return `flaws` less the bad values of fields that the setting `own_fields` exempts.

    A rule's fields and a page's visibility are always checked.
    """
    if is_feedback(path):
        return flaws
    own = set(snapshot.settings["pages"]["own_fields"]) - {"visibility_scope"}
    return [flaw for flaw in flaws if flaw.missing or not flaw.path or flaw.path[0] not in own]
