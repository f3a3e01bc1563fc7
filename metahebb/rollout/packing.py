"""A plan in transit to a worker, which opens and compiles it the first time it sees the key."""

import tempfile
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np

from metahebb.config.paths import moved, paths_in
from metahebb.errors import InputError
from metahebb.rollout.plan import Plan
from metahebb.system.fingerprints import ANY, is_listing, listed
from metahebb.system.places import is_code, origin, stand_ins, working_folder, working_folders

_MOST_SENT_BYTES = 2**30


class PackedPlan:
    """`with_files`, the user's files travel too, for a worker that does not share this disk."""

    def __init__(self, plan: Plan, *, with_files: bool) -> None:
        self.key, self.timeout = uuid.uuid4().hex, plan.config.task.timeout
        self._plan: Plan | None = plan
        self._stand_ins, self._working_folders = dict(stand_ins), dict(working_folders)
        self._working = (
            (working_folder(paths_in(plan.config)) or Path.cwd()) if with_files else None
        )
        sent = _files_to_send(plan) if with_files else []
        self._files = {origin(file): file.read_bytes() for file in sent}
        self._packed = b""

    def __getstate__(self) -> dict[str, Any]:
        if self._plan and not self._packed:
            # An id that the user's script registered means nothing to a fresh interpreter.
            registration = gym.registry.get(self._plan.config.task.env)
            light = replace(self._plan, genome=np.zeros(0), files={})  # blocks bring their genomes
            self._packed = cloudpickle.dumps((light, registration))
        return vars(self) | {"_plan": None}

    def open(self) -> Plan:
        if self._plan:
            return self._plan
        plan, registration = cloudpickle.loads(self._packed)
        if registration is not None:
            gym.registry[registration.id] = registration
        stand_ins.clear()
        stand_ins.update(self._stand_ins)
        working_folders.clear()
        working_folders.update(self._working_folders)
        if not (self._files and self._working):
            return plan
        folder = tempfile.TemporaryDirectory(prefix="metahebb-")
        _unpacked.append(folder)

        def place(path: Path) -> Path:
            return Path(folder.name, *origin(path).parts[1:])

        for file, content in self._files.items():
            place(file).parent.mkdir(parents=True, exist_ok=True)
            place(file).write_bytes(content)
        working_folders[Path(folder.name)] = place(self._working)
        whole = set(map(Path, plan.config.task.files))
        config = moved(plan.config, lambda p: place(p) if p in whole or place(p).is_file() else p)
        return replace(plan, config=config)


def _files_to_send(plan: Plan) -> list[Path]:
    """Each listed folder goes whole. One that an argument names is for a shared disk to supply."""
    named = set(paths_in(replace(plan.config, start=None)))
    shared = set(filter(Path.is_dir, named)) - set(map(Path, plan.config.task.files))
    files = {
        file
        for path, fingerprint in plan.files.items()
        if fingerprint != ANY
        for file in (listed(path) if is_listing(path) else [path])
        if file.is_file() and (is_code(file) or file in named or shared.isdisjoint(file.parents))
    }
    if sum(file.stat().st_size for file in files) > _MOST_SENT_BYTES:
        raise InputError(
            "the env's files are larger than the 1 GB that a cluster is sent; put them on a "
            "shared disk, and name their folder in an argument that ends in `dir`"
        )
    return sorted(files, key=lambda file: origin(file) != file)  # a run's own copy comes last


# Each folder is removed when the worker exits.
_unpacked: list[tempfile.TemporaryDirectory[str]] = []
