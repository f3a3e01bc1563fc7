"""A picture of a robot as its episodes begin."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from metahebb.bodies.schedule import sample
from metahebb.config.specs import Spec, spec_name
from metahebb.reports.camera import Camera
from metahebb.tasks.envs import EnvMaker
from metahebb.training.lifecycle import configure

_SIZE = 640


def save_start(spec: Spec, settings: Mapping[str, Any]) -> Path:
    """Of the robot with no edits, as runs/NAME-start.png."""
    task = configure(spec, settings).task.for_scoring()
    with EnvMaker(task)(**sample(next(iter(task.seen.values())), 0).kwargs) as env:
        env.reset(seed=0)
        with closing(Camera(env, _SIZE)) as camera:
            picture = camera.shoot()
    path = Path("runs", f"{spec_name(spec)}-start.png")
    path.parent.mkdir(exist_ok=True)
    picture.save(path)
    return path
