import subprocess
import sys
from pathlib import Path

import numpy as np

import metahebb
from metahebb.config.specs import load_config
from metahebb.config.tables import nest
from metahebb.runs.agent import Agent
from metahebb.training.planning import make_plan

ROOT = Path(__file__).parents[1]
TOYS = ROOT / "tests" / "toys.py"
# For exact comparisons. The demo's motor map magnifies rounding a hundredfold while it is young.
ABCD_ANT = ROOT / "results/generalisation/plastic/seed-10/agent.npz"
COMPILED = "JAX_COMPILATION_CACHE_DIR"
QUIET = {"workers": 1, "quiet": True}
SMALL_ANT = {
    "generations": 4,
    "score_every": 2,
    "search": {"population": 12},
    "task": {"episode_steps": 30, "max_steps": 60, "eval_episodes": 2},
}


def toy(name):
    return f"{TOYS}:{name}"


def plan_for(spec, *, kernel=False, **settings):
    """Without the kernel unless it is asked for, because it takes a second to compile."""
    return make_plan(load_config(spec, nest(settings)), kernel=kernel)


def random_agent(spec, scale=0.1, **settings):
    """An agent that no search was needed for."""
    plan = plan_for(spec, **settings)
    genome = scale * np.random.default_rng(0).standard_normal(plan.genome.size, np.float32)
    rule = plan.policy.rule if plan.config.policy.rule else None
    return Agent(plan.config, plan.spaces, genome, plan.moments, 0, rule)


def command(*words):
    return [sys.executable, "-m", "metahebb", *map(str, words)]


def cli(*words):
    return subprocess.run(command(*words), capture_output=True, text=True, timeout=300)


def result(run):
    """Everything about a run that must not depend on how it was run."""
    agent = metahebb.load(run)
    rows = [{k: v for k, v in row.items() if k != "seconds"} for row in metahebb.Run(run).metrics]
    statistics = [part.tobytes() for part in agent.normaliser]
    return agent.genome.tobytes(), statistics, rows, metahebb.Run(run).scores()


def play(agent, env, seed, steps):
    """The loop that a user would write. Returns the rewards and the last info."""
    observation, _ = env.reset(seed=seed)
    agent.reset(seed=seed)
    rewards = []
    for _ in range(steps):
        action = agent.act(observation, rewards[-1] if rewards else None)
        observation, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    return rewards, info
