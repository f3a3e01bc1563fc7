import pickle
import shutil
from pathlib import Path

from metahebb.rollout.packing import PackedPlan
from metahebb.tasks.envs import EnvMaker
from tests.helpers import plan_for
from tests.runs.projects import env_paying, write


def test_a_package_opens_on_a_node_that_lacks_its_folder():
    Path("yard").mkdir()
    Path("yard/__init__.py").touch()
    Path("yard/size.py").write_text("G = 3.0")
    Path("yard/env.py").write_text(
        "import gymnasium as gym\nfrom .size import G\n"
        "def make(): return gym.make('Pendulum-v1', g=G)"
    )
    sent = pickle.dumps(PackedPlan(plan_for("yard/env.py:make"), with_files=True))
    shutil.rmtree("yard")
    plan = pickle.loads(sent).open()
    assert Path(plan.config.task.env).parent.name == "yard"
    simulator = plan.make_simulator()
    simulator.reset(0, plan.config.task.bodies["intact"], (), 0, 1)
    assert simulator.env(0).unwrapped.g == 3.0


def test_data_in_the_working_folder_reaches_a_node_too():
    write({"env.py": env_paying("Path('gain.txt').read_text()"), "gain.txt": "3"})
    sent = pickle.dumps(PackedPlan(plan_for("env.py:Env"), with_files=True))
    Path("gain.txt").unlink()
    env = EnvMaker(pickle.loads(sent).open().config.task)()
    env.reset()
    assert env.step(0)[1] == 3
