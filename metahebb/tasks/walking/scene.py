"""From a model's file to its robot on an open floor."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.errors import InputError
from metahebb.tasks.walking.root import Root

_PLANE = mujoco.mjtGeom.mjGEOM_PLANE
_EVERYTHING = 2**31 - 1
_PREFIX = "metahebb_"


class Scene(NamedTuple):
    model: mujoco.MjModel
    floor: str  # in words
    left_out: tuple[str, ...]


def arrange(spec: mujoco.MjSpec, robot: str | None, scenery: bool) -> Scene:
    """Changes `spec`. Without `scenery`, all else that moves or can be touched is taken away."""
    model = spec.compile()
    root, data = Root.of(model, robot), mujoco.MjData(model)
    gravity = model.opt.gravity
    if np.linalg.norm(gravity[:2]) > -gravity[2]:
        raise InputError(
            "its gravity does not point down the z axis; turn the model so that it does"
        )
    mujoco.mj_kinematics(model, data)
    fixed = model.body_treeid[model.geom_bodyid] < 0
    solid = (model.geom_contype | model.geom_conaffinity) != 0
    solid[model.pair_geom1] = solid[model.pair_geom2] = True
    level = (model.geom_type == _PLANE.value) & (data.geom_xmat[:, 8] > 1 - 1e-9)
    floors = np.flatnonzero(fixed & solid & level)
    floor = floors[data.geom_xpos[floors, 2].argmax()] if len(floors) else None
    obstacles = [g for g in spec.geoms if fixed[g.id] and solid[g.id] and g.id != floor]
    props = (
        [
            body
            for body in spec.bodies
            if model.body_treeid[body.id] >= 0 > model.body_treeid[body.parent.id]
            and not root.links[body.id]
        ]
        if model.ntree > 1
        else []
    )
    taken = [] if scenery else [*obstacles, *props]
    left_out = tuple(
        part.name or f"{'geom' if isinstance(part, mujoco.MjsGeom) else 'link'} {part.id}"
        for part in taken
    )
    for part in taken:
        spec.delete(part)
    if floor is not None:
        words = f'its own, "{model.geom(floor).name or floor}"'
    elif scenery and obstacles:
        words = "its own scenery"
    elif root.can_fall(model):
        _add_floor(spec)
        words = "added"
    else:
        words = "none, as it cannot fall"
    try:
        return Scene(spec.compile() if taken or words == "added" else model, words, left_out)
    except ValueError as error:
        raise InputError(
            f"it needs {', '.join(left_out) or 'another floor'} ({' '.join(str(error).split())}); "
            "set task.kwargs.scenery = true"
        ) from None


def _add_floor(spec: mujoco.MjSpec) -> None:
    name = f"{_PREFIX}floor"
    spec.add_texture(
        name=name,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=(0.8, 0.8, 0.8),
        rgb2=(0.6, 0.65, 0.7),
        width=64,
        height=64,
    )
    material = spec.add_material(name=name, texuniform=True, texrepeat=(2, 2))
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    # The model's defaults are meant for the robot, and may hide a geom or let nothing touch it.
    floor = spec.worldbody.add_geom(type=_PLANE, size=(0, 0, 1), material=name, group=0, condim=3)
    floor.name = name if spec.geom("floor") else "floor"
    floor.contype = floor.conaffinity = _EVERYTHING
    floor.pos, floor.meshname, floor.rgba = (0, 0, 0), "", (0.5, 0.5, 0.5, 1)
    floor.fromto, floor.quat = [float("nan")] * 6, (1, 0, 0, 0)
    floor.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, pos=(0, 0, 10))
