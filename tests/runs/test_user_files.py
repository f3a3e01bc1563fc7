import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest

import metahebb
from metahebb import InputError
from tests.runs.projects import QUICK, copies, env_paying, returns, unevolved_run, write

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses links or permissions")

LEVELS = {f"lab/levels/{n:02}.txt": str(n) for n in range(50)}
LISTED = "sorted((HERE / 'levels').iterdir())[self.np_random.integers(50)].read_text()"
NAMED = "(HERE / f'levels/{self.np_random.integers(50):02}.txt').read_text()"
GAIN = "(HERE / 'gain.txt').read_text()"
DRAWN = [gym.utils.seeding.np_random(seed)[0].integers(50) for seed in range(60)]


@pytest.mark.parametrize("reward", [LISTED, NAMED], ids=["listed", "named"])
def test_every_level_is_played_and_travels_with_the_run(reward):
    write(LEVELS | {"lab/env.py": env_paying(reward)})
    run = unevolved_run("lab/env.py:Env")
    assert returns(run, 60) == DRAWN
    shutil.rmtree("lab")
    run.path.rename("moved")
    assert returns("moved", 60) == DRAWN


@posix
def test_what_mujoco_opens_behind_a_link_is_kept():
    top = "import mujoco\nMODEL = mujoco.MjModel.from_xml_path(str(HERE / 'models/robot.xml'))"
    part = "<asset><mesh file='tip.obj'/></asset><worldbody><geom type='mesh' mesh='tip'/>"
    write(
        {
            "lab/env.py": env_paying("MODEL.nmeshvert", top),
            "store/robot.xml": "<mujoco><include file='parts/tip.xml'/></mujoco>",
            "store/parts/tip.xml": f"<mujoco>{part}</worldbody></mujoco>",
            "store/parts/tip.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
            "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
        }
    )
    Path("lab/models").symlink_to("../store")
    run = unevolved_run("lab/env.py:Env")
    assert returns(run) == [4]
    shutil.rmtree("lab")
    shutil.rmtree("store")
    assert returns(run) == [4]


def test_edits_to_code_and_data_leave_a_run_as_it_was():
    source = env_paying(f"FACTOR * float({GAIN})", "from helper import FACTOR")
    write({"lab/env.py": source, "lab/helper.py": "FACTOR = 2", "lab/gain.txt": "3"})
    run = unevolved_run("lab/env.py:Env")
    for edit, now in [({"lab/helper.py": "FACTOR = 5"}, 15), ({"lab/gain.txt": "7"}, 35)]:
        write(edit)
        with pytest.warns(UserWarning, match="has changed since run began"):
            assert returns(run) == [6]
        assert returns(run, env="lab/env.py:Env") == [now]


@pytest.mark.filterwarnings("ignore:.*has changed since")
def test_relative_paths_lead_to_the_runs_data_from_any_folder(monkeypatch):
    reward = "GAIN * int(Path(f'levels/{self.np_random.integers(50):02}.txt').read_text())"
    top = "GAIN = int(Path('gain.txt').read_text())"
    write(LEVELS | {"lab/env.py": env_paying(reward, top), "lab/gain.txt": "1", "gain.txt": "9"})
    outer = Path.cwd()
    monkeypatch.chdir("lab")
    run = unevolved_run("env.py:Env", outer / "run")
    monkeypatch.chdir(outer)
    assert returns(run, 60) == DRAWN
    write({f"lab/levels/{DRAWN[-1]:02}.txt": "1000"})
    assert returns(run, 60, workers=2) == DRAWN
    shutil.rmtree("lab")
    assert returns(run, 60) == DRAWN
    assert Path.cwd() == outer


