import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

import metahebb
from metahebb import InputError
from tests.helpers import QUIET, cli, result


@pytest.mark.slow
def test_a_script_with_no_guard_trains_its_own_class_and_rule():
    Path("script.py").write_text(
        "import gymnasium as gym, metahebb\n"
        "print('top')\n"
        "class Doubled(gym.RewardWrapper):\n"
        "    def reward(self, reward): return 2 * reward\n"
        "make = lambda: Doubled(gym.make('CartPole-v1'))\n"
        "rule = metahebb.Rule({'k': 0.0}, lambda c, w, pre, post, s: (c['k'] * pre * post, s))\n"
        "run = metahebb.train(make, generations=1, workers=2, rule=rule, quiet=True)\n"
        "metahebb.resume(run, generations=2, env=make, rule=rule, workers=1, quiet=True)\n"
        "body = metahebb.evaluate(run, env=make, rule=rule)['bodies']['intact']\n"
        "print(run.path.as_posix(), len(run.metrics), body['return_mean'] / body['steps_mean'])\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("top\nruns/lambda 2 2.0\n", "")
    with pytest.raises(InputError, match="pass it again as env="):
        metahebb.resume("runs/lambda", generations=3, **QUIET)


@pytest.mark.slow
def test_a_local_package_and_a_scripts_own_id_reach_the_workers():
    Path("lab").mkdir()
    Path("lab/__init__.py").write_text(
        "import gymnasium\ngymnasium.register('Lab-v0', 'lab.cart:Cart', max_episode_steps=500)"
    )
    Path("lab/cart.py").write_text("from gymnasium.envs.classic_control import CartPoleEnv as Cart")
    assert cli("train", "lab:Lab-v0", "--generations", 1, "--out", "run").returncode == 0
    shutil.rmtree("lab")
    assert cli("resume", "run", "--generations", 2).returncode == 0
    gym.register("Mine-v0", lambda: gym.make("CartPole-v1"), max_episode_steps=500)
    assert result("run") == result(metahebb.train("Mine-v0", generations=2, **QUIET))
