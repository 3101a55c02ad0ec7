#!/bin/sh
# Loregate's git hook. It is rewritten on upgrade, so keep your own in pre-commit.before-lore.
hook=${0%.legacy}
status=0
if [ -x "$hook.before-lore" ]; then "$hook.before-lore" "$@" || status=1; fi

# A later `pre-commit install` renames this file to *.legacy, calls it, and runs the checks itself.
if [ "$hook" != "$0" ]; then
    echo "lore: this git hook sets unstaged edits aside, which can lose a save." \
        "Run \`.lore/lore install --git-only\`." >&2
    exit $status
fi

if [ ! -x .lore/lore ]; then
    echo "lore: the checks cannot run, because .lore/lore is missing or not executable." >&2
    echo "  Restore it with \`git restore --source=HEAD --staged --worktree .lore\`." >&2
    exit 1
fi

# Through the launcher, so that a deleted cache is rebuilt.
.lore/lore --python "$hook.lore.py" --git-hook || status=1
exit $status
