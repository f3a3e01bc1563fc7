import csv
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

import metahebb
from metahebb import InputError, Run, RunError
from metahebb.output.tables import number
from metahebb.studies.study_file import read_study
from tests.helpers import ROOT, command, toy

STUDY = """
base = "puck/puck.toml"
steps = 6000
seeds = 3
settings = { search.population = 8, task.eval_episodes = 2, task.bodies.moon = { split = "test", kwargs.mass = 0.2 } }
[arms]
"=bcm & co" = { policy.rule = "puck/bcm.py:BCM" }
static = { policy.kind = "static" }
"""  # noqa: E501


def write(text):
    Path("s.toml").write_text(text)
    return Path("s.toml")


@pytest.mark.slow
def test_a_killed_and_shared_study_gives_the_unbroken_table():
    shutil.copytree(ROOT / "envs/puck", "puck")
    whole = metahebb.study(write(STUDY), "whole", workers=1, quiet=True)
    words = command("study", "s.toml", "--out", "broken", "--workers", 1)
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    while not Run("broken/static/seed-1").exists:
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    finished = Run("broken/static/seed-0").agent_file
    written = finished.stat().st_mtime_ns
    pair = [subprocess.Popen(words, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [each.wait() for each in pair] == [0, 0]
    for name in ("table.md", "table.tex", "episodes.csv"):
        assert Path("broken", name).read_text() == (whole / name).read_text()
    assert finished.stat().st_mtime_ns == written

    rows = list(csv.DictReader((whole / "episodes.csv").read_text().splitlines()))
    assert len(rows) == 2 * 3 * 4 * 2 and {row["arm"] for row in rows} == {"'=bcm & co", "static"}
    seen = [float(r["return"]) for r in rows if (r["arm"], r["split"]) == ("static", "seen")]
    assert f"| static | 3 | {np.mean(seen):.1f} [" in (whole / "table.md").read_text()

    metahebb.study("s.toml", "whole", test=True, workers=1, quiet=True)
    assert "test, worst quarter" in (whole / "table.md").read_text()
    run = metahebb.Run(whole / "static" / "seed-0")
    assert run.scores(test=True) == metahebb.evaluate(run, test=True, workers=1)
    assert "=bcm &amp; co − static" in metahebb.report(whole, workers=1).read_text()

    with pytest.raises(InputError, match=r"was run with another search\.population"):
        metahebb.study(write(STUDY.replace("= 8", "= 10")), "whole")
    with Path("puck/puck.py").open("a") as file:
        file.write("Puck.dt = 0.2\n")
    with pytest.raises(InputError, match=r"was run with another puck\.py"):
        metahebb.study(write(STUDY), "whole")


@pytest.mark.slow
def test_one_failed_run_does_not_stop_the_rest():
    text = f"base = '{toy('Faulty')}'\nsteps = 1\nseeds = [4, 7]\n"
    text += "arms = { bad = { task.kwargs.fault = 'die' }, good = { task.kwargs.above = 9 } }"
    with pytest.raises(RunError, match="2 of 4 runs failed"):
        metahebb.study(write(text), workers=1, quiet=True)
    table = Path("studies/s/table.md").read_text()
    first = Run("studies/s/good/seed-4").scores()["bodies"]["intact"]["return_mean"]
    assert "| good | 2 |" in table and f"({number(first)}, " in table
    assert "left out: bad/seed-4, bad/seed-7" in table


def test_grids_cross_with_arms():
    text = "base = 'ant'\nsteps = 9\ngrid.search.sigma = [0.1, 0.2]\n"
    arms = read_study(write(text + "arms = { a = {}, b = { grid.policy.hidden = [[], [4, 2]] } }"))
    assert list(arms)[:4] == [
        "a_sigma=0.1",
        "a_sigma=0.2",
        "b_sigma=0.1_hidden=none",
        "b_sigma=0.1_hidden=4x2",
    ]
    last = arms["b_sigma=0.2_hidden=4x2"][2]
    assert (last.seed, last.steps, last.generations, last.policy.hidden) == (2, 9, None, (4, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arms.'../up' = {}", "can be a folder"),
        ("arms = { a = {}, A = {} }", "share the folder"),
        ("arms.a.generations = 3", 'cannot set "generations"'),
        ("arms.a.policy.knd = 'gru'", 'arm a: unknown key "policy.knd"'),
        ("generations = 3", "needs one budget"),
        ("seeds = [1, 1]", "distinct"),
        ("seeds = 1_000_000_000", "seeds should be"),
    ],
)
def test_bad_studies_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_study(write(f"base = 'ant'\nsteps = 9\n{text}"))


@pytest.mark.slow
def test_each_seed_can_start_from_its_own_earlier_run():
    text = f"base = '{toy('Target')}'\nsteps = 20\nseeds = 2\nsettings.search.population = 4\n"
    first = metahebb.study(write(text), "first", workers=1, quiet=True)
    text += "arms.base = { start = 'first/base', search.sigma = 1e-6 }"
    second = metahebb.study(write(text), "second", workers=1, quiet=True)
    old, new = (
        [metahebb.load(s / f"base/seed-{n}").genome for n in (0, 1)] for s in (first, second)
    )
    np.testing.assert_allclose(new, old, atol=1e-4)
    assert abs(old[0] - old[1]).max() > 0.1


@pytest.mark.slow
def test_a_callback_finds_the_agent_that_was_just_scored():
    met = []

    def note(run, row):
        if row["agent_return"] is not None:
            met.append((run.path.name, row["generation"], metahebb.load(run).generation))

    settings = "{ score_every = 2, search.population = 4, task = { max_steps = 5 } }"
    text = f'base = "Pendulum-v1"\ngenerations = 5\nseeds = [3]\nsettings = {settings}'
    metahebb.study(write(text), "out", workers=1, callback=note, quiet=True)
    assert met == [("seed-3", 2, 2), ("seed-3", 4, 4)]
