import numpy as np
import pytest
from PIL import Image

import metahebb
from metahebb.cli.commands import main
from metahebb.config.specs import PRESETS
from tests.helpers import toy
from tests.tasks.walking.models import table


def test_list_names_every_preset(capsys):
    assert main(["list"]) == 0
    assert set(PRESETS) <= set(capsys.readouterr().out.split())


@pytest.mark.slow
def test_the_demo_agent_walks(capsys):
    assert main(["demo"]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    for body in "intact", "rewired":
        assert next(float(line[3]) for line in lines if line[:2] == [body, "unseen"]) > 20
    assert ["front-left-cut", "seen"] in [line[:2] for line in lines]


@pytest.mark.slow
def test_check_reports_scores_and_twin_bodies(capsys):
    bodies = {"same": {"kwargs": {"goal": 3.0}}, "other": {"kwargs": {"goal": 0.0}}}
    found = metahebb.check(toy("Target"), task={"bodies": bodies})
    assert found["bodies_alike"] == [["intact", "same"]]
    assert set(found["zero_action_returns"]) == {2.5}
    assert found["repeatable"] and found["simulator"] == "gymnasium"
    with pytest.warns(UserWarning, match="cannot be repeated"):
        assert main(["check", toy("Unseeded")]) == 0
    assert "BROKEN" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    "preset", ["ant", "half-cheetah", "hopper", "humanoid", "swimmer", "walker2d"]
)
def test_each_presets_bodies_really_differ(preset):
    task = {"simulator": "mujoco", "max_steps": 30, "episode_steps": 2}
    found = metahebb.check(preset, task=task)
    assert found["bodies"] > 5 and not found["bodies_alike"]
    assert found["simulator"] == "mujoco"


@pytest.mark.slow
def test_check_describes_a_robot_and_saves_a_picture_of_it(capsys):
    file = table(trunk='euler="0 0 1.5708"')
    assert main(["check", file, "--task.simulator", "mujoco", "--task.max_steps", "5"]) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert '"trunk", free, 0.80 × 0.40 × 0.40 m, 10 kg' in said and "forward its y" in said
    assert "50 Hz, 10 timesteps" in said and "Joints: hip0, hip1, hip2, hip3" in said
    assert np.asarray(Image.open("runs/robot-start.png")).std() > 10
