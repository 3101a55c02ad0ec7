"""One module per check: a snapshot in, findings out.

A module here is found by its `CHECK` (see `loregate.gate.check`). Every commit imports them all,
so import anything heavy inside the function that needs it.
"""

import vault  # noqa: F401 (it forwards the old paths of this package)
