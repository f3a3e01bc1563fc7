import mujoco
import numpy as np
import pytest

from tests.tasks.walking.models import X, Z, walker

OFF_CENTRE = '<inertial pos=".05 0 .1" mass="6" diaginertia="1 1 1"/>'
HINGE = '<joint axis="0 -1 0" pos=".1 0 0" ref=".3"/>'


@pytest.mark.parametrize("root", ["<freejoint/>", Z + X + HINGE, X + Z])
def test_height_and_tilt_are_mujocos(root):
    env = walker({"root": root + OFF_CENTRE, "trunk": 'euler="0 .05 .2"'}, reset_noise=0)
    env.reset()
    trunk, random = env.data.body("trunk"), np.random.default_rng(0)
    up = trunk.xmat[6:].copy()
    for _ in range(20):
        qpos = env.robot.trunk.stance.copy()
        mujoco.mj_integratePos(env.model, qpos, random.normal(0, 0.5, env.model.nv), 1)
        env.set_state(qpos, np.zeros(env.model.nv))
        height, upright = trunk.xipos[2], trunk.xmat[6:] @ up
        assert env.terms.trunk.posture(qpos) == pytest.approx((height, upright), abs=1e-5)
        standing = height >= 0.65 * env.robot.trunk.height and upright >= 0.5
        assert env.terms.healthy({"qpos": qpos}) == standing
