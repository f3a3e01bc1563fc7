"""Lengthen or shorten the limbs of a MuJoCo model.

The model's file is recompiled with the new lengths, so that mass and inertia follow, and what that
changes is carried over to the model that the env simulates.
"""

import functools

import mujoco
import numpy as np

from metahebb.bodies.arrays import Arrays, editable
from metahebb.bodies.stretching import set_row, stretch_limbs
from metahebb.errors import InputError
from metahebb.tasks.models import read_model

# Where the env has changed one of these, a limb multiplies its value. It adds to any other.
_AMOUNTS = ("body_mass", "body_inertia", "geom_size")
# The compiler tunes a servo's damping to the masses, but an injury retunes nothing.
_UNCHANGED = ("actuator_gainprm", "actuator_biasprm")
_STRUCTURE = ("geom_bodyid", "geom_type", "body_parentid", "site_bodyid")

# (array, row, its values) for each place or size that the env has changed in a limb's link.
type _Reshaping = tuple[tuple[str, int, tuple[float, ...]], ...]


class Limbs:
    """Reads each file once, and compiles it once for each set of lengths."""

    def __init__(self) -> None:
        self._source = functools.lru_cache(maxsize=8)(_Source)
        self._changes = functools.lru_cache(maxsize=256)(self._compile)

    def scale(self, model: mujoco.MjModel, path: str | None, factors: dict[int, float]) -> None:
        """Scale each geom of `model`, which came from `path`, along its length."""
        stock = None if path is None else self._source(path, ()).model
        if stock is None or not all(
            np.array_equal(getattr(model, name), getattr(stock, name)) for name in _STRUCTURE
        ):
            raise InputError(
                'a "limb" edit recompiles the model, so the env\'s `fullpath` must name its file'
            )
        reshaping = _reshaping(model, stock, list(factors))
        for name, (old, new) in self._changes(path, reshaping, tuple(factors.items())).items():
            array = getattr(model, name)
            if array.shape != old.shape:
                raise InputError(f"the env's model differs from {path} in its {name}")
            if array.dtype.kind == "f" and not np.array_equal(array, old):
                ratio = np.divide(new, old, out=np.ones_like(new), where=old != 0)
                carried = array * ratio if name in _AMOUNTS else array + (new - old)
                np.copyto(array, np.where(array == old, new, carried), where=old != new)
            else:
                np.copyto(array, new, where=old != new)

    def _compile(
        self, path: str, reshaping: _Reshaping, factors: tuple[tuple[int, float], ...]
    ) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each array that the limbs change, before and after."""
        source = self._source(path, reshaping)
        edited, changes = source.scaled(dict(factors)), {}
        for name, new in editable(edited).items():
            old = source.arrays[name]
            if old.shape != new.shape or source.model.nC != edited.nC:
                raise InputError(f"these limbs change the size of the model's arrays, in {path}")
            if name not in _UNCHANGED and old.tobytes() != new.tobytes():
                changes[name] = old, new.copy()
        return changes


class _Source:
    """A model's file, compiled as it is or as an env has reshaped it."""

    def __init__(self, path: str, reshaping: _Reshaping) -> None:
        self._spec = spec = read_model(path)
        self.model = spec.compile()
        if reshaping:
            for row in reshaping:
                set_row(spec, self.model, *row)
            self.model = spec.compile()
        self.arrays: Arrays = editable(self.model)
        # A fixed total mass would make the other limbs gain what this one loses.
        total, spec.compiler.settotalmass = spec.compiler.settotalmass, -1
        self._unscaled = spec.compile() if total > 0 else self.model
        self._density = total / self._unscaled.body_mass.sum() if total > 0 else 1.0

    def scaled(self, factors: dict[int, float]) -> mujoco.MjModel:
        model = stretch_limbs(self._spec.copy(), self._unscaled, factors)
        model.body_mass[:] *= self._density
        model.body_inertia[:] *= self._density
        return model


def _reshaping(model: mujoco.MjModel, stock: mujoco.MjModel, limbs: list[int]) -> _Reshaping:
    links, found = stock.geom_bodyid[limbs].tolist(), []
    for name, owners in (
        ("geom_size", stock.geom_bodyid),
        ("geom_pos", stock.geom_bodyid),
        ("site_pos", stock.site_bodyid),
        ("body_pos", stock.body_parentid),
    ):
        values = getattr(model, name)
        for row in np.flatnonzero((values != getattr(stock, name)).any(1)).tolist():
            if owners[row] in links:
                found.append((name, row, tuple(values[row].tolist())))
    if (model.geom_quat[limbs] != stock.geom_quat[limbs]).any():
        raise InputError("the env turns this limb after loading its model; turn it in the file")
    return tuple(found)
