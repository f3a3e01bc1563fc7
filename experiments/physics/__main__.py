"""python -m experiments.physics: which training physics gives the best stock Ant in equal time?

It runs what results/physics/training.csv lacks.
"""

import copy
import tempfile
import timeit
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco
import mujoco.batch
import numpy as np

import metahebb
from experiments.publishing import RESULTS, read_rows, write_rows
from metahebb import Run
from metahebb.simulators.steppers import STATE

SECONDS = 221.054
WALKER = RESULTS / "generalisation" / "plastic" / "seed-11" / "agent.npz"
TRAINED = RESULTS / "physics" / "training.csv"
SEEDS = {"exact": 3, "fast": 5, "fast, then a quarter on exact": 1, "fast, 3 substeps": 5}
# These take about SECONDS, and give the same agent on a slower machine.
BUDGETS: dict[str, Any] = {
    "fast": {"generations": 300},
    "fast, 3 substeps": {"steps": 20_000_000, "task.substeps": 3},
}


def train(arm: str, seed: int, folder: Path) -> tuple[Run, int, float]:
    """The run, and the steps and seconds that it took."""
    common: dict[str, Any] = {"seed": seed, "quiet": True, "task.eval_episodes": 1}
    common["task.simulator"] = "mujoco"
    if arm in BUDGETS:
        run = metahebb.train("ant-plain", folder, **BUDGETS[arm], **common)
        return run, run.metrics[-1]["env_steps"], run.metrics[-1]["seconds"]
    seconds, steps = SECONDS, 0
    if arm == "fast, then a quarter on exact":
        first = metahebb.train("ant-plain", folder / "first", seconds=0.75 * seconds, **common)
        common["start"], seconds, steps = first, 0.25 * seconds, first.metrics[-1]["env_steps"]
    common["task.physics"] = "exact"
    run = metahebb.train("ant-plain", folder / "run", seconds=seconds, **common)
    return run, steps + run.metrics[-1]["env_steps"], SECONDS


def one_step_errors() -> list[dict[str, Any]]:
    """Each integrator's cost, and its error after one step from each state of a stock walk."""
    env: Any = gym.make("Ant-v5", include_cfrc_ext_in_observation=False).unwrapped
    agent, (observation, _), walk = metahebb.load(WALKER), env.reset(seed=0), []
    agent.reset(seed=0)
    for _ in range(300):
        state, action = np.empty(mujoco.mj_stateSize(env.model, STATE)), agent.act(observation)
        mujoco.mj_getState(env.model, env.data, state, STATE)
        observation = env.step(action)[0]
        walk.append((state, action, env.data.qvel.copy()))
    states, actions, truth = map(np.array, zip(*walk, strict=True))

    def measure(integrator: str, substeps: int) -> dict[str, Any]:
        model = copy.copy(env.model)
        model.opt.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{integrator.upper()}")
        model.opt.timestep = env.dt / substeps
        batch = mujoco.batch.Batch(model, len(states), nthread=1)
        ctrl, qvel = batch.bind("ctrl"), batch.bind("qvel")

        def step() -> None:
            batch.state[:], ctrl[:] = states, actions
            batch.step(np.arange(len(states), dtype=np.int32), substeps)

        seconds = min(timeit.repeat(step, number=1, repeat=7))
        return {
            "integrator": integrator,
            "substeps": substeps,
            "microseconds": round(seconds / len(states) * 1e6, 1),
            "velocity_error": round(np.linalg.norm(qvel - truth) / np.linalg.norm(truth), 3),
        }

    return [measure(kind, n) for kind in ("RK4", "implicitfast", "Euler") for n in (5, 3, 2, 1)]


def main() -> None:
    write_rows(TRAINED.with_name("integrators.csv"), one_step_errors())
    rows: Any = read_rows(TRAINED) if TRAINED.exists() else []
    done = {(row["arm"], int(row["seed"])) for row in rows}
    for arm, seed in ((a, s) for a in SEEDS for s in range(SEEDS[a]) if (a, s) not in done):
        with tempfile.TemporaryDirectory() as folder:
            run, steps, seconds = train(arm, seed, Path(folder))
            bodies = metahebb.evaluate(run, ["intact", "front-right"], env="ant-plain")["bodies"]
        distances = {name: round(body["distance_mean"], 1) for name, body in bodies.items()}
        rows.append({"arm": arm, "seed": seed, "seconds": seconds, "env_steps": steps, **distances})
        write_rows(TRAINED, rows)


if __name__ == "__main__":
    main()
