"""End a process whose env has stopped answering, and show where it stopped.

Only workers and the command line may end in this way. A notebook or a script never does.
"""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2


class _Watchdog:
    def __init__(self) -> None:
        self.enabled = False
        self._seconds: float | None = None
        self._fed = 0.0

    @contextmanager
    def watching(self, seconds: float | None) -> Iterator[None]:
        """With None, stop watching for a while."""
        outer = self._seconds
        self._set(seconds if self.enabled else None)
        try:
            yield
        finally:
            self._set(outer)

    def feed(self) -> None:
        """Say that the env has answered. Winding the timer costs a thread, so it is seldom done."""
        if self._seconds is not None and time.monotonic() - self._fed > self._seconds / 10:
            self._set(self._seconds)

    def _set(self, seconds: float | None) -> None:
        if seconds is not None:
            # Its thread needs no interpreter lock, which a hang in compiled code may hold.
            faulthandler.dump_traceback_later(1.1 * seconds, exit=True, file=_STDERR)
        elif self._seconds is not None:
            faulthandler.cancel_dump_traceback_later()
        self._seconds, self._fed = seconds, time.monotonic()


watchdog = _Watchdog()
