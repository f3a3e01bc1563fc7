"""Runs that earlier versions wrote."""

import shutil
from pathlib import Path

import pytest

import metahebb
from tests.helpers import ROOT, result
from tests.runs.projects import QUICK

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*so the result may differ")]


def fixture(name):
    return metahebb.Run(shutil.copytree(ROOT / "tests/fixtures" / name, name))


@pytest.mark.parametrize("name", ["ant-v1", "worm-v1"])
def test_a_finished_run_and_its_agent_file_score_as_they_did(name):
    run = fixture(name)
    for agent in (run, run.agent_file):
        found = metahebb.evaluate(agent)["bodies"]
        assert list(found) == list(run.scores()["bodies"])
        for body, stored in run.scores()["bodies"].items():
            assert found[body]["return_mean"] == pytest.approx(stored["return_mean"], rel=1e-3)


def test_an_interrupted_run_resumes_as_the_finished_one_does():
    runs = [fixture("ant-v1"), fixture("ant-v1-interrupted")]
    rows = runs[1].metrics
    for run in runs:
        metahebb.resume(run, generations=5, **QUICK)
    assert runs[1].metrics[: len(rows)] == rows and len(runs[1].metrics) == 5
    assert result(runs[0]) == result(runs[1])


def test_a_users_robot_resumes_on_its_copy_and_can_then_move():
    metahebb.resume(fixture("worm-v1"), generations=4, **QUICK)
    moved = metahebb.Run(Path("worm-v1").rename("moved"))
    assert moved.scores()["generation"] == 4
    assert metahebb.evaluate(moved) == moved.scores()


def test_a_run_of_the_quadruped_scores_on_its_own_copy_of_the_env():
    pytest.importorskip("pybullet", reason='needs pip install ".[bullet]"')
    run = fixture("quadruped-v1")
    found = metahebb.evaluate(run, "intact", episodes=3)["bodies"]["intact"]
    stored = run.scores()["bodies"]["intact"]
    # A walk of 960 steps magnifies another processor's rounding, so only the mean can agree.
    assert abs(found["return_mean"] - stored["return_mean"]) < 3 * stored["return_std"] / 3**0.5
