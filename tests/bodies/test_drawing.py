import mujoco
import numpy as np

from metahebb.bodies.drawing import stretched_meshes
from metahebb.config import Edit
from tests.bodies.robots import Robot

VERTICES = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0], [0, 0, -0.4]])
LEG = """<body name="{}" pos="0 {} 1" euler="0 90 0"><joint/>
    <geom type="capsule" size=".01" group="3" fromto="0 0 0 0 0 -.4"/>
    <geom type="mesh" mesh="skin" group="2" contype="0" conaffinity="0"/></body>"""
XML = f"""<mujoco><asset><mesh name="skin" vertex="{" ".join(map(str, VERTICES.flat))}"/></asset>
    <worldbody>{LEG.format("left", 1)}{LEG.format("right", -1)}</worldbody></mujoco>"""


def test_a_shared_mesh_is_drawn_short_on_the_cut_link_alone():
    env = Robot(XML, Edit("limb", "left", 0.5))
    env.reset()
    model, scene = env.model, mujoco.MjvScene(env.model, 10)
    with stretched_meshes(env, scene):
        view = mujoco.MjvOption(), None, mujoco.MjvCamera(), mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(model, env.data, *view, scene)
    drawn = [model.mesh_vert @ geom.mat.T + geom.pos for geom in scene.geoms[: scene.ngeom]]
    turned = VERTICES[:, ::-1] * [1, 1, -1]
    expected = [turned * [0.5, 1, 1] + [0, 1, 1], turned + np.array([0, -1, 1])]
    np.testing.assert_allclose(drawn, expected, atol=1e-6)
    assert model.geom_group.tolist() == [2, 5, 3, 2]  # any other renderer shows the capsule
