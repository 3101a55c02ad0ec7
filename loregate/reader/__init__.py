"""The reader in the browser, `lore serve`."""
