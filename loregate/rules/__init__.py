"""Corrections as rules, and their projection into the agents' files.

`feedback` records a rule as a page, `rule` validates and ranks it, and `rulebook` reads them all.
`projection` then takes each file that `targets` names, and writes what `plan` decides from:

- `blocks`: what a rule looks like in the file;
- `placement`: where in the file the blocks go, and how many fit;
- `conflicts`: which blocks were edited by hand. `drafts` brings such edits back into the wiki.

`claude` knows where Claude Code keeps its memory and settings, and `denials` puts a project's deny
patterns there. `corrections` notices a correction in a prompt.
"""
