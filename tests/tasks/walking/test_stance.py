import math

import numpy as np
import pytest

from metahebb.errors import InputError
from tests.tasks.walking.models import walker

KEYS = """<keyframe><key name="sit" qpos="0 0 9 1 0 0 0 1 1 1 1"/>
    <key name="home" qpos="0 0 -1 1 0 0 0 -.3 -.3 .3 .3"/></keyframe>"""


@pytest.mark.parametrize(("keyframe", "angle"), [(True, -0.3), ("sit", 1), (0, 1), (False, 0)])
def test_it_starts_in_its_keyframe_on_the_floor(keyframe, angle):
    env = walker({"top": KEYS}, keyframe=keyframe, reset_noise=0)
    env.reset()
    assert env.data.joint("hip0").qpos == pytest.approx(angle, abs=0.08)
    assert env.data.qpos[2] == pytest.approx(0.3 * math.cos(angle) + 0.05, abs=0.02)


def test_an_unknown_keyframe_is_refused():
    with pytest.raises(InputError, match="valid: sit, home"):
        walker({"top": KEYS}, keyframe="run")


def test_a_joint_starts_inside_its_range():
    assert walker({"joint": 'range=".1 .3"'}).terms.centre == pytest.approx([0.2] * 4)


@pytest.mark.parametrize(
    ("yaw", "given", "found"), [(0, None, "x"), (math.pi / 2, None, "y"), (math.pi, "-x", "-x")]
)
def test_it_is_turned_to_face_along_x(yaw, given, found):
    env = walker({"trunk": f'euler="0 0 {yaw}"'}, forward=given)
    env.reset(seed=0)
    assert env.robot.forward == found
    np.testing.assert_allclose(env.data.body("trunk").xmat, np.eye(3).ravel(), atol=0.02)
    assert env.robot.size == pytest.approx([0.8, 0.4, 0.4], abs=0.01)