@pytest.mark.filterwarnings("ignore:.*has changed since")
def test_data_that_is_named_in_full_must_be_the_same():
    reward = "(LAB / f'levels/{self.np_random.integers(50):02}.txt').read_text()"
    top = f"LAB = Path({str(Path('lab').resolve())!r})"
    write(LEVELS | {"lab/env.py": env_paying(reward, top)})
    run = unevolved_run("lab/env.py:Env")
    write({f"lab/levels/{DRAWN[-1]:02}.txt": "1000"})  # no trial episode reads this one
    with pytest.raises(InputError, match=f"{DRAWN[-1]:02}.txt, which has changed"):
        returns(run, 60)


@posix
def test_nothing_private_is_copied_unless_it_is_named():
    private = {
        "lab/.env": "1",
        "lab/secrets.txt": "1",
        "lab/site.toml": 'api_key = "0123abcd"',
        "lab/mine.txt": "1",
        "home/notes.txt": "1",
    }
    reads = " + ".join(f"len((HERE.parent / '{name}').read_text())" for name in private)
    write(private | {"lab/env.py": env_paying(f"{reads} + int({GAIN})"), "lab/gain.txt": "3"})
    Path("lab/mine.txt").chmod(0o600)
    run = unevolved_run("lab/env.py:Env")
    assert returns(run) == [27]
    assert copies(run) == ["env.py", "gain.txt"]
    assert Path("run/files/gain.txt").stat().st_mode & 0o777 == 0o600
    asked = unevolved_run("lab/env.py:Env", "asked", task={"files": [Path("lab/mine.txt")]})
    assert Path("asked/files/mine.txt").stat().st_mode & 0o777 == 0o600
    write({"lab/secrets.txt": "22"})
    for each in (run, asked):
        with pytest.raises(InputError, match=r"secrets\.txt, which has changed"):
            returns(each)


def test_a_run_moves_with_its_project_or_without_it():
    write({"lab/env.py": env_paying("(HERE / '.gain').read_text()"), "lab/.gain": "3"})
    unevolved_run("lab/env.py:Env", "lab/runs/a")
    shutil.copytree("lab/runs/a", "alone")
    assert returns("alone") == [3]
    Path("lab").rename("laboratoire d'été")
    assert returns("laboratoire d'été/runs/a") == [3]
    with pytest.raises(InputError, match=r"lab.\.gain, which is missing"):
        returns("alone")


def test_an_envs_own_log_is_no_change():
    reward = "(HERE / 'log.txt').open('a').write('ab') + 0 * len((HERE / 'log.txt').read_text())"
    write({"lab/env.py": env_paying(reward)})
    run = unevolved_run("lab/env.py:Env")
    assert returns(run) == returns(run) == [2]
    assert copies(run) == ["env.py"]


@pytest.mark.filterwarnings("ignore:.*has changed since")
def test_data_that_changes_in_training_never_reaches_a_result():
    reward = f"float({GAIN}) + float((HERE / '.bonus').read_text())"
    write({"lab/env.py": env_paying(reward), "lab/gain.txt": "3", "lab/.bonus": "1"})

    def meddle(row):
        if row["generation"] == 1:
            write({"lab/.bonus": "100"})

    settings = {"generations": 3, "search": {"population": 4}}
    with pytest.raises(InputError, match=r"\.bonus, which has changed"):
        metahebb.train("lab/env.py:Env", "run", callback=meddle, **settings, **QUICK)
    write({"lab/.bonus": "1"})
    run = metahebb.resume("run", **QUICK)
    assert [row["fitness_mean"] for row in run.metrics] == [4, 4, 4]


@pytest.mark.filterwarnings("ignore:.*has changed since")
def test_training_goes_on_with_its_copies_when_the_data_is_edited():
    write({"lab/env.py": env_paying(GAIN), "lab/gain.txt": "3"})
    settings = {"generations": 3, "search": {"population": 4}}
    run = metahebb.train(
        "lab/env.py:Env", callback=lambda _: write({"lab/gain.txt": "7"}), **settings, **QUICK
    )
    assert [row["fitness_mean"] for row in run.metrics] == [3, 3, 3]
    assert run.scores()["bodies"]["intact"]["return_mean"] == 3
