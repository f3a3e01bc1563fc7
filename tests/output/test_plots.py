from types import SimpleNamespace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d

from metahebb.config import Config, TaskConfig
from metahebb.output import plots


@pytest.mark.parametrize("window", [1, 4, 5, 30])
def test_a_curve_is_a_moving_average(window):
    values = np.random.default_rng(0).normal(size=12)
    rows = [{"fitness_mean": v, "agent_return": None, "env_steps": 1, "seconds": 1} for v in values]
    run = SimpleNamespace(config=Config(task=TaskConfig("CartPole-v1")), metrics=rows)
    (line,) = plots.learning_curves({"run": run}, window).axes[0].lines
    np.testing.assert_allclose(line.get_ydata(), uniform_filter1d(values, window))


def test_a_curve_leaves_out_the_longer_lives_that_evolve_rules():
    common = {"agent_return": None, "env_steps": 1, "seconds": 1}
    rows = [common | {"fitness_mean": n, "episode_steps": n} for n in (10, 20, 100, 20, 20)]
    run = SimpleNamespace(config=Config(task=TaskConfig("CartPole-v1")), metrics=rows)
    (line,) = plots.learning_curves({"run": run}, 1).axes[0].lines
    assert list(line.get_ydata()) == [10, 20, 20, 20]
