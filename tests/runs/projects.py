"""Small projects of a user's, and runs of them that need no search."""

from pathlib import Path

import metahebb
from metahebb.runs.agent import Agent
from metahebb.training.lifecycle import begin
from tests.helpers import plan_for

QUICK = {"workers": 1, "quiet": True}
ENV = """
import gymnasium as gym, numpy as np
from pathlib import Path
HERE = Path(__file__).parent
{top}
class Env(gym.Env):
    observation_space = action_space = gym.spaces.Box(-1, 1, (1,))
    def __init__(self, **kwargs):
        self.kwargs = kwargs
    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {{}}
    def step(self, action):
        return np.zeros(1, np.float32), float({reward}), True, False, {{}}
"""


def env_paying(reward, top=""):
    """The source of an env of one step, whose reward is an expression."""
    return ENV.format(reward=reward, top=top)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
        Path(name).chmod(0o644)


def unevolved_run(spec, out="run", **settings):
    plan, run = plan_for(spec, **settings), metahebb.Run(out)
    run.path.mkdir(parents=True)
    plan = begin(run, plan)
    Agent(plan.config, plan.spaces, plan.genome, plan.moments, 0).save(run.agent_file)
    return run


def returns(run, episodes=1, **options):
    scores = metahebb.evaluate(run, episodes=episodes, **options)
    return [each["return"] for each in scores["bodies"]["intact"]["episodes"]]


def copies(run):
    folder = Path(run, "files")
    return sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())
