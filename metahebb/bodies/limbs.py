"""Lengthen or shorten the limbs of a MuJoCo model.

For a geom, the model's file is recompiled with the new lengths, so that mass and inertia follow,
and what that changes is carried over to the model that the env simulates. A link needs no file.
"""

import functools

import mujoco
import numpy as np

from metahebb.bodies.arrays import Arrays, editable, find, lookup, named_link
from metahebb.bodies.links import Skin, stretch_link
from metahebb.bodies.stretching import RODS, SOLIDS, set_row, stretch_limbs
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

    def scale(
        self, model: mujoco.MjModel, path: str | None, limbs: list[tuple[str | int | None, float]]
    ) -> dict[int, Skin]:
        """Scale each target of `model`, which came from `path`. Returns how to draw its meshes."""
        geoms, links = dict[int, float](), dict[int, float]()
        for target, factor in limbs:
            geom, link = lookup(model, "geom", target), named_link(model, target)
            if geom is not None and _has_length(model, geom) and self._is_source(model, path):
                geoms[geom] = geoms.get(geom, 1.0) * factor
            else:
                link = _link_for(model, *find(model, "geom", target)) if link is None else link
                links[link] = links.get(link, 1.0) * factor
        if geoms and path:
            self._scale_geoms(model, path, geoms)
        skins = [stretch_link(model, link, factor) for link, factor in links.items()]
        return {geom: skin for each in skins for geom, skin in each.items()}

    def _is_source(self, model: mujoco.MjModel, path: str | None) -> bool:
        try:
            stock = path and self._source(path, ()).model
        except InputError:
            return False
        return bool(stock) and all(
            np.array_equal(getattr(model, name), getattr(stock, name)) for name in _STRUCTURE
        )

    def _scale_geoms(self, model: mujoco.MjModel, path: str, factors: dict[int, float]) -> None:
        reshaping = _reshaping(model, self._source(path, ()).model, list(factors))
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


def long_geoms(model: mujoco.MjModel, link: int) -> list[int]:
    """Those of a link that can be a limb."""
    return [g for g in np.flatnonzero(model.geom_bodyid == link).tolist() if _has_length(model, g)]


def _has_length(model: mujoco.MjModel, geom: int) -> bool:
    return mujoco.mjtGeom(model.geom_type[geom]) in (*RODS, *SOLIDS)


def _link_for(model: mujoco.MjModel, geom: int) -> int:
    """A geom that cannot be recompiled stands for its link, if nothing else there has a length."""
    link = int(model.geom_bodyid[geom])
    if link and long_geoms(model, link) == [geom]:
        return link
    shape = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
    problem = (
        "shares its link with others, and the env's `fullpath` is not the file of its model"
        if _has_length(model, geom)
        else f"is a {shape}, and a limb must be a link, capsule, cylinder, box or ellipsoid"
    )
    advice = f'; name its link, "{name}"' if link and (name := model.body(link).name) else ""
    raise InputError(f'the geom "{model.geom(geom).name or geom}" {problem}{advice}')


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
