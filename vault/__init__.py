"""The ground floor, with no feature in it: files, git, settings, pages, links and secrets."""

from vault.moved import forward_old_paths

forward_old_paths()
