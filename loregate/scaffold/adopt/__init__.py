"""Turn a folder of notes into a wiki, in place, without changing a page.

`run` is the entry. `survey` looks at the folder, `configure` and `habits` find the settings under
which its notes pass, `plan` gathers all that will be written, and `checklist` words what is left.
"""
