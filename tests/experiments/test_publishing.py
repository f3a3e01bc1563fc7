import csv
import importlib
import re
import shutil
from pathlib import Path

import pytest

import metahebb
from experiments import publishing, tuning
from metahebb.studies.comparison import Comparison
from metahebb.studies.study_file import read_study
from tests.helpers import ROOT

STUDY = f"""
base = '{ROOT}/envs/puck/puck.toml'
steps = 1
seeds = 2
settings.search.population = 4
settings.task = {{ max_steps = 5, eval_episodes = 2 }}
arms = {{ "fixed, é" = {{ policy.kind = "static" }} }}
"""


def files(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.slow
def test_a_result_needs_no_run_folder_and_a_campaign_keeps_dropped_trials():
    Path("first.toml").write_text(STUDY, "utf-8")
    study = metahebb.study("first.toml", "runs/first", workers=1, quiet=True)
    found, out = Comparison(study), Path("out")
    publishing.publish(found.runs, out)
    Path("log.csv").write_text("trial,round,seed,seen\ndropped,first,7,1.5\n")
    tuning.run_campaign([Path("first.toml")], Path("runs"), Path("log.csv"))
    dropped, *rows = csv.DictReader(Path("log.csv").read_text("utf-8").splitlines())
    assert (dropped["seen"], rows[0]["settings"]) == ("1.5", 'policy.kind = "static"')
    seen = found.by_seed("fixed, é", "seen")
    assert [float(row["seen"]) for row in rows] == pytest.approx(seen, abs=0.05)
    whole, (curve,) = files(study), found.runs["fixed, é"][1].metrics
    shutil.rmtree("runs")

    publishing.rescore(out, env=f"{ROOT}/envs/puck/puck.py:Puck")
    published = publishing.Published(out)
    published.write_table()
    kept = files(out)
    rounded = {name: value and pytest.approx(value, rel=1e-5) for name, value in curve.items()}
    assert published.runs["fixed, é"][1].metrics == [rounded]
    assert kept.pop("curves.csv") and len(kept) == 5
    assert kept == {name: whole[name] for name in kept}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["generalisation", "gymnasium", "hexapod", "switch"])
def test_the_committed_tables_follow_from_the_committed_episodes(name, monkeypatch):
    monkeypatch.setattr("metahebb.output.plots.save", lambda *_: None)
    folder = Path("results", name)
    shutil.copytree(ROOT / folder, folder)
    for pattern in ("table.*", "returns.csv", "distances.csv"):
        for table in folder.rglob(pattern):
            table.unlink()
    assert files(folder) != files(ROOT / folder)
    importlib.import_module(f"experiments.{name}.__main__").main([])
    assert files(folder) == files(ROOT / folder)


def test_each_result_has_its_experiment_and_each_experiment_its_claim():
    experiments = {file.parent.name for file in ROOT.glob("experiments/*/__main__.py")}
    results = {path.name for path in ROOT.glob("results/*/")}
    listed = re.findall(r"\| `([a-z]+)`", (ROOT / "experiments/README.md").read_text("utf-8"))
    assert results <= experiments == set(listed)
    names = {path.name for path in ROOT.glob("results/**/seed-*/**/*")}
    assert names == {"agent.npz"}


@pytest.mark.parametrize("name", ["generalisation", "gymnasium", "paper/ablations.toml"])
def test_a_study_that_was_trained_on_mujoco_stays_on_it(name):
    path = ROOT / "experiments" / name
    studies = map(read_study, path.rglob("*.toml") if path.is_dir() else [path])
    assert {runs[0].task.simulator for arms in studies for runs in arms.values()} == {"mujoco"}


def test_renewing_one_runs_rows_leaves_the_others_as_they_were():
    file = Path("rows.csv")
    publishing.renew_rows(file, [{"arm": "a", "seed": seed, "x": -1.5} for seed in (10, 2)])
    publishing.renew_rows(file, [{"arm": "a", "seed": 10, "x": x} for x in (3, -4)])
    assert file.read_text("utf-8") == "arm,seed,x\na,2,-1.5\na,10,3\na,10,-4\n"
