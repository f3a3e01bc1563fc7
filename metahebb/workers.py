"""Map a function over local worker processes."""

import concurrent.futures
import importlib
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import loky
import psutil

from metahebb.errors import InputError, RunError

T = TypeVar("T")

MOST_WORKERS = 1024
WORKER_BYTES = 400 * 2**20
# Each worker has one core, and threads inside it would only fight for the others.
WORKER_ENVIRONMENT = {
    "PJRT_NPROC": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}


def available_memory() -> int:
    return int(psutil.virtual_memory().available)


def worker_count(requested: int | None) -> int:
    """One for each usable core, as far as half of the free memory allows."""
    if requested is None:
        return max(1, min(loky.cpu_count(), available_memory() // (2 * WORKER_BYTES)))
    most = max(1, min(MOST_WORKERS, available_memory() // WORKER_BYTES))
    if not 1 <= requested <= most:
        raise InputError(f"workers should be from 1 to {most} in this memory, not {requested}")
    return requested


class Workers:
    """Fresh interpreters that never import `__main__`, and that die with this process."""

    def __init__(self, count: int | None = None) -> None:
        self.count = worker_count(count)
        self._executor: Any = None

    def start(self) -> None:
        """Start the processes, if they are not running, and do not wait for them."""
        if self._executor is None:
            # loky replaces a worker that has grown, which loses nothing.
            warnings.filterwarnings("ignore", message="A worker stopped while some jobs")
            self._executor = loky.ProcessPoolExecutor(
                self.count, initializer=_serve, initargs=(os.getpid(),), env=WORKER_ENVIRONMENT
            )
            self._executor.submit(int)

    def map(self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
        """The results in order. The first exception ends all the calls."""
        self.start()
        try:
            futures = [self._executor.submit(function, *arguments) for arguments in calls]
            done, _ = concurrent.futures.wait(futures, return_when="FIRST_EXCEPTION")
            for future in done:
                future.result()
            return [future.result() for future in futures]
        except BaseException as error:
            self.close()
            if isinstance(error, concurrent.futures.BrokenExecutor):
                codes = str(error).partition("exit codes of the workers are ")[2].split("\n")[0]
                raise RunError(
                    f"a worker died {codes}: the env crashed, or the system ran out of memory"
                ) from None
            raise error from None

    def close(self) -> None:
        if self._executor is not None:
            executor, self._executor = self._executor, None
            executor.shutdown(kill_workers=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _serve(driver: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the driver to handle
    os.dup2(2, 1)  # what an env prints must not end up in the driver's JSON
    threading.Thread(target=_die_with, args=(driver,), daemon=True).start()
    importlib.import_module("metahebb.blocks")  # while the driver is still busy starting


def _die_with(driver: int) -> None:
    try:
        process = psutil.Process(driver)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    finally:
        os._exit(1)
