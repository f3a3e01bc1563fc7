from pathlib import Path

import pytest

from metahebb import InputError
from metahebb.config.specs import load_config
from metahebb.training.planning import make_plan
from tests.helpers import plan_for


def blinded_at(step, split, **kwargs):
    edits = [{"kind": "blind", "target": 0, "at": step}]
    return {"late": {"split": split, "edits": edits, "kwargs": kwargs}}


@pytest.mark.parametrize(
    ("split", "task", "kwargs", "steps"),
    [
        ("seen", {}, {}, 500),
        ("seen", {"episode_steps": 30}, {}, 30),
        ("seen", {"episode_steps": 30}, {"max_episode_steps": 20}, 20),
        ("seen", {"training_kwargs": {"max_episode_steps": 40}}, {}, 40),
        ("validation", {"training_kwargs": {"max_episode_steps": 40}}, {}, 500),
        ("validation", {"episode_steps": 30}, {}, 500),
        ("validation", {"max_steps": 60}, {}, 60),
        ("validation", {"kwargs": {"max_episode_steps": 70}}, {}, 70),
        ("test", {"max_steps": 60}, {"max_episode_steps": 80}, 80),
    ],
)
def test_an_edit_must_strike_while_its_body_lives(split, task, kwargs, steps):
    plan_for("CartPole-v1", task=task | {"bodies": blinded_at(steps - 1, split, **kwargs)})
    with pytest.raises(InputError, match=f"late.* in an episode of {steps} steps"):
        plan_for("CartPole-v1", task=task | {"bodies": blinded_at(steps, split, **kwargs)})


def test_a_task_may_shorten_the_lives_of_bodies_that_it_inherits():
    body = 'task.bodies.late.edits = [{kind = "blind", target = 0, at = 99}]'
    Path("base.toml").write_text(f'extends = "CartPole-v1"\n{body}')
    assert plan_for("base.toml", task={"max_steps": 10}).facts.steps == 10


def test_only_a_stored_run_keeps_an_edit_that_changes_nothing():
    bodies = {"same": {"edits": [{"kind": "gravity", "value": 1}]}}
    config = load_config("InvertedPendulum-v5", {"task": {"bodies": bodies}})
    assert "same" in make_plan(config, stored=True).config.task.bodies
    with pytest.raises(InputError, match='body "same": its "gravity" edit changes nothing'):
        make_plan(config)
