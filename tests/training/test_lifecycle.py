import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import metahebb
from metahebb import InputError, Run, RunError
from tests.helpers import COMPILED, QUIET, SMALL_ANT, command, result, toy


def start_training(*words):
    """A training process that has written at least three generations, and its children."""
    process = subprocess.Popen(
        command("train", *words, "--out", "run", "--workers", 2),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    while not (Run("run").exists and len(Run("run").metrics) >= 3):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)
    return process, psutil.Process(process.pid).children(recursive=True)


def assert_gone(processes):
    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert processes and not any(map(alive, processes))


@pytest.mark.slow
def test_workers_extension_and_unseen_bodies_change_nothing(ant_run, monkeypatch):
    monkeypatch.delenv(COMPILED)  # workers must agree even when each compiles for itself
    metahebb.train("ant-two-bodies", "run", workers=3, quiet=True, **SMALL_ANT | {"generations": 1})
    metahebb.resume("run", generations=4, workers=2, quiet=True)
    assert result("run") == result(ant_run)
    assert Run("run").config == ant_run.config
    other = {"task.bodies.heavy.edits": [{"kind": "gravity", "value": 3}]}
    metahebb.train(ant_run.config_file, "other", **QUIET, **other)
    assert result("other")[:3] == result(ant_run)[:3]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="uses process groups")
@pytest.mark.parametrize("stop", ["kill", "interrupt"])
def test_a_stopped_run_resumes_to_the_unbroken_result(stop):
    process, children = start_training("CartPole-v1", "--generations", 10**6)
    with pytest.raises(InputError, match="another process"):
        metahebb.resume("run", **QUIET)
    if stop == "kill":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(120) == 130
        assert process.stderr.read() == "interrupted\nTo continue the run: metahebb resume run\n"
        assert metahebb.load("run").generation >= 2
    process.wait()
    assert_gone(children)
    total = len(Run("run").metrics) + 2
    with Run("run").metrics_file.open("a") as file:
        file.write("99,12")  # as if killed while writing
    metahebb.resume("run", generations=total, **QUIET)
    assert result("run") == result(metahebb.train("CartPole-v1", generations=total, **QUIET))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"),
    [("nan", "every individual of generation 3 failed"), ("die", "died"), ("hang", "hung")],
)
def test_a_fault_stops_the_run_and_it_can_be_resumed(fault, message):
    flag = Path("flag").resolve()
    settings = {"generations": 4, "task": {"kwargs": {"fault": fault, "flag": str(flag)}}}
    settings["task.timeout"] = 10 if fault == "hang" else None

    def arm(row):
        if row["generation"] == 2:
            flag.touch()

    with pytest.raises(RunError, match=message):
        metahebb.train(toy("Faulty"), "run", callback=arm, **settings, **QUIET)
    flag.unlink()
    metahebb.resume("run", **QUIET)
    assert result("run") == result(metahebb.train(toy("Faulty"), **settings, **QUIET))


@pytest.mark.slow
def test_a_step_budget_tensorboard_and_a_warm_start(ant_run):
    settings = {k: v for k, v in SMALL_ANT.items() if k != "generations"} | {"search.sigma": 1e-6}
    run = metahebb.train(
        "ant-two-bodies", start=ant_run, steps=1000, tensorboard=True, **settings, **QUIET
    )
    assert run.metrics[-2]["env_steps"] < 1000 <= run.metrics[-1]["env_steps"]
    assert metahebb.load(run).genome == pytest.approx(metahebb.load(ant_run).genome, abs=1e-4)
    (events,) = (run.path / "tensorboard").iterdir()
    assert events.read_bytes().count(b"fitness_mean") == len(run.metrics)
    with pytest.raises(InputError, match="does not fit this policy"):
        metahebb.train("ant-two-bodies", start=ant_run, policy={"hidden": [3]}, **QUIET)
