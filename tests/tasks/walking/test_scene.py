from pathlib import Path

import pytest

from metahebb.errors import InputError
from metahebb.tasks.walking.env import WalkEnv
from tests.helpers import plan_for
from tests.tasks.walking.models import CRATE, FLOOR, X, Y, table, walker

WALL = '<geom name="wall" type="box" size=".1 1 1" pos="5 0 0"/>'
STAGE = '<geom type="box" size="9 9 .5" pos="0 0 1"/>'


@pytest.mark.parametrize(
    ("world", "scenery", "level", "left_out"),
    [
        ("", False, 0, ()),
        (FLOOR + CRATE + WALL, False, -2, ("wall", "crate")),
        (FLOOR + CRATE + WALL, True, -2, ()),
        (STAGE, False, 0, ("geom 0",)),
        (STAGE, True, 1.5, ()),
    ],
)
def test_the_robot_stands_on_its_floor(world, scenery, level, left_out):
    env = walker({"world": world}, scenery=scenery)
    env.reset(seed=0)
    assert env.data.body("trunk").xpos[2] == pytest.approx(level + 0.35, abs=0.005)
    assert env.robot.scene.left_out == left_out
    assert env.model.ntree == 1 + (scenery and CRATE in world)


def test_what_is_left_out_is_named():
    with pytest.warns(UserWarning, match="without wall, crate; to keep all"):
        plan_for(table(FLOOR + CRATE + WALL))


@pytest.mark.parametrize(
    "parts", [{"root": X + Y}, {"top": '<option><flag gravity="disable"/></option>'}]
)
def test_a_robot_that_cannot_fall_gets_no_floor(parts):
    env = walker(parts)
    assert env.model.ngeom == 5 and env.terms.min_height == float("-inf")


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ('<default><geom contype="0" conaffinity="0"/></default>', "fall for ever"),
        ('<option gravity="0 -9.8 0"/>', "down the z axis"),
    ],
)
def test_a_world_with_nothing_to_stand_on_is_refused(top, message):
    with pytest.raises(InputError, match=message):
        walker({"top": top})


@pytest.mark.parametrize("default", ['fromto="0 0 0 .2 0 0"', 'euler="1 0 0"', 'quat="1 1 0 0"'])
def test_an_added_floor_is_level_whatever_the_models_defaults(default):
    Path("worm.xml").write_text(f"""
        <mujoco><default><geom type="capsule" size=".05 .1" {default}/></default>
          <worldbody><body pos="0 0 1"><freejoint/><geom/>
            <body pos=".3 0 0"><joint name="neck" axis="0 1 0"/><geom/></body>
          </body></worldbody>
          <actuator><motor joint="neck"/></actuator>
        </mujoco>""")
    floor = WalkEnv("worm.xml").model.geom("floor")
    assert floor.quat.tolist() == [1, 0, 0, 0] and not floor.pos.any()
