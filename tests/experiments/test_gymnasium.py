from dataclasses import replace

import pytest

from metahebb.config.specs import load_config
from metahebb.studies.study_file import read_study
from tests.helpers import ROOT


@pytest.mark.parametrize("name", ["half-cheetah", "hopper", "swimmer", "walker2d"])
def test_a_preset_trains_as_its_reported_study_does(name):
    ((studied, *_),) = read_study(ROOT / f"experiments/gymnasium/{name}.toml").values()
    preset = load_config(name)
    task = replace(preset.task, bodies=preset.task.seen, eval_episodes=100, simulator="mujoco")
    assert replace(preset, task=task) == studied
