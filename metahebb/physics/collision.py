"""Which geoms touch, and where: spheres, capsules and boxes on a level floor, and on each other.

Each kind of test is a loop over a table, so the code grows with the number of segments and not with
the number of pairs.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.physics.control import Table, repeat, when
from metahebb.physics.kinematics import Pose, moves
from metahebb.physics.links import Links, Tree, rotation_matrices
from metahebb.physics.program import Program
from metahebb.physics.records import Column, stack, take
from metahebb.physics.spatial import cross
from metahebb.physics.tracing import (
    Array,
    Condition,
    Scalar,
    at_least,
    clip,
    equals,
    select,
    sqrt,
    vector,
    where,
)

PLANE = mujoco.mjtGeom.mjGEOM_PLANE.value
SPHERE = mujoco.mjtGeom.mjGEOM_SPHERE.value
CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE.value
BOX = mujoco.mjtGeom.mjGEOM_BOX.value

# The points of each shape that can touch a plane, in units of its half-sizes.
_TIPS: dict[int, list[tuple[int, ...]]] = {
    SPHERE: [(0, 0, 0)],
    CAPSULE: [(0, 0, 1), (0, 0, -1)],
    BOX: list(itertools.product((-1, 1), repeat=3)),
}
# MuJoCo's squared sine below which two capsules are parallel, and touch at two points.
_PARALLEL = 1e-8
# Any shorter squared length is rounding error, and has no direction.
_TINY = 1e-12


def candidate_pairs(model: mujoco.MjModel) -> Array:
    """The pairs of geoms that MuJoCo's filters let collide, each with the simpler shape first."""
    if model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT:
        return np.zeros((0, 2), int)
    link = model.geom_bodyid
    weld = model.body_weldid[link]
    parent = model.body_weldid[model.body_parentid[weld]]
    allowed = (model.geom_contype[:, None] & model.geom_conaffinity) != 0
    child = (parent[:, None] == weld) & (weld != 0)
    allowed = (allowed | allowed.T) & ~(child | child.T) & (weld[:, None] != weld)
    for signature in model.exclude_signature:
        allowed &= (link[:, None] << 16) + link != signature
    pairs = np.argwhere(np.triu(allowed))
    swap = model.geom_type[pairs[:, 0]] > model.geom_type[pairs[:, 1]]
    return np.where(swap[:, None], pairs[:, ::-1], pairs)


class Candidates(NamedTuple):
    """The contacts that can happen, which no edit changes."""

    tips: tuple[tuple[int, int, tuple[int, ...]], ...]  # the floor, a geom, and one of its `_TIPS`
    pairs: tuple[tuple[int, int], ...]  # two of the robot's own geoms
    links: tuple[int, ...]  # of each geom

    @classmethod
    def of(cls, model: mujoco.MjModel) -> Candidates:
        pairs, shapes = candidate_pairs(model).tolist(), model.geom_type.tolist()
        return cls(
            tuple((a, b, tip) for a, b in pairs if shapes[a] == PLANE for tip in _TIPS[shapes[b]]),
            tuple((a, b) for a, b in pairs if shapes[a] != PLANE),
            tuple(model.geom_bodyid.tolist()),
        )


class Tips(NamedTuple):
    """Spheres that can touch the floor, each in its segment's frame."""

    centre: Array
    radius: Column
    floor: Column  # its height
    reach: Column  # how high the centre is when contact begins
    heading: Array  # a capsule's axis, with which MuJoCo aligns the friction pyramid
    corner: Array  # for a box, from its middle to this corner


class Rods(NamedTuple):
    """Capsules, each in its segment's frame. A sphere is one of no length."""

    centre: Array
    half: Array  # from the centre to one end
    radius: Column
    margin: Column


