"""Run the two studies, at their own size or at toy size."""

from pathlib import Path
from typing import Any

import metahebb
from metahebb import Run, storage
from metahebb.specs import layer, nest, read_toml, to_toml
from metahebb.study_files import read_study
from metahebb.workers import worker_count

HERE = Path(__file__).parent
# Rough training steps a second on one core, for the estimate of the time.
SPEEDS = {"table1": 8_000, "ablations": 25_000}
TOY_FILE = "toy-size.txt"
TOY_NOTE = "TOY SIZE: a check of the pipeline, and no result"
_TOY = nest({"search.population": 4, "task.max_steps": 12, "task.episode_steps": 6})
_TOY = layer(_TOY, {"task": {"first_steps": 6, "eval_episodes": 1, "lanes": 1}})
_TOY_ARMS = ("paper-rule", "plastic", "static", "A", "ABCD-eta", "evolved-birth")


def is_toy(folder: Path) -> bool:
    return (folder / TOY_FILE).exists()


def train(folder: Path, *, toy: bool) -> None:
    if (folder / "table1").exists() and is_toy(folder) != toy:
        raise metahebb.InputError(f"{folder} holds runs of another size; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    files = {name: HERE / f"{name}.toml" for name in SPEEDS}
    if toy:
        storage.write_text(folder / TOY_FILE, f"{TOY_NOTE}\n")
        files = {name: _shrunk(file, folder) for name, file in files.items()}
    else:
        seconds = sum(_steps_left(files[name], folder / name) / SPEEDS[name] for name in files)
        cores = worker_count(None)
        print(f"Training will take about {seconds / cores / 3600:.1f} hours on {cores} cores.")
        print(f"It goes to {folder}. The same command resumes it.", flush=True)
    for name, file in files.items():
        metahebb.study(file, folder / name, quiet=toy)


def _steps_left(file: Path, folder: Path) -> int:
    left = 0
    for arm, configs in read_study(file).items():
        for config in configs:
            run = Run(folder / arm / f"seed-{config.seed}")
            done = [row["env_steps"] for row in run.metrics] if run.exists else []
            left += max(0, (config.steps or 0) - max(done, default=0))
    return left


def _shrunk(file: Path, folder: Path) -> Path:
    study: dict[str, Any] = read_toml(file)
    arms = {name: layer(own, _TOY) for name, own in study["arms"].items() if name in _TOY_ARMS}
    if (base := HERE / study["base"]).is_file():
        study["base"] = str(base.resolve())
    storage.write_text(folder / file.name, to_toml(study | {"arms": arms, "steps": 90, "seeds": 1}))
    return folder / file.name
