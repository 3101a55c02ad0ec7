#!/bin/sh
# Loregate's git hook. It is rewritten on upgrade, so keep your own in NAME.before-lore.
# Git skips pre-commit for a merge with no conflict, and for a conflict resolved in a rebase.
hook=${0%.legacy}
status=0
if [ -x "$hook.before-lore" ]; then "$hook.before-lore" "$@" || status=1; fi

if [ "${hook##*/}" = prepare-commit-msg ]; then
    # Only `git rebase --continue`: a commit that the user types has no such action.
    [ -n "${GIT_REFLOG_ACTION:-}" ] && [ -x .lore/lore ] || exit $status
    [ -e "$(git rev-parse --git-path rebase-merge/stopped-sha)" ] || exit $status
fi

# With PRE_COMMIT set, the first check does the work of all four.
for gate in schema feedback-gate managed-block integrity; do
    PRE_COMMIT=1 .lore/lore check $gate || status=1
done
exit $status
