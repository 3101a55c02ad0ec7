"""Documents as immutable sources: fetch, extract, store, and verify quotes of them."""
