"""Scale the friction of contacts.

A contact takes its friction from a `<pair>`, or else from the geom of higher priority, or else from
both, as a rule the rougher. So to scale one geom's own number often changes nothing.
"""

from collections.abc import Callable
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.errors import InputError

_Mix = mujoco.mjtFricMix
_MIXES: dict[int, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    _Mix.mjFRICMIX_MAX.value: np.maximum,
    _Mix.mjFRICMIX_MIN.value: np.minimum,
    _Mix.mjFRICMIX_GEOMETRIC.value: lambda a, b: np.sqrt(a * b),
}


class _Surfaces(NamedTuple):
    """A row for each geom, or for each contact. The fields are MjModel's, less their `geom_`."""

    priority: np.ndarray
    friction: np.ndarray
    condim: np.ndarray
    solref: np.ndarray
    solimp: np.ndarray


def scale_all_friction(model: mujoco.MjModel, factor: float) -> None:
    for each in model.geom_friction, model.pair_friction, model.flex_friction:
        each[:] *= factor
    if _overridden(model):
        model.opt.o_friction[:] *= factor


def scale_friction(model: mujoco.MjModel, geom: int, factor: float) -> None:
    """Scale each contact of `geom` with the floor or another object, and no other such contact."""
    name = model.geom(geom).name or geom
    if _overridden(model):
        raise InputError(f'the model overrides the friction of every contact, so "{name}" has none')
    paired = ((model.pair_geom1 == geom) | (model.pair_geom2 == geom)) & (model.pair_dim > 1)
    model.pair_friction[paired] *= factor
    first, second = _meetings(model, geom)
    live = _Surfaces(*(getattr(model, f"geom_{field}") for field in _Surfaces._fields))
    wanted = _mixed(live, model.opt, first, second)
    own = ((first == geom) | (second == geom)) & (wanted.condim > 1)
    if not own.any():
        return
    wanted.friction[own] *= factor

    alone, ruling, together = (_Surfaces(*map(np.copy, live)) for _ in range(3))
    rooted = model.opt.fricmix == _Mix.mjFRICMIX_GEOMETRIC.value
    alone.friction[geom] *= factor**2 if rooted else factor
    # With the highest priority the geom decides all of a contact, so it takes on the mixture.
    for field, mixture in zip(ruling, wanted, strict=True):
        field[geom] = mixture[own][0]
    ruling.priority[geom] = live.priority.max() + 1
    touching = np.union1d(first[own], second[own])
    together.friction[touching] *= factor
    # Of the rules for mixing softness, `_mixed` knows the average. All agree on equal geoms.
    known = model.opt.solmix == mujoco.mjtSolMix.mjSOLMIX_AVERAGE.value or not any(
        np.ptp(field[touching], axis=0).any() for field in (live.solref, live.solimp)
    )
    for choice in (alone, ruling, together) if known else (alone, together):
        if _same(_mixed(choice, model.opt, first, second), wanted):
            for field, values in zip(live, choice, strict=True):
                field[:] = values
            return
    raise InputError(
        f'the contacts of "{name}" differ so much that their friction cannot be scaled alone; '
        "edit the geoms that touch it, or leave out the target"
    )


def _overridden(model: mujoco.MjModel) -> bool:
    return bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value)


def _meetings(model: mujoco.MjModel, geom: int) -> tuple[np.ndarray, np.ndarray]:
    """The geoms of separate objects that can touch; of any links, if `geom` meets no other."""
    can = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    can |= can.T
    can[model.pair_geom1, model.pair_geom2] = can[model.pair_geom2, model.pair_geom1] = False
    tree, link = model.body_treeid[model.geom_bodyid], model.body_weldid[model.geom_bodyid]
    apart = can & (tree[:, None] != tree)
    first, second = np.triu(apart if apart[geom].any() else can & (link[:, None] != link)).nonzero()
    return first, second


def _mixed(
    geoms: _Surfaces, options: mujoco.MjOption, first: np.ndarray, second: np.ndarray
) -> _Surfaces:
    """The contacts of these geoms, by MuJoCo's rules."""
    # A geom of lower priority has no say, so its partner stands in for it.
    ahead = geoms.priority[first] - geoms.priority[second]
    first, second = np.where(ahead < 0, second, first), np.where(ahead > 0, first, second)
    a, b = (_Surfaces(*(field[side] for field in geoms)) for side in (first, second))
    standard = (a.solref[:, :1] > 0) & (b.solref[:, :1] > 0)
    return _Surfaces(
        a.priority,
        _MIXES[options.fricmix](a.friction, b.friction),
        np.maximum(a.condim, b.condim),
        np.where(standard, (a.solref + b.solref) / 2, np.minimum(a.solref, b.solref)),
        (a.solimp + b.solimp) / 2,
    )


def _same(a: _Surfaces, b: _Surfaces) -> bool:
    used = a.condim[:, None] >= [3, 4, 6]  # sliding, spinning and rolling
    a, b = (each._replace(friction=each.friction * used) for each in (a, b))
    return all(np.allclose(x, y, 1e-9, 0) for x, y in zip(a[1:], b[1:], strict=True))
