"""What a run records of its command, libraries and machine."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

from metahebb.config.stored import FORMAT_VERSION

_LIBRARIES = ("metahebb", "jax", "jaxlib", "evosax", "gymnasium", "mujoco", "numpy", "llvmlite")


def describe_run(simulator: str) -> dict[str, Any]:
    command = [Path(sys.argv[0]).name, *sys.argv[1:]]
    about = {"format_version": FORMAT_VERSION, "command": command, "simulator": simulator}
    return about | describe_machine()


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """What may change a run's numbers. What an older version did not record is no change."""
    old, new = ({"simulator": d.get("simulator"), **d.get("versions", {})} for d in (before, now))
    return [
        f"{name} {old[name]} is now {value}"
        for name, value in new.items()
        if old.get(name) not in (None, value)
    ]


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
