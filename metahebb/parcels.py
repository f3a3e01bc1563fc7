"""A setup in transit to a worker, which opens and compiles it the first time it sees the key."""

import tempfile
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym

from metahebb.config import Config
from metahebb.runs import relocated
from metahebb.setups import Setup
from metahebb.specs import moved


class Parcel:
    """`with_files`, the user's files travel too, for a worker that does not share this disk."""

    def __init__(self, setup: Setup, *, with_files: bool) -> None:
        self.key, self.timeout = uuid.uuid4().hex, setup.task.timeout
        self._setup: Setup | None = setup
        self._files = {file: file.read_bytes() for file in setup.files} if with_files else {}
        self._places = relocated(set(self._files), Path())  # needs this disk, to find packages
        self._packed = b""

    def __getstate__(self) -> dict[str, Any]:
        if self._setup and not self._packed:
            # An id that the user's script registered means nothing to a fresh interpreter.
            self._packed = cloudpickle.dumps((self._setup, gym.registry.get(self._setup.task.env)))
        return vars(self) | {"_setup": None}

    def open(self) -> Setup:
        if self._setup:
            return self._setup
        setup, registration = cloudpickle.loads(self._packed)
        if registration is not None:
            gym.registry[registration.id] = registration
        if not self._files:
            return setup
        folder = tempfile.TemporaryDirectory(prefix="metahebb-")
        _unpacked.append(folder)
        places = {file: Path(folder.name, place) for file, place in self._places.items()}
        for file, content in self._files.items():
            places[file].parent.mkdir(parents=True, exist_ok=True)
            places[file].write_bytes(content)
        config = moved(Config(setup.task, setup.policy), places)
        return replace(setup, task=config.task, policy=config.policy)


# Each folder is removed when the worker exits.
_unpacked: list[tempfile.TemporaryDirectory[str]] = []
