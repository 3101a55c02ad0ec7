"""The reader's screens. A view takes a `Visit` and returns a response; app.py routes to it."""
