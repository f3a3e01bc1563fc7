"""A plan in transit to a worker, which opens and compiles it the first time it sees the key."""

import tempfile
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from metahebb.config.paths import moved
from metahebb.rollout.plan import Plan
from metahebb.system.imports import relocated


class PackedPlan:
    """`with_files`, the user's files travel too, for a worker that does not share this disk."""

    def __init__(self, plan: Plan, *, with_files: bool) -> None:
        self.key, self.timeout = uuid.uuid4().hex, plan.config.task.timeout
        self._plan: Plan | None = plan
        self._files = {file: file.read_bytes() for file in plan.files} if with_files else {}
        self._places = relocated(set(self._files), Path())  # needs this disk, to find packages
        self._packed = b""

    def __getstate__(self) -> dict[str, Any]:
        if self._plan and not self._packed:
            # An id that the user's script registered means nothing to a fresh interpreter.
            registration = gym.registry.get(self._plan.config.task.env)
            # Blocks bring their own genomes.
            self._packed = cloudpickle.dumps(
                (replace(self._plan, genome=np.zeros(0)), registration)
            )
        return vars(self) | {"_plan": None}

    def open(self) -> Plan:
        if self._plan:
            return self._plan
        plan, registration = cloudpickle.loads(self._packed)
        if registration is not None:
            gym.registry[registration.id] = registration
        if not self._files:
            return plan
        folder = tempfile.TemporaryDirectory(prefix="metahebb-")
        _unpacked.append(folder)
        places = {file: Path(folder.name, place) for file, place in self._places.items()}
        for file, content in self._files.items():
            places[file].parent.mkdir(parents=True, exist_ok=True)
            places[file].write_bytes(content)
        return replace(plan, config=moved(plan.config, places))


# Each folder is removed when the worker exits.
_unpacked: list[tempfile.TemporaryDirectory[str]] = []
