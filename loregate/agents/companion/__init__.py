"""Keep an agent's extensions, instructions and settings the same on every machine."""
