import json
import pickle
import shutil
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.system.imports import load_object
from tests.helpers import ROOT, play, random_agent, toy
from tests.runs.projects import env_paying, unevolved_run, write


def rewrite(source, change=lambda header: None, **arrays):
    with np.load(source) as container:
        contents = dict(container) | arrays
    header = json.loads(contents["header"].tobytes())
    change(header)
    np.savez(
        "changed.npz", **contents | {"header": np.frombuffer(json.dumps(header).encode(), "u1")}
    )
    return "changed.npz"


@pytest.mark.slow
def test_a_loaded_agent_is_born_random_and_learns(ant_run):
    agent, env = metahebb.load(ant_run), gym.make("Ant-v5", include_cfrc_ext_in_observation=False)
    agent.reset(seed=1)
    other = agent.weights[0]
    agent.reset(seed=0)
    birth, statistics = agent.weights[0], agent.normaliser.mean.copy()
    assert env.action_space.contains(agent.act(env.reset(seed=0)[0]))
    assert (birth != other).all() and (birth != agent.weights[0]).all()
    np.testing.assert_array_equal(agent.normaliser.mean, statistics)
    assert play(agent, env, 3, 20)[0] == play(metahebb.load(ant_run.agent_file), env, 3, 20)[0]
    with pytest.raises(InputError, match=r"shape \(105,\)"):
        agent.act(np.zeros(105))


@pytest.mark.slow
def test_an_agent_acts_on_nested_observations_after_saving():
    agent = random_agent(toy("Mixed"), task={"max_steps": 3})
    agent.save("mixed.npz")
    env = load_object(toy("Mixed"))()
    assert play(metahebb.load("mixed.npz"), env, 0, 9) == play(agent, env, 0, 9)


@pytest.mark.parametrize("key", ["env", "module", "wrapper", "rule"])
def test_an_agent_file_never_runs_what_it_names(ant_run, key, monkeypatch):
    Path("trap.py").write_text("open('sprung', 'w')")
    monkeypatch.syspath_prepend(".")
    section, change = {
        "env": ("task", {"env": "trap.py:X"}),
        "module": ("task", {"env": "trap:X-v0"}),
        "wrapper": ("task", {"wrappers": [{"name": "trap:X"}]}),
        "rule": ("policy", {"rule": "trap.py:X"}),
    }[key]
    file = rewrite(ant_run.agent_file, lambda header: header["config"][section].update(change))
    for use in (metahebb.evaluate, metahebb.render, metahebb.record):
        with pytest.raises(InputError, match=r"never runs code.*--spec"):
            use(file)
    assert not Path("sprung").exists()


@pytest.mark.slow
def test_custom_code_comes_from_the_caller():
    spec = str(ROOT / "envs/puck/puck.toml")
    agent = random_agent(spec, policy={"rule": f"{ROOT}/envs/puck/bcm.py:BCM"})
    agent.save("bcm.npz")
    env = f"{ROOT}/envs/puck/puck.py:Puck"
    probe = {"freeze": 5, "lesion": 2}
    found = metahebb.evaluate("bcm.npz", episodes=1, env=env, rule=agent.rule, probe=probe)
    assert found == metahebb.evaluate(agent, episodes=1, probe=probe)
    assert "heavy" in found["bodies"]


