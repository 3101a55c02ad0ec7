"""Everything that asks a model: ingest, deep lint, ask and eval."""
