"""Models and states on which to compare the kernel with MuJoCo."""

import functools
import uuid
from typing import NamedTuple

import mujoco
import numpy as np

from experiments.kernel.robots import ROBOTS, converged
from metahebb.physics import LANES, kinematics
from metahebb.physics.control import Cells
from metahebb.physics.foreign import ForeignStep
from metahebb.physics.links import Tree
from metahebb.physics.robot import Numbers, Structure

SHIPPED = ["Ant", "HalfCheetah", "Hopper", "Walker2d", "Swimmer", "Humanoid", "Hexapod"]
# Between them, the first twelve seeds pair each kind of root with each integrator.
NAMES = [*SHIPPED, *(f"tree-{seed}" for seed in range(12))]

# Given plain numbers the equations run in double precision, so only rounding separates them from
# MuJoCo's: about 1e-16 of terms that reach 1e6.
DOUBLE = {"rtol": 1e-9, "atol": 1e-9}


@functools.cache
def load(name, body=0):
    if name in ROBOTS:
        return converged(ROBOTS[name].models()[body])
    return converged(mujoco.MjModel.from_xml_string(random_tree(int(name.removeprefix("tree-")))))


def random_tree(seed):
    """A robot that uses every covered feature somewhere, with no symmetry to hide an error."""
    rng, joints, links = np.random.default_rng(seed), [], []

    def numbers(low, high, count=1):
        return " ".join(map(str, rng.uniform(low, high, count)))

    def maybe(text, chance=0.5):
        return text if rng.random() < chance else ""

    def softness(suffix=""):
        solref = f"{numbers(0.005, 0.05)} {numbers(0.7, 1.3)}"
        solref = maybe(f"{numbers(-3000, -1000)} {numbers(-90, -50)}", 0.15) or solref
        solimp = f"{numbers(0.5, 0.95, 2)} {numbers(0.001, 0.05)} {numbers(0.2, 0.8)} 2"
        return maybe(f'solref{suffix}="{solref}" solimp{suffix}="{solimp}"')

    def surface():
        return f"""friction="{numbers(0.3, 1.5)}" condim="{rng.choice([1, 3])}" {softness()}
            priority="{rng.choice([0, 0, 1])}" {maybe(f'margin="{numbers(0, 0.01)}" gap=".01"')}"""

    def geom():
        shape = rng.choice(["sphere", "capsule", "capsule", "box"])
        size = f"{numbers(0.04, 0.08)} {numbers(0.05, 0.2, 2)}"
        only_floor = 'contype="0" conaffinity="2"' if shape == "box" else ""
        return f"""<geom type="{shape}" size="{size}" pos="{numbers(-0.1, 0.1, 3)}"
            quat="{numbers(-1, 1, 4)}" {only_floor} {surface()}/>"""

    def joint():
        joints.append(name := f"joint{len(joints)}")
        kind, span = ("slide", 0.1) if rng.random() < 0.25 else ("hinge", 0.8)
        limit = f'range="{numbers(-span, -0.05)} {numbers(0.05, span)}" margin="{numbers(0, 0.02)}"'
        return f"""<joint name="{name}" type="{kind}" axis="{numbers(-1, 1, 3)}"
            pos="{numbers(-0.05, 0.05, 3)}" ref="{numbers(-0.04, 0.04)}"
            armature="{numbers(0.05, 0.2)}" damping="{numbers(0, 2)}"
            {maybe(f'stiffness="{numbers(0, 20)}" springref="{numbers(-0.1, 0.1)}"')}
            {maybe(f"{limit} {softness('limit')}", 0.7)} {maybe('actuatorfrcrange="-2 3"', 0.3)}
            {maybe(f'frictionloss="{numbers(0.1, 2)}" {softness("friction")}', 0.3)}/>"""

    def link(depth, own_joints):
        links.append(name := f"link{len(links)}")
        children = "".join(
            link(depth + 1, "".join(joint() for _ in range(rng.choice([0, 1, 1, 1, 2]))))
            for _ in range([2, rng.integers(1, 3), 0][depth])
        )
        return f"""<body name="{name}" pos="{numbers(-0.2, 0.2, 3)}" quat="{numbers(-1, 1, 4)}">
            {own_joints} {geom()} {maybe(geom(), 0.3)} {children}</body>"""

    def motor(name):
        kind = rng.choice(["motor", 'position kp="8" kv="1"', 'velocity kv="2"'])
        return f"""<{kind} joint="{name}" gear="{numbers(-2, 2)}"
            {maybe('ctrlrange="-.5 .8"')} {maybe('forcerange="-1.5 1"')}/>"""

    slides = '<joint type="slide" axis="1 .2 0"/><joint type="slide" axis="0 .3 1"/>'
    match seed % 4:
        case 0:
            robot = link(0, "<freejoint/>")
        case 1:
            robot = link(0, '<joint type="free" armature=".02" damping=".3"/>')
        case 2:
            robot = link(0, slides + joint())
        case 3:
            base = '<geom size=".1" contype="0" conaffinity="0"/>'
            robot = f'<body pos=".3 .2 0" euler="0 .1 1">{base}{link(0, joint())}</body>'
    fluid = f'density="{numbers(1, 300)}" viscosity="{numbers(0, 1)}" wind="{numbers(-1, 1, 3)}"'
    return f"""<mujoco><compiler angle="radian"/>
        <option timestep=".004" integrator="{["RK4", "Euler", "implicitfast"][seed % 3]}"
          gravity="{numbers(-2, 2, 2)} -9" impratio="{numbers(1, 3)}" {maybe(fluid)}/>
        <worldbody>
          <geom type="plane" size="9 9 1" pos="1 2 -.2" euler="0 0 1" contype="3" {surface()}/>
          {robot}
        </worldbody>
        <contact><exclude body1="{links[-1]}" body2="{links[0]}"/></contact>
        <actuator>{"".join(map(motor, [*joints, joints[0]]))}</actuator></mujoco>"""


