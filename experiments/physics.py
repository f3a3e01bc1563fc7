"""python -m experiments.physics: which training physics gives the best stock Ant in equal time?

Each arm gets the wall time of results/ant. The `fast` arm is results/ant-seeds.csv.
"""

import tempfile
from pathlib import Path
from typing import Any

import gymnasium as gym

import metahebb
from metahebb import Run, storage, tables


def train(arm: str, seed: int, seconds: float, folder: Path) -> tuple[Run, int]:
    """The run, and the steps that it took."""
    common: dict[str, Any] = {"seed": seed, "quiet": True, "task.eval_episodes": 1}
    steps = 0
    if arm == "fast, then a quarter on exact":
        first = metahebb.train("ant", folder / "first", seconds=0.75 * seconds, **common)
        common["start"], seconds, steps = first, 0.25 * seconds, first.metrics[-1]["env_steps"]
    if "exact" in arm:
        common["task.physics"] = "exact"
    else:
        stock = Path(gym.make("Ant-v5").unwrapped.fullpath).read_text()  # type: ignore[attr-defined]
        model = folder / "coarse.xml"
        model.write_text(stock.replace('timestep="0.01"', f'timestep="{0.05 / 3}"'))
        common["task.kwargs"] = {"xml_file": str(model), "frame_skip": 3}
    run = metahebb.train("ant", folder / "run", seconds=seconds, **common)
    return run, steps + run.metrics[-1]["env_steps"]


def main() -> None:
    seconds, rows = Run("results/ant").metrics[-1]["seconds"], []
    # The last two are screens, with one seed each.
    arms = {"exact": 3, "fast, 3 timesteps for 5": 1, "fast, then a quarter on exact": 1}
    for arm, seeds in arms.items():
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                run, steps = train(arm, seed, seconds, Path(folder))
                bodies = metahebb.evaluate(run, ["intact", "front-right"], env="ant")["bodies"]
            distances = {name: round(body["distance_mean"], 1) for name, body in bodies.items()}
            rows.append(
                {"arm": arm, "seed": seed, "seconds": seconds, "env_steps": steps, **distances}
            )
            print(rows[-1], flush=True)
            storage.write_text(Path("results/physics.csv"), tables.to_csv(rows))


if __name__ == "__main__":
    main()
