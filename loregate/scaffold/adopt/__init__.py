"""Turn a folder of notes into a wiki, in place."""
