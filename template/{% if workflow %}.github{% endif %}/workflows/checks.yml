# Runs the commit checks again on GitHub, because `git commit --no-verify` skips them locally.
# This file is yours. Delete it if you do not want it.
name: Checks
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Check what was pushed
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          if git cat-file -e "$BASE^{commit}" 2>/dev/null; then
            git reset --soft "$BASE"
            .lore/lore --python -m pre_commit run --all-files
          else
            .lore/lore lint
          fi
