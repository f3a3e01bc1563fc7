"""Train one robot from its file, and measure its walk."""

import argparse
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import metahebb
from experiments.publishing import Row, closing_scores
from metahebb.rollout.episodes import Trial
from metahebb.rollout.runner import EpisodeRunner
from metahebb.tasks.walking.env import WalkEnv
from metahebb.training.planning import make_plan

_MENAGERIE = "envpool_assets_mujoco_large/mujoco/playground/assets/mujoco_menagerie"
TUNED_ON = {
    "go1": f"{_MENAGERIE}/unitree_go1/scene.xml",
    "barkour": f"{_MENAGERIE}/google_barkour_vb/scene.xml",
    "quadruped": "dm_control/suite/quadruped.xml",
    "walker": "dm_control/suite/walker.xml",
    "cheetah": "dm_control/suite/cheetah.xml",
}
ROBOTS = TUNED_ON | {
    "spot": f"{_MENAGERIE}/boston_dynamics_spot/scene.xml",
    "hopper": "dm_control/suite/hopper.xml",
    "humanoid": "dm_control/suite/humanoid.xml",
    "dog": str(Path(__file__).parents[2] / "envs/dog/dog.xml"),
}


def parser(description: str | None, robots: list[str]) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description)
    found.add_argument("models", type=Path, metavar="MODELS")
    found.add_argument("--robots", nargs="+", choices=robots, default=robots)
    return found


def walk(model: Path, folder: Path, **settings: Any) -> Row:
    """Speed is distance over the length of a whole episode, so a fall costs the rest of it."""
    shutil.rmtree(folder, ignore_errors=True)  # an unfinished run's CPU time is lost
    cpu, wall = sum(os.times()[:4]), time.monotonic()
    run = metahebb.train(model, folder, workers=1, quiet=True, **settings)
    cpu, wall = sum(os.times()[:4]) - cpu, time.monotonic() - wall
    agent, scores = metahebb.load(run), closing_scores(run)["bodies"]["intact"]
    plan, env = make_plan(agent.config), WalkEnv(**agent.config.task.kwargs)
    steps, size = plan.facts.steps, float(env.robot.size.max())
    speed = (scores["distance_mean"] or 0.0) / (steps * env.dt)
    # The same episodes on the simulator that trained it, without training's noise and margin.
    task = replace(agent.config.task, sensor_noise=0.0, motor_noise=0.0, training_kwargs={})
    plan = replace(plan, config=replace(plan.config, task=task))
    trials = [Trial(task.bodies["intact"], each["seed"]) for each in scores["episodes"]]
    trained = EpisodeRunner(plan, None).play(agent.genome[None], trials, steps, agent.normaliser)
    return {
        "simulator": plan.simulator.name,
        "steps": run.metrics[-1]["env_steps"],
        "cpu_seconds": round(cpu),
        "wall_seconds": round(wall),
        "longest_side": round(size, 2),
        "speed": round(speed, 2),
        "lengths_a_second": round(speed / size, 2),
        "episodes": len(trials),
        "whole_episodes": sum(each["steps"] == steps for each in scores["episodes"]),
        "speed_in_training": round(float(np.mean(trained.scores["distance"])) / steps / env.dt, 2),
    }
