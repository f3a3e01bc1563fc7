import mujoco
import numpy as np

from metahebb.physics.kinematics import forward_kinematics, from_world, moves, point_jacobian
from metahebb.physics.spatial import motion_at
from tests.physics.models import assert_equal_in_double, load, posed


def test_links_are_where_mujoco_puts_them(model):
    for now in posed(model):
        links, pose = now.numbers.links, now.pose
        for link, segment in enumerate(now.tree.carriers):
            position = pose.origin + pose.point(segment, links.position[link])
            assert_equal_in_double(position, now.data.xpos[link])
            rotation = pose.rotations[segment] @ links.rotation[link]
            assert_equal_in_double(rotation.ravel(), now.data.xmat[link])


def test_links_move_as_in_mujoco(model):
    for now in posed(model):
        for link, segment in enumerate(now.tree.carriers):
            centre = now.data.subtree_com[model.body_rootid[link]] - now.pose.origin
            assert_equal_in_double(motion_at(now.velocity[segment], centre), now.data.cvel[link])
        assert_equal_in_double(from_world(now.tree, now.pose, now.speeds), now.data.qvel)


def test_jacobians_match(model):
    theirs, point = np.zeros((3, model.nv)), np.array([0.3, -0.2, 0.1])
    for now in posed(model):
        mujoco.mj_jac(model, now.data, theirs, None, point, model.nbody - 1)
        signs = moves(now.tree, now.tree.carriers[-1])
        ours = point_jacobian(now.pose, signs, point - now.pose.origin, np.eye(3))
        assert_equal_in_double(ours @ now.to_world, theirs)


def test_travel_changes_only_the_origin():
    for name in "Ant", "Hopper":
        now = next(posed(load(name)))
        far = now.data.qpos + 1e6 * np.eye(now.tree.nq)[0]
        pose = forward_kinematics(now.tree, now.numbers.segments, now.numbers.qpos0, far)
        np.testing.assert_array_equal(pose.axes, now.pose.axes)
