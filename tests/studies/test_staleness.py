import shutil
from pathlib import Path

import pytest

import metahebb
from metahebb import InputError
from metahebb.config.specs import load_config
from metahebb.config.tables import nest
from metahebb.studies.staleness import require_unchanged
from tests.runs.projects import QUICK, env_paying, unevolved_run, write

pytestmark = pytest.mark.slow


def test_arms_with_modules_of_one_name_each_run_their_own():
    register = "import gymnasium\ngymnasium.register('Arm-v0', 'world:Env')"
    text = "base = '1/ids.py:Arm-v0'\nsteps = 1\nseeds = 1\nsettings.search.population = 4\n"
    for n in (1, 2):
        write({f"{n}/ids.py": register, f"{n}/world.py": env_paying(n)})
        text += f"arms.pays-{n}.task.env = '{n}/ids.py:Arm-v0'\n"
    write({"s.toml": text})
    folder = metahebb.study("s.toml", **QUICK)
    for n in (1, 2):
        run = metahebb.Run(folder / f"pays-{n}/seed-0")
        assert run.metrics[0]["fitness_mean"] == n
        assert run.scores()["bodies"]["intact"]["return_mean"] == n


def test_a_run_is_stale_once_any_file_behind_its_settings_is_another():
    reward = "N * float(Path(self.kwargs['gain_file']).read_text())"
    files = {"env.py": env_paying(reward, "from helper import N"), "helper.py": "N = 1"}
    files |= {"a/gain.txt": "1", "b/gain.txt": "2"}
    write({f"lab/{name}": text for name, text in files.items()})
    run = unevolved_run("lab/env.py:Env", task={"kwargs": {"gain_file": "lab/a/gain.txt"}})

    def require(project, gain):
        settings = nest({"task.kwargs.gain_file": f"{project}/{gain}/gain.txt"})
        require_unchanged(run, load_config(f"{project}/env.py:Env", settings))

    shutil.copytree("lab", "copy")
    require("lab", "a")
    require("copy", "a")
    with pytest.raises(InputError, match=r"another gain\.txt"):
        require("lab", "b")
    write({"copy/helper.py": "N = 2"})
    with pytest.raises(InputError, match=r"another helper\.py"):
        require("copy", "a")


def test_a_study_leaves_another_programs_table_alone():
    write({"s.toml": "base = 'CartPole-v1'\nsteps = 1", "paper/table.tex": "precious"})
    with pytest.raises(InputError, match="is no study"):
        metahebb.study("s.toml", "paper", **QUICK)
    assert Path("paper/table.tex").read_text() == "precious"


def test_the_standard_bodies_that_a_run_wrote_out_are_no_change():
    run = unevolved_run("InvertedPendulum-v5", task={"auto_bodies": True})
    assert "dead-slide" in run.config.task.bodies
    require_unchanged(run, load_config("InvertedPendulum-v5", {"task": {"auto_bodies": True}}))
    with pytest.raises(InputError, match=r"another task\.auto_bodies"):
        require_unchanged(run, load_config("InvertedPendulum-v5"))
