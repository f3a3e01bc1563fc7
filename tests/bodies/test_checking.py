import pytest
from gymnasium.envs.mujoco.hopper_v5 import HopperEnv

from metahebb.bodies.checking import require_effect
from metahebb.config import Body, Edit, OneOf, Range, StepRange, TaskConfig
from metahebb.errors import InputError
from metahebb.tasks.envs import EnvMaker
from tests.helpers import plan_for, toy


@pytest.mark.parametrize(
    ("spec", "body", "message"),
    [
        (
            "Hopper-v5",
            {"edits": [Edit("limb", "shin", 2)]},
            'unknown geom or link "shin".*thigh_geom, leg_geom.*thigh, leg',
        ),
        ("Hopper-v5", {"edits": [Edit("lock", "knee")]}, "unknown joint.*foot_joint"),
        ("Hopper-v5", {"edits": [Edit("limb", "floor", 2)]}, "is a plane"),
        ("Ant-v5", {"edits": [Edit("limb", 4, Range(1e-30, 1))]}, "refuses a limb"),
        ("Hopper-v5", {"edits": [Edit("blind", 11)]}, "from 0 to 10"),
        ("CartPole-v1", {"edits": [Edit("mass", None, 2)]}, "needs a MuJoCo env"),
        ("Hopper-v5", {"edits": [Edit("lock", OneOf((3, "knee", 4)))]}, 'or link "knee"'),
        ("Hopper-v5", {"edits": [Edit("reverse", "knee")]}, "unknown motor.*foot_joint"),
        ("Hopper-v5", {"edits": [Edit("rewire", None, (1, 0))]}, "all 3 outputs"),
        ("CartPole-v1", {"edits": [Edit("reverse")]}, "needs actions with a sign"),
        (toy("Target"), {"edits": [Edit("rewire")]}, "needs two motors"),
        (toy("Target"), {"kwargs": {"size": 2}}, "has 2 observations"),
        ("Hopper-v5", {"kwargs": {"terminate_when_unhealthy": "False"}}, "remove the quotes"),
        (toy("Target"), {"kwargs": {"gaol": 2}}, 'did you mean "goal"'),
    ],
)
def test_bad_bodies_are_refused(spec, body, message):
    with pytest.raises(InputError, match=f'body "odd": .*{message}'):
        plan_for(spec, task={"bodies": {"odd": body}})


def effect(*edits, env="Hopper-v5", factory=None):
    make = EnvMaker(TaskConfig(env, bodies={"odd": Body(edits=edits)}), factory)
    require_effect(make, "odd", 100)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([Edit("motor", None, 0, at=100)], "at step 100 never strikes in an episode of 100 steps"),
        ([Edit("limb", "leg_geom", 1)], "changes nothing"),
        ([Edit("motor", None, Range(1, 1))], "changes nothing"),
        ([Edit("rewire", at=StepRange(100, 200))], "at step 100 never strikes"),
        ([Edit("reverse", None, 0)], "changes nothing"),
        ([Edit("reverse", 1), Edit("reverse", 1)], "changes nothing"),
        ([Edit("slope", None, 0)], "changes nothing"),
        ([Edit("mass", "world", 2)], "changes nothing"),
        ([Edit("mass", None, 2), Edit("mass", None, 0.5)], "changes nothing"),
        ([Edit("motor", 0, 0), Edit("motor", 0, 0.5, at=9)], "changes nothing"),
        ([Edit("blind", 1), Edit("blind", 1, at=9)], "changes nothing"),
    ],
)
def test_an_edit_that_does_nothing_is_refused(edits, message):
    with pytest.raises(InputError, match=f'body "odd": its .* {message}'):
        effect(*edits)


def test_edits_that_can_do_something_pass():
    effect(Edit("motor", None, 0, at=99), Edit("limb", "leg_geom", Range(0.5, 1)), Edit("blind", 0))
    effect(
        Edit("lock", "leg_joint", until=5), Edit("lock", "leg_joint", at=9), Edit("slope", None, 1)
    )
    effect(Edit("blind", 0), Edit("rewire", None, 1), env="CartPole-v1")
    effect(Edit("reverse"), Edit("reverse"), Edit("reverse", 1, at=StepRange(0, 100)))
    effect(Edit("motor", OneOf((0, 1)), 0), Edit("motor", OneOf((0, 1)), 0))


def test_an_edit_that_the_envs_step_erases_is_refused():
    class Tiring(HopperEnv):
        def step(self, action):
            self.model.actuator_gainprm[:, 0] = 0.9
            return super().step(action)

    effect(Edit("mass", None, 2), env="<python>", factory=Tiring)
    with pytest.raises(InputError, match="step overwrites the model's actuator_gainprm"):
        effect(Edit("motor", None, 0.5), env="<python>", factory=Tiring)
