"""python -m experiments.defaults: `metahebb train ID`, with no settings, on six common envs."""

import time

import gymnasium as gym
import numpy as np

import metahebb
from experiments.publishing import RESULTS, write_rows

ENVS = [
    "CartPole-v1",
    "Acrobot-v1",
    "Pendulum-v1",
    "MountainCarContinuous-v0",
    "LunarLander-v3",
    "BipedalWalker-v3",
]
EPISODES = 100


def random_return(name: str) -> float:
    env, total = gym.make(name), 0.0
    env.action_space.seed(0)
    for seed in range(EPISODES):
        env.reset(seed=seed)
        done = False
        while not done:
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            total, done = total + float(reward), terminated or truncated
    return total / EPISODES


def main() -> None:
    rows = []
    for name in ENVS:
        began = time.monotonic()
        run = metahebb.train(name, quiet=True)
        seconds, last = time.monotonic() - began, run.metrics[-1]
        scores = metahebb.evaluate(run, episodes=EPISODES)["bodies"]["intact"]
        rows.append(
            {
                "env": name,
                "seed": run.config.seed,
                "seconds": round(seconds),
                "env_steps": last["env_steps"],
                "return_mean": np.round(scores["return_mean"], 1),
                "return_std": np.round(scores["return_std"], 1),
                "random": round(random_return(name), 1),
                "solved": gym.spec(name).reward_threshold,
            }
        )
        print(rows[-1], flush=True)
        write_rows(RESULTS / "defaults" / "returns.csv", rows)


if __name__ == "__main__":
    main()
