"""An agent's sessions: their state, the context that they are given, resume and crystallize."""
