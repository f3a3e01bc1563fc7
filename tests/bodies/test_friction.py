import numpy as np
import pytest

from metahebb.config import Edit
from tests.bodies.robots import Robot


def contacts(option, left, right, pair, *edits):
    """Of two feet with the floor, as MuJoCo makes them: the sliding friction, and all the rest."""
    env = Robot(
        f"""<mujoco><option {option}/>
        <worldbody><geom name="floor" type="plane" size="1 1 1" solref=".04 1"/>
        <body pos="0 0 .09"><freejoint/><geom name="left" size=".1" pos="0 1 0" {left}/>
        <geom name="right" size=".1" {right}/></body></worldbody>
        <contact>{pair}</contact></mujoco>""",
        *edits,
    )
    env.reset()
    found = sorted(env.data.contact, key=lambda contact: contact.geom.max())
    rest = [[each.dim, *each.solref, *each.solimp] for each in found]
    return np.array([each.friction[0] for each in found]), rest


@pytest.mark.parametrize(
    "model",
    [
        ("", "", ""),
        ('friction="2"', 'friction=".4"', ""),
        ('priority="1" friction=".8" condim="6"', 'priority="-1" friction="3"', ""),
        ("", "", '<pair geom1="floor" geom2="left" friction=".7 .7"/>'),
    ],
    ids=["alike", "rough and smooth", "priorities", "pair"],
)
@pytest.mark.parametrize("mix", ["max", "min", "geometric"])
@pytest.mark.parametrize("factor", [0.25, 2])
def test_the_contacts_of_the_target_are_scaled_and_nothing_else(model, factor, mix):
    model = f'fricmix="{mix}"', *model
    stock, rest = contacts(*model)
    for target, scaled in ("left", [1, 0]), ("right", [0, 1]), ("floor", [1, 1]), (None, [1, 1]):
        found = contacts(*model, Edit("friction", target, factor))
        np.testing.assert_allclose(found[0], stock * np.where(scaled, factor, 1))
        np.testing.assert_allclose(found[1], rest)
