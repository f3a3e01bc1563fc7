from pathlib import Path

import gymnasium as gym
import pytest

from metahebb.physics import Kernel
from tests.helpers import ROOT, plan_for

pytestmark = pytest.mark.slow

HOPPER = Path(gym.__file__).with_name("envs") / "mujoco/assets/hopper.xml"


def chosen(spec, **task):
    plan = plan_for(spec, kernel=True, task=task)
    return plan.simulator.name, plan.fallback


@pytest.mark.parametrize(
    "spec",
    [
        "ant",
        "half-cheetah",
        "hopper",
        "swimmer",
        "walker2d",
        str(ROOT / "envs/hexapod/hexapod.toml"),
    ],
    ids=lambda spec: Path(spec).stem,
)
def test_the_kernel_is_the_default_where_it_fits(spec):
    assert chosen(spec) == ("kernel", "")


def test_an_env_without_it_loses_nothing_and_mujoco_can_be_asked_for():
    assert chosen("CartPole-v1") == ("gymnasium", "")
    assert chosen("hopper", simulator="mujoco") == ("mujoco", "")
    assert chosen("hopper", fitness="info.x_velocity") == (
        "gymnasium",
        "its fitness is a key of info",
    )


def test_a_feature_that_it_lacks_is_named():
    tied = '<equality><connect body1="leg" body2="torso" anchor="0 0 0"/></equality></mujoco>'
    Path("tied.xml").write_text(HOPPER.read_text().replace("</mujoco>", tied))
    name, reason = chosen("hopper", kwargs={"xml_file": "tied.xml"})
    assert name == "mujoco" and "equality" in reason


def test_a_kernel_that_cannot_be_compiled_is_passed_over(monkeypatch):
    monkeypatch.setenv("METAHEBB_CPU", "abacus")
    name, reason = chosen("hopper")
    assert name == "mujoco" and "abacus" in reason


def test_a_kernel_that_is_wrong_in_one_body_is_passed_over(monkeypatch):
    right, first = Kernel.parameters, []

    def always_intact(kernel, model):
        first.append(right(kernel, model))
        return first[0]

    weak = {"weak": {"split": "seen", "edits": [{"kind": "motor", "target": 2, "value": 0.9}]}}
    assert chosen("hopper", bodies=weak) == ("kernel", "")
    monkeypatch.setattr(Kernel, "parameters", always_intact)
    assert chosen("hopper", bodies=weak) == (
        "mujoco",
        'its trial steps in the body "weak" do not match MuJoCo\'s',
    )
