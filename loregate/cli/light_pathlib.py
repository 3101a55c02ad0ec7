"""Import `pathlib` without `urllib.parse` and `ipaddress`.

Before Python 3.13 it loads both for the sake of `as_uri`, which costs every prompt as much as its
search does. The one function that it wants is fetched when it is first called instead.
"""

import sys
from types import ModuleType

_NAME = "urllib.parse"


class _StandIn(ModuleType):
    @staticmethod
    def quote_from_bytes(data: bytes) -> str:
        from urllib.parse import quote_from_bytes

        return quote_from_bytes(data)


if sys.version_info < (3, 13) and _NAME not in sys.modules:
    sys.modules[_NAME] = _StandIn(_NAME)
    try:
        import pathlib  # noqa: F401
    except ImportError:
        pass  # this version wants more of it, and gets the real one later
    finally:
        del sys.modules[_NAME]
