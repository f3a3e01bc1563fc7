"""Which of a model's trees is the robot, and by which joints it travels."""

from typing import NamedTuple

import mujoco
import numpy as np

from metahebb.errors import InputError, unknown

FREE, BALL, SLIDE, HINGE = (
    getattr(mujoco.mjtJoint, f"mjJNT_{name}").value for name in ("FREE", "BALL", "SLIDE", "HINGE")
)


class Root(NamedTuple):
    """A free joint; or slides that no motor drives, perhaps followed by a hinge."""

    joints: tuple[int, ...]
    trunk: int  # the link that the last of them carries
    links: np.ndarray  # whether each link is the robot's
    free: bool

    @staticmethod
    def of(model: mujoco.MjModel, link: str | None) -> Root:
        """Of the tree that holds `link`, or else of the one that the motors drive most."""
        if not model.nu:
            raise InputError(
                "it has no actuators, so there is nothing to control; add an <actuator>"
            )
        driven = driven_dofs(model)
        tree = _tree(model, link, driven)
        own = np.flatnonzero(model.body_treeid[model.jnt_bodyid] == tree).tolist()
        free = bool(model.jnt_type[own[0]] == FREE)
        joints = own[:1] if free else _rails(model, own, driven)
        if not joints:
            first = model.body(model.jnt_bodyid[own[0]])
            top = model.body(first.rootid[0])
            raise InputError(
                f'it is fixed to the world, so it cannot walk; give "{top.name or top.id}" a '
                "<freejoint/>, or slides that no motor drives"
            )
        return Root(
            tuple(joints), int(model.jnt_bodyid[joints[-1]]), model.body_treeid == tree, free
        )

    def geoms(self, model: mujoco.MjModel) -> np.ndarray:
        return np.flatnonzero(self.links[model.geom_bodyid])

    def limbs(self, model: mujoco.MjModel) -> list[int]:
        """The robot's other joints."""
        own = np.flatnonzero(self.links[model.jnt_bodyid]).tolist()
        return [joint for joint in own if joint not in self.joints]

    def can_fall(self, model: mujoco.MjModel) -> bool:
        weightless = model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY
        return bool(model.opt.gravity.any() and not weightless and self.translation(model)[2].any())

    def translation(self, model: mujoco.MjModel) -> np.ndarray:
        """The matrix, 3 × nq, from a change of qpos to the root's displacement in the world."""
        matrix, data = np.zeros((3, model.nq)), mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        for joint in self.joints:
            address = model.jnt_qposadr[joint]
            if self.free:
                matrix[:, address : address + 3] = np.eye(3)
            elif model.jnt_type[joint] == SLIDE:
                matrix[:, address] = data.xaxis[joint].round(12)
        return matrix


def driven_dofs(model: mujoco.MjModel) -> np.ndarray:
    """The degrees of freedom that an actuator acts on."""
    data = mujoco.MjData(model)
    mujoco.mj_fwdKinematics(model, data)
    mujoco.mj_transmission(model, data)
    return np.unique(data.moment_colind[: data.moment_rownnz.sum()])


def _tree(model: mujoco.MjModel, link: str | None, driven: np.ndarray) -> int:
    if link is not None:
        trees = {model.body(i).name: tree for i, tree in enumerate(model.body_treeid) if tree >= 0}
        if not link or link not in trees:
            raise unknown("moving link", link, filter(None, trees))
        if trees[link] not in model.dof_treeid[driven]:
            raise InputError(f'no actuator drives "{link}" or a link that is joined to it')
        return int(trees[link])
    if not len(driven):
        raise InputError("its actuators move no joint, so there is nothing to control")
    return int(np.bincount(model.dof_treeid[driven]).argmax())


def _rails(model: mujoco.MjModel, joints: list[int], driven: np.ndarray) -> list[int]:
    rails: list[int] = []
    for joint in joints:
        dof, kind = model.jnt_dofadr[joint], model.jnt_type[joint]
        carries_all = (model.dof_parentid == model.dof_parentid[dof]).sum() == 1 or not rails
        if dof in driven or not carries_all or kind == BALL:
            break
        if kind == HINGE:
            return [*rails, joint] if rails else []
        rails.append(joint)
    return rails
