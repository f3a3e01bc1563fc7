from pathlib import Path

from metahebb.system.model_files import model_files
from tests.runs.projects import write


def test_includes_and_assets_are_found_wherever_mujoco_looks():
    used = {
        "robot/main.xml": '<mujoco><compiler meshdir="../meshes"/><include file="parts/a.xml"/>'
        '<mesh file="R&amp;D.stl"/><!-- <mesh file="old.stl"/> --></mujoco>',
        "robot/parts/a.xml": "<mujoco><texture file='skin.png'/></mujoco>",
        "robot/parts/skin.png": "",
        "meshes/R&D.stl": "",
    }
    write(used | {"meshes/old.stl": ""})
    assert model_files(Path("robot/main.xml")) == set(map(Path, used))
