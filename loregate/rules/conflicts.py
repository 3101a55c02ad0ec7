"""Hand edits of our blocks."""

CONFLICT = "CONFLICT_MANUAL_EDIT"
REMEDY = (
    "Run `lore feedback-sync --import` to keep the edit as a draft page, "
    "or `lore feedback-sync --discard` to drop it."
)
