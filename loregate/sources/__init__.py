"""Documents as immutable sources: fetch, extract, store, and verify quotes of them.

A document goes through `acquire` (which calls `fetch` and `extract`) and then `store`. Each kind of
document has its module in `formats/`. `text` is the stored form, and `library` finds it in a wiki.
`verify` judges a citation with the matcher in `quotes`, which compares `words`.
"""
