"""Draw the meshes of a stretched link at their new length.

Links share meshes, so the model cannot hold one that is stretched. It shows the link's colliding
geoms in their place, for any renderer. A scene can do better.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies.editing import edited_env


@contextmanager
def stretched_meshes(env: gym.Env, scene: mujoco.MjvScene) -> Iterator[None]:
    """Put this around the `mjv_updateScene` that fills `scene` from the env's model."""
    edited = edited_env(env)
    if edited is None or not edited.skins:
        yield
        return
    model, data, skins = edited.simulation.model, edited.simulation.data, edited.skins
    groups = model.geom_group.copy()
    stretched = np.isin(model.geom_bodyid, model.geom_bodyid[list(skins)])
    model.geom_group[stretched] = edited.unedited("geom_group")[stretched]
    try:
        yield
    finally:
        model.geom_group[:] = groups
    for geom in scene.geoms[: scene.ngeom]:
        if geom.objtype == mujoco.mjtObj.mjOBJ_GEOM and (skin := skins.get(geom.objid)):
            link = model.geom_bodyid[geom.objid]
            frame = data.xmat[link].reshape(3, 3)
            geom.mat[:] = frame @ skin.stretch @ frame.T @ geom.mat
            geom.pos[:] = data.xpos[link] + frame @ skin.position
