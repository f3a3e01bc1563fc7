"""What a run records of its command, libraries and machine."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

from metahebb.runs.formats import FORMAT_VERSION

_LIBRARIES = ("metahebb", "jax", "jaxlib", "evosax", "gymnasium", "mujoco", "numpy")


def describe_run() -> dict[str, Any]:
    command = [Path(sys.argv[0]).name, *sys.argv[1:]]
    return {"format_version": FORMAT_VERSION, "command": command, **describe_machine()}


def describe_machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {
        "versions": {"python": platform.python_version(), **versions},
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "processor": names[0] if names else platform.processor(),
            "cores": os.cpu_count(),
        },
    }
