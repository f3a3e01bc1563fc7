import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest

import metahebb
from metahebb import InputError, Run, RunError
from tests.helpers import COMPILED, ROOT, SMALL_ANT, cli, command, result, toy

QUIET = {"workers": 1, "quiet": True}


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


def test_workers_extension_and_unseen_bodies_change_nothing(ant_run, monkeypatch):
    monkeypatch.delenv(COMPILED)  # workers must agree even when each compiles for itself
    metahebb.train("ant", "run", workers=3, quiet=True, **SMALL_ANT | {"generations": 1})
    metahebb.resume("run", generations=4, workers=2, quiet=True)
    assert result("run") == result(ant_run)
    assert Run("run").config == ant_run.config
    other = {"task.bodies.heavy.edits": [{"kind": "gravity", "value": 3}]}
    metahebb.train(ant_run.config_file, "other", **QUIET, **other)
    assert result("other")[:3] == result(ant_run)[:3]


def test_the_run_folder(ant_run):
    rows = ant_run.metrics
    assert [row["generation"] for row in rows] == [1, 2, 3, 4]
    assert 0 < rows[0]["env_steps"] <= 12 * 2 * 30 < rows[-1]["env_steps"]
    assert [row["agent_distance"] is None for row in rows] == [True, False, True, False]
    assert json.loads(ant_run.meta_file.read_text())["versions"]["mujoco"].startswith("4.")
    assert ant_run.curve_file.read_bytes().startswith(b"\x89PNG")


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


def test_nothing_is_overwritten(ant_run):
    shutil.copytree(ant_run, "run")
    Path("mine").mkdir()
    Path("mine/agent.npz").write_text("precious")
    with pytest.raises(InputError, match="already holds a run"):
        metahebb.train("ant", "run")
    with pytest.raises(InputError, match="not an empty folder"):
        metahebb.train("ant", "mine")
    with pytest.raises(InputError, match="already has 4 generations"):
        metahebb.resume("run", generations=2, **QUIET)
    checkpoint = Run("run").checkpoint_file
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"checkpoint\.npz is damaged"):
        metahebb.resume("run", generations=9, **QUIET)
    checkpoint.unlink()
    with pytest.raises(InputError, match="has no checkpoint"):
        metahebb.resume("run", generations=9, **QUIET)
    assert result("run") == result(ant_run)
    assert Run("run").config == ant_run.config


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


def test_failed_episodes_are_counted_and_rank_last():
    task = {"kwargs": {"fault": "inf", "above": 2.0}}
    run = metahebb.train(toy("Faulty"), generations=15, task=task, search={"sigma": 1}, **QUIET)
    assert run.metrics[0]["failed"] > 0
    assert max(row["fitness_best"] for row in run.metrics) <= 5 * 1.0


def test_the_users_exception_arrives_once_with_their_traceback():
    done = cli("train", toy("Faulty"), "--task.kwargs.fault", "raise", "--workers", 2)
    assert done.returncode == 1
    assert done.stderr.count("Traceback") == done.stderr.count("KeyError: 'the wheel") == 1
    assert "toys.py" in done.stderr and "rollout.py" not in done.stderr


def test_defaults_learn_an_off_centre_action_from_a_constant_observation():
    run = metahebb.train(toy("Target"), generations=40, task={"kwargs": {"steps": 30}}, **QUIET)
    agent = metahebb.load(run)
    agent.reset(seed=0)
    assert [agent.act([0.0])[0] for _ in range(30)][-1] == pytest.approx(3, abs=0.25)


def test_the_worst_body_pulls_the_action_to_the_middle_of_the_goals():
    # The mean of the distances would be least at their median, 0.
    goals = {"intact": 0.0, "near": -0.5, "far": 3.5}
    bodies = {name: {"split": "seen", "kwargs": {"goal": goal}} for name, goal in goals.items()}
    task = {"bodies": bodies, "combine": "worst", "episodes": 2, "eval_episodes": 1}
    settings = {"policy": {"kind": "static", "hidden": []}, "search": {"population": 16}}
    run = metahebb.train(toy("Target"), generations=25, task=task, workers=1, **settings)
    agent = metahebb.load(run)
    agent.reset(0)
    assert agent.act(np.zeros(1)) == pytest.approx(1.5, abs=0.1)


def test_a_step_budget_tensorboard_and_a_warm_start(ant_run):
    settings = {k: v for k, v in SMALL_ANT.items() if k != "generations"} | {"search.sigma": 1e-6}
    run = metahebb.train("ant", start=ant_run, steps=1000, tensorboard=True, **settings, **QUIET)
    assert run.metrics[-2]["env_steps"] < 1000 <= run.metrics[-1]["env_steps"]
    assert metahebb.load(run).genome == pytest.approx(metahebb.load(ant_run).genome, abs=1e-4)
    (events,) = (run.path / "tensorboard").iterdir()
    assert events.read_bytes().count(b"fitness_mean") == len(run.metrics)
    with pytest.raises(InputError, match="does not fit this policy"):
        metahebb.train("ant", start=ant_run, policy={"hidden": [3]}, **QUIET)


