"""The memory and cores that this job may use, under a container, a scheduler or `ulimit`."""

import os
from collections.abc import Iterator
from pathlib import Path

import loky
import psutil

from metahebb.errors import InputError

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For cgroup v2 and v1: its folder, the file of the limit, and the memory that cannot be reclaimed.
_CGROUP_FILES = {
    "": ("", "memory.max", ("anon", "shmem")),
    "memory": ("memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")),
}


def available_memory() -> int:
    """The bytes that this process and its workers may still take between them."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_room(), *_slurm_room()]))


def require_room(needed: int, what: str, advice: str) -> None:
    """Refuse work that would not fit in this process."""
    free = max(0, min([available_memory(), *_ulimit_room()]))
    if needed > free:
        raise InputError(f"{what} needs {_size(needed)}, and {_size(free)} are free; {advice}")


def available_cores() -> int:
    """Slurm need not confine a job to the cores that it was granted."""
    granted = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")
    return min(loky.cpu_count(), granted or 2**31)


def _cgroup_room() -> Iterator[int]:
    """Under this process's group and each above it. A container shows its own group as the root."""
    lines = MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        for controller in _CGROUP_FILES.keys() & controllers.split(","):
            folder, limit_file, counters = _CGROUP_FILES[controller]
            own = Path(group.lstrip("/"))
            for level in own, *own.parents:
                try:
                    limit = (CGROUPS / folder / level / limit_file).read_text().strip()
                    words = (CGROUPS / folder / level / "memory.stat").read_text().split()
                except OSError:
                    continue
                if limit.isdigit():
                    used = dict(zip(words[::2], words[1::2], strict=True))
                    yield int(limit) - sum(int(used.get(counter, 0)) for counter in counters)


def _slurm_room() -> Iterator[int]:
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * (
        _slurm("CPUS_ON_NODE") or _slurm("CPUS_PER_TASK") or 1
    )
    if megabytes:
        yield megabytes * 2**20 - psutil.Process().memory_info().rss


def _slurm(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdigit() else 0


def _ulimit_room() -> Iterator[int]:
    """Under `ulimit -v` and `-d`, which hold for each process alone. Only Linux enforces them."""
    if psutil.LINUX:
        process = psutil.Process()
        held = process.memory_info()
        for kind, used in (psutil.RLIMIT_AS, held.vms), (psutil.RLIMIT_DATA, held.data):
            if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                yield limit - used


def _size(count: int) -> str:
    return f"{count / 1e9:,.{0 if count >= 1e10 else 1 if count >= 1e8 else 3}f} GB"
