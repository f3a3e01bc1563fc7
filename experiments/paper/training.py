"""Run and publish the studies: whole or in part, at their own size or at toy size."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import metahebb
from experiments import publishing
from metahebb import InputError, Run
from metahebb.config.tables import layer, nest, read_toml, to_toml
from metahebb.errors import unknown
from metahebb.runs.folder import Row
from metahebb.system.files import write_text

HERE = Path(__file__).parent
QUADRUPED = f"{HERE.parents[1]}/envs/quadruped/quadruped.py:Quadruped"
# Each study's file, and the folder of the results in which it is published.
STUDIES = {"studies/quadruped": "table1", "table1": "table1", "ablations": "ablations"}
SNAPSHOTS = "snapshots"
TOY_FILE = "toy-size.txt"
TOY_NOTE = "TOY SIZE: a check of the pipeline, and no result"
_TOY = nest({"search.population": 4, "task.max_steps": 12, "task.episode_steps": 6})
_TOY = layer(_TOY, {"task": {"first_steps": 6, "eval_episodes": 1, "lanes": 1}})
_TOY = layer(_TOY, {"score_every": 1, "policy": {"hidden": [4, 4]}})
_TOY_ARMS = ("paper-rule", "plastic", "ABCD-eta", "evolved-birth")


class Part(NamedTuple):
    """Which runs to train or to score. An empty field stands for all."""

    arms: Collection[str] = ()
    seeds: Collection[int] = ()

    def has(self, arm: str, seed: int) -> bool:
        return arm in (self.arms or [arm]) and seed in (self.seeds or [seed])


def is_toy(folder: Path) -> bool:
    return (folder / TOY_FILE).exists()


def train(out: Path, part: Part, workers: int | None, *, toy: bool) -> Iterator[tuple[str, Run]]:
    """Publishes each run as it ends, and yields it with its arm. All others stay as they are."""
    if any((out / name).exists() for name in STUDIES.values()) and is_toy(out) != toy:
        raise InputError(f"{out} holds results of another size; choose another --out")
    folder = publishing.RUNS / ("paper-quick-runs" if toy else "paper")
    jobs = list(_jobs(part, toy=toy))
    if toy:
        out.mkdir(parents=True, exist_ok=True)
        write_text(out / TOY_FILE, f"{TOY_NOTE}\n")
    else:
        print(f"{len(jobs)} runs go to {folder}, and then to {out}. The same command resumes them.")
    for name, study in jobs:
        (arm,), (seed,), place = study["arms"], study["seeds"], folder / Path(name).name
        with tempfile.TemporaryDirectory() as scratch:
            write_text(file := Path(scratch, "study.toml"), to_toml(study))
            metahebb.study(file, place, workers=workers, callback=keep_snapshot, quiet=toy)
        run = Run(place / arm / f"seed-{seed}")
        publishing.publish({arm: [run]}, out / STUDIES[name], beside=True)
        yield arm, run


def keep_snapshot(run: Run, row: Row) -> None:
    """The agent, whenever it has been scored."""
    if row["agent_return"] is not None:
        (run.path / SNAPSHOTS).mkdir(exist_ok=True)
        shutil.copyfile(run.agent_file, run.path / SNAPSHOTS / f"{row['generation']}.npz")


def _jobs(part: Part, *, toy: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """For each run, its study cut down to it."""
    studies = {name: read_toml(HERE / f"{name}.toml") for name in STUDIES}
    known = [arm for study in studies.values() for arm in study["arms"]]
    for arm in set(part.arms) - set(known):
        raise unknown("arm", arm, known)
    for name, study in studies.items():
        file = HERE / f"{name}.toml"
        if (base := file.parent / study["base"]).is_file():
            study["base"] = str(base.resolve())
        arms = study["arms"]
        if toy:
            study = {key: study[key] for key in ("base", "settings")} | {"steps": 90, "seeds": 1}
            arms = {arm: layer(own, _TOY) for arm, own in arms.items() if arm in _TOY_ARMS}
        seeds = study["seeds"]
        for seed in part.seeds or (range(seeds) if isinstance(seeds, int) else seeds):
            for arm in arms:
                if part.has(arm, seed):
                    yield name, study | {"arms": {arm: arms[arm]}, "seeds": [seed]}
