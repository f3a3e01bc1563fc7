"""How far a geom reaches in each direction."""

import mujoco
import numpy as np

_Shape = mujoco.mjtGeom


def support(model: mujoco.MjModel, geom: int, directions: np.ndarray) -> np.ndarray:
    """The geom's farthest point along each unit vector. Both are rows, in the geom's own frame."""
    size, along = model.geom_size[geom], np.sign(directions) * [0, 0, 1]
    match _Shape(model.geom_type[geom]):
        case _Shape.mjGEOM_SPHERE:
            return size[0] * directions
        case _Shape.mjGEOM_CAPSULE:
            return size[0] * directions + size[1] * along
        case _Shape.mjGEOM_CYLINDER:
            return size[0] * _unit(directions * [1, 1, 0]) + size[1] * along
        case _Shape.mjGEOM_ELLIPSOID:
            return size * _unit(directions * size)
        case _Shape.mjGEOM_MESH:
            mesh = model.geom_dataid[geom]
            vertices = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
            return vertices[(directions.astype(np.float32) @ vertices.T).argmax(1)].astype(float)
        case _:  # a box, or else the box around it
            return model.geom_aabb[geom, :3] + model.geom_aabb[geom, 3:] * np.sign(directions)


def extent(model: mujoco.MjModel, data: mujoco.MjData, geoms: np.ndarray) -> np.ndarray:
    """The lowest and the highest corner of the box around these geoms, in the world's axes."""
    points = []
    for geom in geoms:
        axes = data.geom_xmat[geom].reshape(3, 3)
        local = support(model, geom, np.vstack([axes, -axes]))
        points.append(data.geom_xpos[geom] + local @ axes.T)
    return np.array([np.min(points, (0, 1)), np.max(points, (0, 1))])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), mujoco.mjMINVAL)
