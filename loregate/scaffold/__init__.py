"""Making a wiki, upgrading it, adopting a vault and exporting one.

`template` fetches Loregate's source, and `release` renders it into one wiki's files. `create`,
`upgrade` and `adopt/` write those files; `migration` lists what a new schema asks of the pages.
"""