def test_a_time_budget():
    rows = metahebb.train(toy("Target"), seconds=0.001, **QUIET).metrics
    assert len(rows) == 1


def test_a_script_with_no_guard_trains_its_own_class_and_rule():
    Path("script.py").write_text(
        "import gymnasium as gym, metahebb\n"
        "print('top')\n"
        "class Doubled(gym.RewardWrapper):\n"
        "    def reward(self, reward): return 2 * reward\n"
        "make = lambda: Doubled(gym.make('CartPole-v1'))\n"
        "rule = metahebb.Rule({'k': 0.0}, lambda c, w, pre, post, s: (c['k'] * pre * post, s))\n"
        "run = metahebb.train(make, generations=1, workers=2, rule=rule, quiet=True)\n"
        "metahebb.resume(run, generations=2, env=make, rule=rule, workers=1, quiet=True)\n"
        "body = metahebb.evaluate(run, env=make, rule=rule)['bodies']['intact']\n"
        "print(run.path.as_posix(), len(run.metrics), body['return_mean'] / body['steps_mean'])\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("top\nruns/lambda 2 2.0\n", "")
    with pytest.raises(InputError, match="pass it again as env="):
        metahebb.resume("runs/lambda", generations=3, **QUIET)


def test_a_run_keeps_the_users_modules_and_data():
    folder = Path("mes données")
    folder.mkdir()
    (folder / "gravity.txt").write_text("3.0")
    (folder / "helper.py").write_text(
        "from pathlib import Path\nG = float(Path(__file__).with_name('gravity.txt').read_text())"
    )
    (folder / "env.py").write_text(
        "import gymnasium as gym\nfrom helper import G\n"
        "def make(): return gym.make('Pendulum-v1', g=G)"
    )
    metahebb.train(f"{folder}/env.py:make", "run", generations=1, **QUIET)
    shutil.rmtree(folder)
    Path("run").rename("moved")
    metahebb.resume("moved", generations=2, **QUIET)
    plain = metahebb.train("Pendulum-v1", generations=2, task={"kwargs": {"g": 3.0}}, **QUIET)
    assert result("moved") == result(plain)


def test_a_windows_saved_model_with_includes_and_meshes_gives_the_same_run():
    text = (ROOT / "envs/hexapod/hexapod.xml").read_text()
    motors = text[text.index("<actuator>") : text.index("</mujoco>")]
    text = text.replace(motors, '<include file="parts/motors.xml"/>')
    text = text.replace("<asset>", '<compiler meshdir="../meshes"/><asset><mesh file="tip.obj"/>')
    text = text.replace(
        "<freejoint", '<geom type="mesh" mesh="tip" contype="0" mass="0"/><freejoint'
    )
    files = {
        "robot/robot.xml": text,
        "robot/parts/motors.xml": f"<mujoco>{motors}</mujoco>",
        "robot/robot.toml": "generations = 1\n[task]\nenv = 'Ant-v5'\nmax_steps = 20\n"
        "kwargs.xml_file = 'robot.xml'\n[search]\npopulation = 4\n",
        "meshes/tip.obj": "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\n"
        "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    }
    runs = []
    for folder, windows in (("clean", False), ("été 2027", True)):
        for name, content in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            encoding = "utf-8-sig" if windows and not name.endswith(".obj") else "utf-8"
            Path(folder, name).write_text(content, encoding, newline="\r\n" if windows else "\n")
        runs.append(metahebb.train(f"{folder}/robot/robot.toml", **QUIET))
        shutil.rmtree(folder)
    assert result(runs[0]) == result(runs[1])
    assert metahebb.evaluate(runs[1]) == runs[0].scores()


def test_a_local_package_and_a_scripts_own_id_reach_the_workers():
    Path("lab").mkdir()
    Path("lab/__init__.py").write_text(
        "import gymnasium\ngymnasium.register('Lab-v0', 'lab.cart:Cart', max_episode_steps=500)"
    )
    Path("lab/cart.py").write_text("from gymnasium.envs.classic_control import CartPoleEnv as Cart")
    assert cli("train", "lab:Lab-v0", "--generations", 1, "--out", "run").returncode == 0
    shutil.rmtree("lab")
    assert cli("resume", "run", "--generations", 2).returncode == 0
    gym.register("Mine-v0", lambda: gym.make("CartPole-v1"), max_episode_steps=500)
    assert result("run") == result(metahebb.train("Mine-v0", generations=2, **QUIET))
