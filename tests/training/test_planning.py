from pathlib import Path

import pytest

import metahebb
from metahebb import InputError
from metahebb.config.specs import PRESETS, load_config, preset_bodies
from metahebb.tasks.envs import EnvMaker
from metahebb.training.requirements import check_bodies
from tests.helpers import plan_for

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"kind": "motor", "value": 0, "at": 50}, "never strikes in an episode of 20 steps"),
        ({"kind": "mass", "value": 1}, "changes nothing"),
    ],
)
def test_a_new_run_refuses_an_edit_that_does_nothing(edit, message):
    bodies = {"front-right": {"edits": [edit]}}
    task = {"bodies": bodies, "episode_steps": 20, "simulator": "mujoco"}
    with pytest.raises(InputError, match=f'body "front-right": .*{message}'):
        metahebb.train("ant-two-bodies", "run", task=task, workers=1)
    assert not Path("run").exists()


@pytest.mark.parametrize("preset", [p for p in PRESETS if preset_bodies(load_config(p).task)])
def test_the_presets_bodies_pass_the_check_that_they_are_spared(preset, monkeypatch):
    plan = plan_for(preset)
    task = plan.config.task
    assert preset_bodies(task) == {name for name, body in task.bodies.items() if body.edits}
    monkeypatch.setattr("metahebb.training.requirements.preset_bodies", lambda _: set())
    check_bodies(EnvMaker(task), plan.facts)