@functools.cache
def states(model):
    """MjData for `LANES` moments of a thrashing fall, with all stages computed.

    Each is exact in single precision, and its quaternion is not quite of unit length.
    """
    rng, data, result = np.random.default_rng(1), mujoco.MjData(model), []
    reach = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange[:, 1], 1)
    for moment in range(LANES):
        if moment % 8 == 0:
            mujoco.mj_resetData(model, data)
            data.qpos += rng.uniform(-0.1, 0.1, model.nq)
        data.ctrl = (1.2 * reach * rng.uniform(-1, 1, model.nu)).astype(np.float32)
        mujoco.mj_step(model, data, round(0.15 / model.opt.timestep))
        result.append(now := mujoco.MjData(model))
        now.qpos = (data.qpos + rng.uniform(-1e-3, 1e-3, model.nq)).astype(np.float32)
        now.qvel, now.ctrl = data.qvel.astype(np.float32), data.ctrl
        now.act = data.act.astype(np.float32)
        mujoco.mj_forward(model, now)
    assert not data.warning.number.any()
    return result


def columns(datas, name):
    return np.stack([getattr(data, name) for data in datas], -1).astype(np.float32)


class Posed(NamedTuple):
    """The first stages of the kernel, computed on plain numbers."""

    data: mujoco.MjData
    structure: Structure
    tree: Tree
    numbers: Numbers
    pose: kinematics.Pose
    speeds: np.ndarray
    velocity: np.ndarray
    to_world: np.ndarray  # the matrix from MuJoCo's qvel to the kernel's


def posed(model):
    structure = Structure.of(model)
    tree, numbers = structure.tree, Numbers.of(model, structure)
    for data in states(model)[1::2]:
        pose = kinematics.forward_kinematics(tree, numbers.segments, numbers.qpos0, data.qpos)
        speeds = kinematics.to_world(tree, pose, data.qvel)
        velocity = kinematics.velocities(tree, pose, speeds)
        matrix = np.array([kinematics.to_world(tree, pose, e) for e in np.eye(model.nv)], float).T
        yield Posed(data, structure, tree, numbers, pose, speeds, velocity, matrix)


def assert_equal_in_double(ours, theirs):
    np.testing.assert_allclose(np.array(ours, float), theirs, **DOUBLE)


def run_traced(function, inputs, outputs):
    """Compile `function(program, vector) -> vector`, and apply it to each column of `inputs`."""

    def trace(program):
        given = Cells.argument(program, "ctrl", len(inputs)).get()
        Cells.argument(program, "state", outputs).set(function(program, given))

    inputs = np.asarray(inputs, np.float32)
    state, live = np.zeros((outputs, inputs.shape[1]), np.float32), np.ones(inputs.shape[1], bool)
    return np.asarray(ForeignStep.of(trace, uuid.uuid4())(state, inputs, inputs, live))


def advance(kernel, model, datas):
    """The kernel's state one step after each of these."""
    state = kernel.state(*(columns(datas, name) for name in ("qpos", "qvel", "act")))
    parameters = np.tile(kernel.parameters(model)[:, None], len(datas))
    live = np.ones(len(datas), bool)
    return np.asarray(kernel.step(state, columns(datas, "ctrl"), parameters, live))
