import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import metahebb
from metahebb.cli.commands import main
from tests.helpers import cli, toy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("trian ant", 'did you mean "train"'),
        ("train", "required: SPEC"),
        ("train antt", 'did you mean "ant"'),
        ("train hopper-v5", 'did you mean "Hopper-v5"'),
        ("train CartPole", 'did you mean "CartPole-v1"'),
        ("train nothing.toml", 'unknown file "nothing.toml"'),
        ("train nothing.xml", "nothing.xml"),
        ("train nothing.py:Env", "unknown file"),
        ("train nowhere:Env-v0", 'needs the module "nowhere"'),
        ("train ant --search.populaton 8", 'did you mean "search.population"'),
        ("train ant --generation 8", 'did you mean "--generations"'),
        ("train ant --generations 0", "generations should be greater than or equal to 1"),
        ("train ant --workers 0", "workers should be from 1"),
        ("train ant --policy.kind plastik", 'did you mean "plastic"'),
        ("train ant --task.kwargs.frameskip 2", 'did you mean "frame_skip"'),
        ("train ant --policy.hidden 512 512 --search.strategy full-cma", " GB"),
        ("train CartPole-v1 --task.physics fast", "needs a MuJoCo env"),
        ("train CartPole-v1 --task.fitness distance", "x_position"),
        ("train Hopper-v5 --task.fitness info.x_velocty", 'did you mean "x_velocity"'),
        (f"check {shlex.quote(toy('Talking'))}", "Text is not supported"),
        (f"check {shlex.quote(toy('Targit'))}", 'did you mean "Target"'),
        ("train ant --seed 1 --seed=2", "--seed is given twice"),
        ("train ant --score_every 1 --score-every 2", "--score-every is given twice"),
        ("train ant --start a --from b", "--from is given twice"),
        ("train ant --task.kwargs.g 1 --task.kwargs.g 2", "--task.kwargs.g is given twice"),
        ("eval demo --bodies intact --bodies heavy", "--bodies is given twice"),
        ("resume nothing", "not a run folder"),
        ("eval demo --episodes 0", "episodes should be from 1"),
        ("eval demo --probe.average", "need freeze"),
        ("render demo --out film.avi", ".mp4 or .gif"),
        ("report .", "neither a run folder nor a study"),
    ],
)
def test_bad_input_gets_status_2_one_line_and_no_files(words, message, capsys):
    assert main(shlex.split(words)) == 2
    error = capsys.readouterr().err
    assert error.startswith("error: ") and message in error and error.count("\n") == 1
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_train_then_eval_as_json():
    flags = "--generations 2 --policy.hidden 4 3 --policy.bias false --task.kwargs.g=5 --workers 1"
    done = cli("train", "Pendulum-v1", *flags.split())
    assert done.returncode == 0 and done.stderr == ""
    assert "steps/s" in done.stdout and "intact" in done.stdout and "\x1b" not in done.stdout
    agent = metahebb.load("runs/Pendulum-v1")
    assert agent.policy.shapes == [(3, 4), (4, 3), (3, 1)] and agent.config.task.kwargs == {"g": 5}
    scores = json.loads(cli("eval", "runs/Pendulum-v1/agent.npz", "--json").stdout)
    assert scores == metahebb.Run("runs/Pendulum-v1").scores()


@pytest.mark.slow
def test_an_interrupt_inside_a_garbage_collection_is_not_lost():
    script = """
import gc, time, metahebb.cli.commands as cli
def swallow(*_):
    gc.callbacks.clear()
    raise KeyboardInterrupt
def work(*_):
    gc.callbacks.append(swallow)
    gc.collect()
    for _ in range(1000): time.sleep(0.01)
cli._run = work
raise SystemExit(cli.main(["list"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "interrupted\n")