class Geoms(NamedTuple):
    tips: Tips
    rods: Rods  # for each geom that is in a pair

    @classmethod
    def of(cls, model: mujoco.MjModel, candidates: Candidates, links: Links) -> Geoms:
        owner, size, margin = model.geom_bodyid, model.geom_size, model.geom_margin
        centre = links.position[owner] + np.matvec(links.rotation[owner], model.geom_pos)
        rotation = links.rotation[owner] @ rotation_matrices(model.geom_quat)
        box, capsule = (model.geom_type[:, None] == shape for shape in (BOX, CAPSULE))
        radius = np.where(box[:, 0], 0, size[:, 0])
        extents = rotation * np.where(box, size, capsule * size[:, 1:2] * [0, 0, 1])[:, None]

        floor, geom = tip_pairs(candidates).T
        offset = np.matvec(extents[geom], np.reshape([t for *_, t in candidates.tips], (-1, 3)))
        level = centre[floor, 2]
        reach = level + margin[floor] + margin[geom] + radius[geom]
        heading = rotation[geom, :, 2] * capsule[geom]
        tips = Tips(centre[geom] + offset, radius[geom], level, reach, heading, offset * box[geom])
        rods = Rods(centre, extents[..., 2], radius, margin)
        return cls(tips, take(rods, np.array(_paired(candidates), int)))


def tip_pairs(candidates: Candidates) -> Array:
    """For each tip, the floor and its own geom."""
    return np.array([tip[:2] for tip in candidates.tips], int).reshape(-1, 2)


def _paired(candidates: Candidates) -> list[int]:
    return sorted({geom for pair in candidates.pairs for geom in pair})


class Contact(NamedTuple):
    depth: Scalar  # beyond the margin; positive only in the lanes where the geoms touch
    point: Array
    frame: Array  # rows: the normal, from the first geom to the second, and two tangents
    signs: Array  # how each degree of freedom moves the second geom relative to the first
    links: Array  # of the two geoms


class FloorCollider[S]:
    """The tips of one segment against the floor. `S` is whatever a solver wants with a contact."""

    def __init__(
        self, program: Program, tree: Tree, links: list[int], tips: Tips, surfaces: S
    ) -> None:
        self.capacity, self.links = len(links), sorted(set(links))
        self._program, self._tips, self._segment = program, tips, tree.carriers[links[0]]
        self._signs = moves(tree, self._segment)
        self._table = Table[tuple[Tips, Column, S]](program, (tips, np.array(links), surfaces))

    def contacts(self, pose: Pose, live: Condition) -> Iterator[tuple[Contact, S]]:
        rotation = pose.rotations[self._segment]
        height = pose.origin[2] + pose.positions[self._segment, 2]

        def depth_of(tip: Tips) -> Scalar:
            depth = tip.reach - height - rotation[2] @ tip.centre
            # However deep a box sinks, MuJoCo gives it no contact above its middle.
            return where(rotation[2] @ tip.corner > 0, 0.0, depth)

        depths = [depth_of(take(self._tips, index)) for index in range(self.capacity)]
        with when(self._program, live & (functools.reduce(at_least, depths) > 0)):
            for tip, link, surface in self._table:
                depth = depth_of(tip)
                with when(self._program, live & (depth > 0)):
                    point = pose.point(self._segment, tip.centre)
                    point[2] = 0.5 * (point[2] - tip.radius + tip.floor - pose.origin[2])
                    frame = _floor_frame(*(rotation[:2] @ tip.heading))
                    yield Contact(depth, point, frame, self._signs, vector(0.0, link)), surface


def _floor_frame(x: Scalar, y: Scalar) -> Array:
    """A quarter turn leaves the pyramid as it was, so any heading along x or y is as good as x."""
    if equals(x, 0) or equals(y, 0):
        x, y = 1.0, 0.0
    else:
        square = x * x + y * y
        x, y = select(square > _TINY, vector(x, y) * (1 / sqrt(square)), vector(1.0, 0.0))
    return np.array([[0.0, 0.0, 1.0], [x, y, 0.0], [-y, x, 0.0]], object)


