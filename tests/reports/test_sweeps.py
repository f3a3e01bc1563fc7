import csv
from pathlib import Path

import gymnasium as gym
import pytest

import metahebb
from metahebb import InputError
from metahebb.cli import main
from metahebb.reports.sweeps import dose_curves
from tests.helpers import play


@pytest.mark.slow
def test_each_row_of_a_studys_sweep_is_that_dose_in_the_stock_env(hopper_study):
    words = "--edit motor --target leg 2 --values 1 0.5 --episodes 1 --workers 1 --out doses"
    assert main(["sweep", str(hopper_study), *words.split()]) == 0
    rows = list(csv.DictReader(Path("doses/sweep.csv").read_text().splitlines()))
    assert len({(row["arm"], row["seed"], row["target"], row["value"]) for row in rows}) == 24
    agent = metahebb.load(hopper_study / "static/seed-2/agent.npz")
    for row in rows[-4:]:
        env = gym.make("Hopper-v5")
        env.unwrapped.model.actuator_gear[{"leg": 1, "2": 2}[row["target"]]] *= float(row["value"])
        assert float(row["return"]) == pytest.approx(sum(play(agent, env, 0, 15)[0]), abs=1e-6)
    assert Path("doses/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert main(["sweep", str(hopper_study), *words.split()]) == 2  # it would write over them


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("motor", "hip_1", [1]), "changes nothing"),
        (("motor", "knee", [0]), 'unknown motor "knee"'),
        (("motor", "hip_1"), "needs a value"),
        (("limb", [], [0.5]), "needs a target"),
        (("slope", [], [5, 5]), "given twice"),
        (("moter", [], [0]), 'did you mean "motor"'),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_written(arguments, message):
    with pytest.raises(InputError, match=message):
        metahebb.sweep("demo", *arguments, workers=1)
    assert not Path("sweep").exists()


def test_each_target_has_a_panel_with_its_means_in_order_of_dose():
    points = {("a", 1.0): {"": [4, 6]}, ("a", 0.0): {"": [1, 3]}, ("b", 1.0): {"": [7]}}
    first, second = dose_curves(points, "motor", "return", "").axes
    assert first.lines[0].get_xydata().tolist() == [[0, 2], [1, 5]]
    assert (second.get_title(), second.lines[0].get_xydata().tolist()) == ("motor: b", [[1, 7]])
