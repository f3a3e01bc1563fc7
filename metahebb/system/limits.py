"""How much memory this process may use."""

from pathlib import Path

import psutil


def available_memory() -> int:
    """What the system has free, within any limit that a container sets."""
    free, limit = psutil.virtual_memory().available, Path("/sys/fs/cgroup/memory.max")
    cap = limit.read_text().strip() if limit.exists() else ""
    return int(min(free, int(cap)) if cap.isdigit() else free)
