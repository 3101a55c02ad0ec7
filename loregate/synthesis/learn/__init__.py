"""`lore learn`: proposals for rules and pages, from what a machine's agents have kept.

`history` finds the files, and `transcripts` reads conversations from them as a stream. `repeats`
gathers the corrections, and `lessons` asks a model for decisions and lessons. `proposals` puts
what is new in review/, and `run` takes these steps in order.
"""
