"""Guard work with an env against its exceptions, its warnings and its hangs."""

from collections.abc import Iterator
from contextlib import contextmanager

import mujoco

from metahebb.errors import users_code
from metahebb.system.watchdog import watchdog
from metahebb.tasks.isolation import keeping_globals


@contextmanager
def quiet_physics() -> Iterator[None]:
    """Keep MuJoCo's warnings off the console and out of MUJOCO_LOG.TXT: blow-ups are counted."""
    before, quiet = mujoco.MjLogConfig.get(), mujoco.MjLogConfig.get()
    quiet.logto_console = quiet.logto_file = False
    quiet.set()
    try:
        yield
    finally:
        before.set()


@contextmanager
def simulating(timeout: float | None) -> Iterator[None]:
    """Guard work with an env against its exceptions, its warnings and its hangs."""
    with users_code(), keeping_globals(), quiet_physics(), watchdog.watching(timeout):
        yield
