"""Run and publish the three studies, at their own size or at toy size."""

import tempfile
from pathlib import Path
from typing import Any

import metahebb
from experiments import publishing
from metahebb import Run
from metahebb.config.tables import layer, nest, read_toml, to_toml
from metahebb.parallel.workers import worker_count
from metahebb.studies.study_file import read_study
from metahebb.system.files import write_text

HERE = Path(__file__).parent
QUADRUPED = f"{HERE.parents[1]}/envs/quadruped/quadruped.py:Quadruped"
# Each study's env, where Gymnasium has not registered it.
STUDIES = {"starts": QUADRUPED, "table1": QUADRUPED, "ablations": None}
# Rough training steps a second on one core, for the estimate of the time.
SPEEDS = {"starts": 11_000, "table1": 7_000, "ablations": 25_000}
TOY_FILE = "toy-size.txt"
TOY_NOTE = "TOY SIZE: a check of the pipeline, and no result"
_TOY = nest({"search.population": 4, "task.max_steps": 12, "task.episode_steps": 6})
_TOY = layer(_TOY, {"task": {"first_steps": 6, "eval_episodes": 1, "lanes": 1}})
_TOY_ARMS = ("paper-rule", "plastic", "static", "A", "ABCD-eta", "evolved-birth")


def is_toy(folder: Path) -> bool:
    return (folder / TOY_FILE).exists()


def train(out: Path, *, toy: bool) -> None:
    if any((out / name).exists() for name in STUDIES) and is_toy(out) != toy:
        raise metahebb.InputError(f"{out} holds results of another size; choose another --out")
    folder = publishing.RUNS / ("paper-quick-runs" if toy else "paper")
    if toy:
        out.mkdir(parents=True, exist_ok=True)
        write_text(out / TOY_FILE, f"{TOY_NOTE}\n")
    else:
        seconds = sum(_steps_left(name, folder) / speed for name, speed in SPEEDS.items())
        cores = worker_count(None)
        print(f"Training will take about {seconds / cores / 3600:.1f} hours on {cores} cores.")
        print(f"It goes to {folder}, and then to {out}. The same command resumes it.", flush=True)
    finished = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in STUDIES:
            file = Path(scratch, f"{name}.toml")
            write_text(file, to_toml(_study(name, folder, toy=toy)))
            finished[name] = publishing.train(file, folder / name, quiet=toy)
    for name, runs in finished.items():  # only now, so that no result mixes old and new stages
        publishing.publish(runs, out / name)


def _steps_left(name: str, folder: Path) -> int:
    left = 0
    for arm, configs in read_study(HERE / f"{name}.toml").items():
        for config in configs:
            run = Run(folder / name / arm / f"seed-{config.seed}")
            done = [row["env_steps"] for row in run.metrics] if run.exists else []
            left += max(0, (config.steps or 0) - max(done, default=0))
    return left


def _study(name: str, folder: Path, *, toy: bool) -> dict[str, Any]:
    """A study file's settings, with its second stages going on from this folder's first ones."""
    study: dict[str, Any] = read_toml(HERE / f"{name}.toml")
    if (base := HERE / study["base"]).is_file():
        study["base"] = str(base.resolve())
    for arm, own in study["arms"].items():
        if "start" in own:
            own["start"] = str(folder.resolve() / "starts" / arm)
    if not toy:
        return study
    arms = {arm: layer(own, _TOY) for arm, own in study["arms"].items() if arm in _TOY_ARMS}
    return study | {"arms": arms, "steps": 90, "seeds": 1}
