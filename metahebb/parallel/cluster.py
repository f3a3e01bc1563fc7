"""Map a function over a Ray cluster, as `Workers` does over local processes."""

import functools
import importlib.metadata
import logging
import threading
from collections.abc import Callable, Sequence
from typing import Any

from metahebb.errors import InputError, RunError
from metahebb.parallel.workers import WORKER_ENVIRONMENT, Workers, tune_process
from metahebb.system.extras import require

_CONNECT_SECONDS = 15
_RETRIES = 3
_MATCHING = ("metahebb", "jax", "jaxlib", "gymnasium", "mujoco", "numpy")


class Cluster(Workers):
    """`share` is the part of the cluster's cores for which work is cut."""

    remote = True

    def __init__(self, address: str, share: float = 1.0) -> None:
        ray = require("ray", "--cluster", "ray")
        self._ray, self._owned = ray, not ray.is_initialized()
        if self._owned:
            self._connect(address)
        self.cores = int(ray.cluster_resources().get("CPU", 0))
        if not self.cores:
            self.close()
            raise InputError(f"the Ray cluster at {address} has no CPUs")
        self.count, self._versions = max(1, min(self.cores, round(share * self.cores))), _versions()
        options = {"max_retries": _RETRIES, "runtime_env": {"env_vars": WORKER_ENVIRONMENT}}
        self._task: Any = ray.remote(num_cpus=1, **options)(_call)  # type: ignore[call-overload]

    def _connect(self, address: str) -> None:
        outcome: list[object] = []

        def connect() -> None:
            try:
                outcome.append(self._ray.init(address, logging_level=logging.CRITICAL))
            except Exception as error:
                outcome.append(error)

        # Ray itself would go on trying for minutes.
        thread = threading.Thread(target=connect, daemon=True)
        thread.start()
        thread.join(_CONNECT_SECONDS)
        if not outcome or isinstance(outcome[0], Exception):
            reason = str(outcome[0]).partition("\n")[0] if outcome else "it does not answer"
            raise InputError(
                f"cannot reach a Ray cluster at {address}: {reason}; "
                "start one with `ray start --head`, and run this on one of its nodes"
            )

    def start(self) -> None:
        """Ray starts its processes as they are needed."""

    def share[T](self, value: T) -> T:
        return self._ray.put(value)  # type: ignore[return-value]

    def map[T](self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
        ray, idle = self._ray, self._slots()
        tasks: list[Any] = []
        running: dict[Any, Any] = {}
        try:
            for arguments in calls:
                if not idle:
                    (done,), _ = ray.wait(list(running))
                    ray.get(done)  # an error need not wait for the other calls
                    idle.append(running.pop(done))
                slot = idle.pop()
                tasks.append(slot.remote(self._versions, function, *arguments))
                running[tasks[-1]] = slot
            return ray.get(tasks)
        except BaseException as error:
            for task in tasks:
                ray.cancel(task, force=True)
            if isinstance(error, InputError | RunError):
                raise error.cause from None  # type: ignore[union-attr]
            if isinstance(error, ray.exceptions.RayError):
                raise RunError(f"the cluster could not finish a block: {error}") from None
            raise

    def _slots(self) -> list[Any]:
        """Something to submit to for each core, which takes one call at a time.

        Ray's own queue reorders calls, and its view of the nodes lags enough to pile them on one.
        """
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        if self.count < self.cores:  # other drivers share the cluster, and fill the gaps
            return [self._task] * self.count
        slots = []
        for node in self._ray.nodes():
            place = NodeAffinitySchedulingStrategy(
                node["NodeID"], soft=True, _spill_on_unavailable=True
            )
            cores = int(node["Resources"].get("CPU", 0)) if node["Alive"] else 0
            slots += [self._task.options(scheduling_strategy=place)] * cores
        return slots or [self._task]

    def close(self) -> None:
        if self._owned:
            self._ray.shutdown()


def make_workers(workers: int | None, cluster: str | None) -> Workers:
    if cluster is not None and workers is not None:
        raise InputError("--workers is for local runs; a cluster uses all of its cores")
    return Workers(workers) if cluster is None else Cluster(cluster)


@functools.cache
def _versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in _MATCHING}


def _call[T](versions: dict[str, str], function: Callable[..., T], *arguments: Any) -> T:
    for name, version in _versions().items():
        if version != versions[name]:
            raise InputError(f"a node has {name} {version}, and the driver has {versions[name]}")
    tune_process()
    return function(*arguments)
