"""Map a function over local worker processes.

Each worker is a plain subprocess on a pair of pipes. The process pools of the standard library and
of loky pass each call through shared queues, which outlive a kill as leaked semaphores.
"""

import concurrent.futures
import contextlib
import functools
import gc
import importlib
import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import IO, Any, Self

from metahebb.errors import InputError, RunError
from metahebb.system.limits import available_cores, available_memory
from metahebb.system.watchdog import watchdog

MOST_WORKERS = 1024
WORKER_BYTES = 400 * 2**20
# Each worker has one core, and threads inside it would only fight for the others.
WORKER_ENVIRONMENT = {
    "PJRT_NPROC": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
}
# A study's drivers may share a GPU, of which JAX would give three quarters to the first.
_DRIVER_ENVIRONMENT = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


def worker_count(requested: int | None) -> int:
    """One for each usable core, as far as half of the free memory allows."""
    if requested is None:
        return max(1, min(available_cores(), available_memory() // (2 * WORKER_BYTES)))
    most = max(1, min(MOST_WORKERS, available_memory() // WORKER_BYTES))
    if not 1 <= requested <= most:
        raise InputError(f"workers should be from 1 to {most} in this memory, not {requested}")
    return requested


@functools.cache
def tune_process() -> None:
    """Prepare this process to be a worker."""
    # Handing each step to JAX's one other thread would cost four times the step itself.
    importlib.import_module("jax").config.update("jax_cpu_enable_async_dispatch", False)
    importlib.import_module("metahebb.rollout.runner")
    watchdog.enabled = True
    gc.freeze()  # or each full collection walks all of JAX, for a tenth of a second
    gc.set_threshold(10_000)


def _widen(pipe: IO[bytes] | None, count: int) -> None:
    """Linux's 64 kB slow large genomes. It gives a user 1 MB for a pipe, and 64 MB for them all."""
    if sys.platform == "linux" and pipe:
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, min(2**20, max(2**16, 2**23 // count)))


class Workers:
    """Fresh interpreters that never import `__main__`, and that die with this process."""

    remote = False  # whether the workers lack this machine's files

    def __init__(self, count: int | None = None, *, one_thread: bool = True) -> None:
        self.count = worker_count(count)
        self._environment = WORKER_ENVIRONMENT if one_thread else _DRIVER_ENVIRONMENT
        self._processes: list[Any] = []

    def start(self) -> None:
        """Start the processes, if they are not running, and do not wait for them."""
        if self._processes:
            return
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._threads = concurrent.futures.ThreadPoolExecutor(self.count)
        for _ in range(self.count):
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "metahebb.parallel.worker_main", str(os.getpid())],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | self._environment | {"PYTHONPATH": path},
                # Ctrl-C is for the driver alone to handle.
                process_group=0 if os.name == "posix" else None,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            _widen(process.stdin, self.count)
            self._processes.append(process)
            self._idle.put(process)

    def share[T](self, value: T) -> T:
        """A stand-in for a value that many calls take as an argument."""
        return value

    def map[T](self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
        """The results in order. The first exception ends all the calls."""
        self.start()
        try:
            futures = [self._threads.submit(self._call, function, each) for each in calls]
            for future in concurrent.futures.wait(futures, return_when="FIRST_EXCEPTION").done:
                future.result()
            return [future.result() for future in futures]
        except BaseException:
            self.close()
            raise

    def _call[T](self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        process = self._idle.get()
        try:
            pickle.dump((function, arguments), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            raise RunError(
                f"a worker died with status {process.wait()}: "
                "the env crashed or hung for task.timeout seconds, or the system ran out of memory"
            ) from None
        finally:
            self._idle.put(process)
        if error:
            raise error
        return result

    def close(self) -> None:
        processes, self._processes = self._processes, []
        for process in processes:
            process.kill()
        if processes:
            self._threads.shutdown(cancel_futures=True)
        for process in processes:
            with contextlib.suppress(OSError), process:  # closes the pipes, and reaps it
                pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
