"""The one place that chooses between the two back ends. On POSIX these names are the standard library's own."""

import sys

if sys.platform == "win32":
    from assist.system.windows import calls as os
    from assist.system.windows import locking as fcntl
    from assist.system.windows.clock import seconds_of, wall_of
else:
    import fcntl
    import os
    from datetime import datetime

    wall_of, seconds_of = datetime.fromtimestamp, datetime.timestamp

IS_WINDOWS = sys.platform == "win32"

__all__ = ["IS_WINDOWS", "fcntl", "os", "seconds_of", "wall_of"]
