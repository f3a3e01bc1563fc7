import gymnasium as gym
import pytest

import metahebb
from metahebb.bodies.editing import BodyEditor
from metahebb.bodies.standard import standard_bodies
from metahebb.config import TaskConfig
from metahebb.errors import InputError
from metahebb.tasks.envs import EnvMaker
from tests.helpers import plan_for, random_agent


def standard(env):
    return standard_bodies(EnvMaker(TaskConfig(env)), required=True)


def test_the_walkers_set_and_split_never_change():
    splits = {}
    for name, body in standard("Walker2d-v5").items():
        assert name.startswith(body.family)
        splits.setdefault(body.split, []).append(name)
    assert splits["seen"] == ["cut-thigh", "weak-thigh_joint", "load-25"]
    assert splits["test"] == [
        *("cut-thigh_left", "cut-foot_left", "weak-thigh_left_joint", "weak-foot_left_joint"),
        *("dead-thigh_joint", "dead-thigh_left_joint", "dead-foot_left_joint", "load-100"),
        *("friction-25", "slope-up-10", "slope-down-10"),
    ]
    assert len(splits["validation"]) == 3 * 3 + 1 + 2 + 2


def test_a_load_is_a_share_of_the_whole_robot():
    env = gym.make("Hopper-v5")
    before = env.unwrapped.model.body_mass.sum()
    BodyEditor().apply(env, standard("Hopper-v5")["load-50"].edits)
    assert env.unwrapped.model.body_mass.sum() == pytest.approx(1.5 * before, rel=1e-3)


def test_each_model_gets_what_it_can_take():
    cuts = [name for name, body in standard("Ant-v5").items() if body.family == "cut"]
    assert cuts[:2] == ["cut-aux_1", "cut-left_ankle_geom"] and len(cuts) == 8  # shins are nameless
    assert "friction" not in {body.family for body in standard("Swimmer-v5").values()}
    with pytest.raises(InputError, match="made from a MuJoCo model"):
        standard("CartPole-v1")


@pytest.mark.slow
def test_a_standard_body_is_seen_only_by_an_agent_that_trained_on_it():
    plan = plan_for("Hopper-v5", task={"auto_bodies": True})
    assert list(plan.config.task.seen) == ["intact", "cut-thigh", "weak-thigh_joint", "load-25"]
    options = {"episodes": 1, "probe": {"steps": 2}, "workers": 1}
    for auto, split in (True, "seen"), (False, "validation"):
        agent = random_agent("Hopper-v5", task={"auto_bodies": auto})
        scores = metahebb.evaluate(agent, "load-25", **options)["bodies"]
        assert (scores["load-25"]["split"], scores["load-25"]["family"]) == (split, "load")
    declared = plan.config.task.bodies.items()
    scores = metahebb.evaluate(agent, "auto", **options)["bodies"]
    assert list(scores) == [name for name, body in declared if body.split != "test"]
    with pytest.raises(InputError, match="only with --test"):
        metahebb.evaluate(agent, "load-100")
