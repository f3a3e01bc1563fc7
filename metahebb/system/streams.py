"""Keep what an env prints out of a stream that a program reads."""

import os
import sys
from typing import IO


def divert_stdout() -> IO[bytes]:
    """The real stdout. All other output, even a C library's at exit, now goes to stderr."""
    real = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return real
