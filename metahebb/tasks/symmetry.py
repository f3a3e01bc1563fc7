"""Find a MuJoCo robot's left-right symmetry, for a robot that faces +x.

The model says which joints mirror each other. Then the env is stepped from mirrored states, and
each observation is matched to the one that takes its value.
"""

from contextlib import closing
from typing import Any

import mujoco
import numpy as np
from gymnasium.spaces import Box

from metahebb.config import Symmetry
from metahebb.errors import InputError
from metahebb.spaces import Spaces
from metahebb.tasks.envs import EnvMaker

_POINT, _TURN = np.array([1.0, -1, 1]), np.array([-1.0, 1, -1])
_SAMPLES = 24
# A model written by hand is only nearly symmetric.
_METRES, _AGREEMENT = 5e-3, 0.98

type Partners = list[tuple[int, int]]  # for each entry: its source in the mirror, and its sign


def find_symmetry(make: EnvMaker, spaces: Spaces) -> Symmetry:
    with closing(make()) as env:
        env.reset(seed=0)
        inner: Any = env.unwrapped
        model = getattr(inner, "model", None)
        if not (isinstance(model, mujoco.MjModel) and hasattr(inner, "set_state")):
            raise _refusal("the env has no MuJoCo model")
        joints = _joints(model)
        motors = _motors(model, joints)
        if not isinstance(spaces.action, Box) or len(motors) != spaces.outputs:
            raise _refusal("the env's actions are not its motors' commands")
        random, seen = np.random.default_rng(0), []
        for _ in range(_SAMPLES):
            env.reset(seed=0)
            qpos, qvel = inner.data.qpos.copy(), random.uniform(-1, 1, model.nv)
            mujoco.mj_integratePos(model, qpos, random.uniform(-1, 1, model.nv), 0.1)
            outputs = random.uniform(-0.5, 0.5, len(motors))
            image = np.array([sign * outputs[source] for source, sign in motors])
            for state, output in (
                ((qpos, qvel), outputs),
                (_image(model, joints, qpos, qvel), image),
            ):
                env.reset(seed=0)
                inner.set_state(*state)
                seen.append(spaces.flatten(env.step(spaces.decode(output[None])[0])[0]).copy())
    return Symmetry(*_listed(_observations(np.array(seen, float))), *_listed(motors))


def _refusal(reason: str) -> InputError:
    return InputError(f"policy.mirror found no symmetry: {reason}. Write out policy.symmetry")


def _joints(model: mujoco.MjModel) -> Partners:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    middle = data.xpos[1] * (0, 1, 0)
    places = np.stack([data.xanchor, data.xipos[model.jnt_bodyid]], 1) - middle
    kinds, found = mujoco.mjtJoint, []
    for joint, kind in enumerate(model.jnt_type):
        if kind == kinds.mjJNT_BALL:
            raise _refusal("it has a ball joint")
        along = data.xaxis @ (data.xaxis[joint] * (_TURN if kind == kinds.mjJNT_HINGE else _POINT))
        near = np.abs(places - places[joint] * _POINT).max((1, 2)) < _METRES
        fits = np.flatnonzero(near & (model.jnt_type == kind) & (np.abs(along) > _AGREEMENT))
        if not len(fits):
            raise _refusal(f'the joint "{model.joint(joint).name}" has no mirror image')
        # A flat robot's two legs lie in one place, and each also mirrors itself.
        partner = int(next((each for each in fits if each != joint), joint))
        found.append((partner, int(np.sign(along[partner]))))
    return found


def _motors(model: mujoco.MjModel, joints: Partners) -> Partners:
    driven, gears = model.actuator_trnid[:, 0].tolist(), model.actuator_gear[:, 0]
    if (model.actuator_trntype != mujoco.mjtTrn.mjTRN_JOINT).any():
        raise _refusal("a motor drives something other than a joint")
    found = []
    for motor, joint in enumerate(driven):
        partner, sign = joints[joint]
        if driven.count(partner) != 1:
            raise _refusal(f'the motor of "{model.joint(joint).name}" has no mirror image')
        other = driven.index(partner)
        found.append((other, sign * int(np.sign(gears[motor] * gears[other]))))
    return found


def _image(
    model: mujoco.MjModel, joints: Partners, qpos: np.ndarray, qvel: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    angles, speeds = qpos.copy(), qvel.copy()
    for joint, (partner, sign) in enumerate(joints):
        (here, there), (dof, other) = (
            table[[joint, partner]] for table in (model.jnt_qposadr, model.jnt_dofadr)
        )
        if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_FREE:
            angles[here : here + 7] = qpos[there : there + 7] * (*_POINT, 1, *_TURN)
            speeds[dof : dof + 6] = qvel[other : other + 6] * (*_POINT, *_TURN)
        else:
            angles[here] = model.qpos0[here] + sign * (qpos[there] - model.qpos0[there])
            speeds[dof] = sign * qvel[other]
    return angles, speeds


def _observations(seen: np.ndarray) -> Partners:
    """The rows alternate between an observation and that of the mirrored state."""
    sizes = np.linalg.norm(seen, axis=0)
    units = seen / np.where(sizes > 0, sizes, 1)
    spreads = np.square(units - units.mean(0)).sum(0)
    agreement = 2 * units[1::2].T @ units[::2]
    lengths = np.square(units[1::2]).sum(0)[:, None] + np.square(units[::2]).sum(0)
    errors, found = lengths - np.abs(agreement), []
    for index, row in enumerate(errors):
        source = int(row.argmin())
        if not sizes[index]:  # perhaps a sensor of touch, whose partner cannot be told
            raise _refusal(f"observation {index} was always 0")
        if spreads[index] < 1e-12:  # a constant
            found.append((index, 1))
        elif row[source] > (1 - _AGREEMENT) * spreads[index] or not np.isclose(
            sizes[source], sizes[index], rtol=0.1
        ):
            raise _refusal(f"observation {index} has no mirror image")
        else:
            found.append((source, int(np.sign(agreement[index, source]))))
    return found


def _listed(partners: Partners) -> tuple[tuple[tuple[int, int], ...], tuple[int, ...]]:
    """The pairs, and what is negated."""
    if any(partners[source] != (index, sign) for index, (source, sign) in enumerate(partners)):
        raise _refusal("its parts do not pair off")
    firsts = [(index, *partner) for index, partner in enumerate(partners) if index <= partner[0]]
    pairs = tuple((index, source) for index, source, _ in firsts if index != source)
    return pairs, tuple(index for index, _, sign in firsts if sign < 0)
