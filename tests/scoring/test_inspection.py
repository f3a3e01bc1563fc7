import pytest

from metahebb.errors import InputError
from tests.helpers import plan_for, toy


def test_training_arguments_stay_out_of_what_scores_use():
    plan = plan_for(
        "Swimmer-v5", task={"training_kwargs": {"max_episode_steps": 9, "frame_skip": 8}}
    )
    assert (plan.steps(0), plan.facts.steps, plan.facts.dt) == (9, 1000, 0.04)


def test_training_arguments_must_keep_the_spaces():
    with pytest.raises(InputError, match=r"with task\.training_kwargs, the env has 2 observations"):
        plan_for(toy("Target"), task={"training_kwargs": {"size": 2}})


def test_training_has_time_for_the_longest_seen_body():
    bodies = {name: {"split": "seen", "kwargs": {"horizon": len(name)}} for name in ("a", "abc")}
    bodies["unseen"] = {"kwargs": {"horizon": 50}}
    assert plan_for(toy("timed"), task={"bodies": bodies}).steps(0) == 3
