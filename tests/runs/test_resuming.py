import shutil
from pathlib import Path

import pytest

import metahebb
from metahebb import InputError, Run
from tests.runs.projects import QUICK

pytestmark = pytest.mark.slow


@pytest.fixture
def run(ant_run):
    run = Run(shutil.copytree(ant_run, "run", ignore=shutil.ignore_patterns(".lock")))
    shutil.copy(run.scores_file, run.test_scores_file)
    return run


def contents(run):
    return {file.name: file.read_bytes() for file in run.path.glob("[!.]*") if file.is_file()}


def edit(run, old, new):
    text = run.config_file.read_text()
    assert old in text
    run.config_file.write_text(text.replace(old, new))


def refused(run, message, **budget):
    before = contents(run)
    with pytest.raises(InputError, match=message):
        metahebb.resume(run, **budget, **QUICK)
    assert contents(run) == before


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("rate = 0.3", "rate = 0.0", "policy.rate"),
        ("seed = 0", "seed = 1", "seed"),
        ("episode_steps = 30", "episode_steps = 9", "task.episode_steps"),
    ],
)
def test_an_edited_config_is_refused(run, old, new, name):
    edit(run, old, new)
    refused(run, f"has been edited.*another {name}")
    refused(run, "has been edited", generations=9)


@pytest.mark.parametrize("budget", [{"steps": 10}, {"seconds": 1e-3}, {"generations": 3}])
def test_a_budget_that_is_already_spent_is_refused(run, budget):
    refused(run, "ask for a larger total", **budget)


@pytest.mark.parametrize("lost", ["checkpoint.npz", "*.npz"])
def test_a_run_without_its_checkpoint_does_not_start_again(run, lost):
    for file in run.path.glob(lost):
        file.unlink()
    refused(run, "has no checkpoint", generations=9)


def test_resuming_a_finished_run_changes_nothing(run):
    before = contents(run)
    metahebb.resume(run, **QUICK)
    assert contents(run) == before


def test_a_longer_run_keeps_the_earlier_agent_and_scores(run):
    before, scores = contents(run), run.scores()
    metahebb.resume(run, generations=5, **QUICK)
    earlier = Path("run/earlier/generation-4")
    assert run.scores()["generation"] == 5 and run.scores(test=True) is None
    assert (earlier / "evaluation-test.json").read_bytes() == before["evaluation-test.json"]
    assert metahebb.evaluate(earlier / "agent.npz", workers=None) == scores
    run.checkpoint_file.write_bytes(before["checkpoint.npz"])
    refused(run, "is of generation 4, and the run reached 5", generations=9)
