"""Make Python survive a damaged `.pyc`, by compiling that module from its source again.

On a full disk, or under `ulimit -f`, Python can save half of a `.pyc`, and then fails on it in
every later run. This file is never imported, since its own `.pyc` could be the damaged one: each
process runs its text before its first import.
"""

import _frozen_importlib_external as importing  # `importlib.machinery`, but loaded already
import posix

_load_code = importing.SourceFileLoader.get_code


def _load_or_compile(self: importing.SourceFileLoader, fullname: str) -> object:
    try:
        return _load_code(self, fullname)
    except (EOFError, ValueError, TypeError):  # what `marshal` raises
        source = self.get_filename(fullname)
        try:  # noqa: SIM105 - importing contextlib could fail in the same way
            posix.unlink(importing.cache_from_source(source))
        except OSError:
            pass
        return self.source_to_code(self.get_data(source), source)


importing.SourceFileLoader.get_code = _load_or_compile  # type: ignore[assignment, method-assign]
