"""Plastic, static and recurrent agents in bodies that none of them has had."""

from pathlib import Path
from typing import NamedTuple

from experiments.publishing import RESULTS

HERE = Path(__file__).parent
OUT = RESULTS / "adaptation"


class Robot(NamedTuple):
    """Its study is `NAME.toml`."""

    name: str
    spec: str  # the task in which its agents are scored
    test_bodies: Path
    others: tuple[str, ...]  # bodies of its task that are scored beside those

    @property
    def out(self) -> Path:
        return OUT / self.name


SHINS = "front-left", "front-right", "rear-left", "rear-right"
ANT = Robot("ant", "ant", HERE / "ant-bodies.toml", ("intact", *SHINS))
HEXAPOD = Robot(
    "hexapod",
    str(HERE.parents[1] / "envs/hexapod/hexapod.toml"),
    HERE / "hexapod-bodies.toml",
    ("intact",),
)
ROBOTS = {robot.name: robot for robot in (ANT, HEXAPOD)}
