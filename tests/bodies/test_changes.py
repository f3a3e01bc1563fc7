import numpy as np

from metahebb.config import Edit
from tests.bodies.robots import edited


def test_each_other_edit_has_its_physical_effect():
    def after(*edits, steps=20):
        env = edited("Ant-v5", *edits)
        env.reset(seed=0)
        start = env.data.qpos.copy()
        for step in range(steps):
            env.step(np.full(8, (-1) ** (step // 3) * 0.5))
        return env, env.data.qpos - start

    stock, _ = after()
    np.testing.assert_allclose(
        after(Edit("motor", "hip_1", 0.2))[0].data.actuator_force[1:4], [0.5, 0.1, 0.5]
    )
    assert abs(after(Edit("lock", "hip_1"), steps=3)[1][7]) < 0.005 < abs(after(steps=3)[1][7]) / 50
    heavy = after(Edit("mass", None, 2))[0].model
    np.testing.assert_allclose(heavy.body_subtreemass, 2 * stock.model.body_subtreemass)
    assert after(Edit("friction", None, 0.1))[0].model.geom_friction[:, 0].max() == 0.1
    np.testing.assert_allclose(after(Edit("gravity", None, 2))[0].model.opt.gravity, [0, 0, -19.62])
    uphill = after(Edit("slope", None, 30))[0].model.opt.gravity
    np.testing.assert_allclose(uphill, [-9.81 / 2, 0, -9.81 * 3**0.5 / 2])