class SelfCollider[S]:
    """All the pairs of a robot's own spheres and capsules."""

    def __init__(
        self, program: Program, tree: Tree, candidates: Candidates, rods: Rods, surfaces: S
    ) -> None:
        self.capacity = 2 * len(candidates.pairs)
        geoms = _paired(candidates)
        links = [candidates.links[geom] for geom in geoms]
        self.links = sorted(set(links))
        self._program, self._rods = program, rods
        self._segments = [tree.carriers[link] for link in links]
        moved = np.array([moves(tree, segment) for segment in self._segments])
        self._owners = Table[tuple[Column, Array]](program, (np.array(links), moved))
        places = np.searchsorted(geoms, candidates.pairs)
        self._pairs = Table[tuple[Column, S]](program, (places, surfaces))

    def contacts(self, pose: Pose, live: Condition) -> Iterator[tuple[Contact, S]]:
        program, placed = self._program, []
        for index, segment in enumerate(self._segments):
            rod = take(self._rods, index)
            centre, half = pose.point(segment, rod.centre), pose.rotations[segment] @ rod.half
            placed.append(rod._replace(centre=centre, half=half))
        rods = Table(program, stack(placed))
        for (first, second), surface in self._pairs:
            a, b = rods[first], rods[second]
            with when(program, live & _near(a, b)):
                for depth, point, normal in _touching(program, a, b, live):
                    (link_a, moves_a), (link_b, moves_b) = self._owners[first], self._owners[second]
                    links = vector(link_a, link_b)
                    yield Contact(depth, point, _frame(normal), moves_b - moves_a, links), surface


def _near(a: Rods, b: Rods) -> Condition:
    """Whether they overlap along the line between their centres, as they must in order to touch."""
    apart = b.centre - a.centre
    square = apart @ apart
    # Another lane's need can bring this one to the exact test, so rounding must not fail it here.
    reach = 1.01 * (a.radius + a.margin + b.radius + b.margin)
    return square - abs(apart @ a.half) - abs(apart @ b.half) <= reach * sqrt(square)


def _touching(
    program: Program, a: Rods, b: Rods, live: Condition
) -> Iterator[tuple[Scalar, Array, Array]]:
    """The depth, point and normal where two capsules are closest; twice if they are parallel."""
    apart, across = b.centre - a.centre, cross(a.half, b.half)
    aa, bb, ab, area = a.half @ a.half, b.half @ b.half, a.half @ b.half, across @ across
    parallel = area < _PARALLEL * aa * bb
    crossing = clip(across @ cross(apart, b.half) / at_least(area, 1e-30), -1.0, 1.0)
    for turn in repeat(program, "2"):
        # s and t run from -1 to 1 along a and b. Each in turn becomes the closest to the other.
        s = where(parallel, 2 * turn.count - 1, crossing)
        t = clip((ab * s - apart @ b.half) / at_least(bb, 1e-30), -1.0, 1.0)
        s = clip((ab * t + apart @ a.half) / at_least(aa, 1e-30), -1.0, 1.0)
        gap = apart + b.half * t - a.half * s
        square = gap @ gap
        distance = sqrt(square)
        depth = a.radius + a.margin + b.radius + b.margin - distance
        depth = where(parallel | (turn.count < 1), depth, 0.0)
        with when(program, live & (depth > 0)):
            normal = gap * where(square > _TINY, 1 / distance, 0.0)
            point = a.centre + a.half * s + normal * (0.5 * (distance + a.radius - b.radius))
            yield depth, point, normal
        turn.stop_unless(live & parallel)


def _frame(normal: Array) -> Array:
    """MuJoCo's tangents: the first leans towards y, or towards z if the normal is near y."""
    hint = select(abs(normal[1]) < 0.5, vector(0.0, 1.0, 0.0), vector(0.0, 0.0, 1.0))
    tangent = hint - normal * (normal @ hint)
    tangent = tangent * (1 / sqrt(tangent @ tangent))
    return np.array([normal, tangent, cross(normal, tangent)])


type Collider[S] = FloorCollider[S] | SelfCollider[S]


def colliders[S](
    program: Program, tree: Tree, candidates: Candidates, geoms: Geoms, of_tips: S, of_pairs: S
) -> list[Collider[S]]:
    """`of_tips` and `of_pairs` are records with a row for each candidate."""
    links = np.array([candidates.links[geom] for _, geom, _ in candidates.tips], int)
    segments = np.take(tree.carriers, links)
    result: list[Collider[S]] = []
    for segment in np.unique(segments):
        own = np.flatnonzero(segments == segment)
        tips, surfaces = take((geoms.tips, of_tips), own)
        result.append(FloorCollider(program, tree, links[own].tolist(), tips, surfaces))
    if candidates.pairs:
        result.append(SelfCollider(program, tree, candidates, geoms.rods, of_pairs))
    return result
