import shutil
from pathlib import Path

import pytest

import metahebb
from tests.helpers import QUIET, ROOT, result


@pytest.mark.slow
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


@pytest.mark.slow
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