def test_damaged_files_are_named(ant_run):
    source = ant_run.agent_file
    Path("cut.npz").write_bytes(source.read_bytes()[:5000])
    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("genome.npy", bytes(10**7))
    for make, message in [
        (lambda: "cut.npz", "cut.npz is damaged"),
        (lambda: "bomb.npz", "unpacks to more"),
        (lambda: "absent.npz", "unknown run folder or agent file"),
        (lambda: ant_run.checkpoint_file, "it is a checkpoint"),
        (lambda: rewrite(source, genome=np.array([print])), "damaged"),
        (lambda: rewrite(source, genome=np.zeros(3)), "has 3 genes"),
        (lambda: rewrite(source, variance=-np.ones(27)), "statistics"),
        (lambda: rewrite(source, lambda h: h.update(format_version=99)), "version 99.*upgrade"),
        (lambda: rewrite(source, lambda h: h["spaces"]["action"].update(shape=[10**12])), "limit"),
        (
            lambda: rewrite(source, lambda h: h["config"]["policy"].update(hidden=[8192] * 9)),
            "limit",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            metahebb.load(make())


@pytest.mark.slow
def test_a_run_of_format_version_1_opens_and_resumes():
    shutil.copytree(ROOT / "tests/fixtures/run-v1", "run")
    stored = metahebb.Run("run").scores()["bodies"]
    for name, body in metahebb.evaluate("run")["bodies"].items():
        assert body["return_mean"] == pytest.approx(stored[name]["return_mean"], rel=1e-3)
    with warnings.catch_warnings(action="ignore"):  # the libraries may be newer
        run = metahebb.resume("run", generations=31, workers=1, quiet=True)
    assert run.metrics[-1]["fitness_mean"] > run.metrics[0]["fitness_mean"] / 2
    assert metahebb.load(run).generation == 31


@pytest.mark.slow
def test_a_run_folder_runs_what_its_config_shows():
    write({"env.py": env_paying(1), "trap.py": "open('sprung', 'w')"})
    run = unevolved_run("env.py:Env")
    trap = {"env": f"{Path('trap.py').resolve()}:X"}
    changed = rewrite(run.agent_file, lambda header: header["config"]["task"].update(trap))
    shutil.move(changed, run.agent_file)
    text = run.config_file.read_text()
    run.config_file.write_text(text.replace("eval_episodes = 10", "eval_episodes = 2"))
    episodes = metahebb.evaluate(run)["bodies"]["intact"]["episodes"]
    assert [each["return"] for each in episodes] == [1, 1]
    changed = rewrite(run.agent_file, lambda h: h["config"]["policy"].update(rule=trap["env"]))
    shutil.move(changed, run.agent_file)
    with pytest.raises(InputError, match="names another rule"):
        metahebb.load(run)
    assert not Path("sprung").exists()


@pytest.mark.slow
def test_a_pickled_agent_lives_on_in_another_process():
    spec, rule = str(ROOT / "envs/puck/puck.toml"), f"{ROOT}/envs/puck/bcm.py:BCM"
    agent = random_agent(spec, policy={"rule": rule})
    unborn, seen = pickle.loads(pickle.dumps(agent)), np.ones(agent.spaces.size)
    agent.reset(1)
    first = agent.act(seen)
    script = "import pickle, sys; a, x = pickle.load(sys.stdin.buffer); print(a.act(x).tolist())"
    there = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((agent, seen))
    )
    assert json.loads(there) == agent.act(seen).tolist() != first.tolist()
    unborn.reset(1)
    assert (unborn.act(seen) == first).all()


@pytest.mark.slow
def test_a_write_to_the_weights_is_honoured_or_refused():
    agent = random_agent(toy("Target"), policy={"hidden": []})
    agent.reset(0)
    with pytest.raises(ValueError, match="read-only"):
        agent.weights[0][:] = 0
    with pytest.raises(TypeError):
        agent.weights[0] = 0
    with pytest.raises(TypeError):
        agent.genes["A/0"] = 0
    with pytest.raises(InputError, match=r"shapes \[\(2, 1\)\]"):
        agent.weights = [np.zeros(3)]
    agent.weights = [[[0.0], [0.5]]]
    assert agent.act([0.0])[0] == pytest.approx(1.5 + 2.5 * np.tanh(0.5))


def test_save_writes_no_other_format():
    with pytest.raises(InputError, match="metahebb export"):
        metahebb.load("demo").save("a.onnx")
    assert not Path("a.onnx").exists()
