import gymnasium as gym
import mujoco
import pytest

from metahebb.config.effects import EULER_TASKS, refuse_idle
from metahebb.config.specs import load_config
from metahebb.config.tables import layer, nest
from metahebb.config.validation import plain
from metahebb.errors import InputError

BASE = {"task": {"env": "Swimmer-v5"}}
TWO = {"a": {"split": "seen"}, "b": {"split": "seen"}}


@pytest.mark.parametrize(
    ("key", "value", "idle", "effective"),
    [
        ("policy.rule", "r.py:R", {"policy.kind": "gru"}, {}),
        ("policy.modulated", True, {"policy.kind": "static"}, {}),
        ("policy.terms", "AB", {"policy.rule": "r.py:R"}, {}),
        ("policy.gain", 1, {"policy.terms": "DE"}, {}),
        ("policy.eta", True, {"policy.terms": "E"}, {}),
        ("policy.window", 0.1, {}, {"policy.terms": "T"}),
        ("policy.rules", 2, {}, {"policy.sharing": "rules"}),
        ("policy.limit", 2, {}, {"policy.bound": "clip"}),
        ("policy.birth_scale", 2, {"policy.birth": "zero"}, {}),
        ("search.optimiser", "sgd", {}, {"search.strategy": "pgpe"}),
        ("search.sigma_decay", 0.5, {"search.strategy": "pgpe"}, {"search.strategy": "open-es"}),
        ("search.spread", 1, {"start": "demo"}, {}),
        ("task.substeps", 1, {}, {"task.physics": "fast"}),
        ("task.physics", "fast", {"task.env": "HalfCheetah-v5"}, {}),
        ("task.noise_steps", 9, {}, {"task.motor_noise": 0.1}),
        ("task.alive_bonus", False, {"task.fitness": "distance"}, {}),
        ("task.combine", "worst", {}, {"task.bodies": TWO}),
        ("task.growth", 2, {}, {"task.max_steps": 1500}),
        ("task.growth", 2, {"task.episode_steps": 1500}, {"task.first_steps": 9}),
        ("task.first_steps", 500, {"task.max_steps": 30}, {}),
        ("task.first_steps", 1001, {}, {"task.episode_steps": 1001}),
        ("task.training_kwargs.max_episode_steps", 9, {"task.episode_steps": 20}, {}),
    ],
)
def test_a_setting_is_refused_only_if_it_is_idle_everywhere(key, value, idle, effective):
    given = nest({key: value})
    idle, effective = (layer(layer(BASE, nest(rest)), given) for rest in (idle, effective))
    with pytest.raises(InputError, match=f"a.toml: {key} has no effect"):
        refuse_idle(given, [idle, {"invalid": 1}], "a.toml")
    refuse_idle(given, [idle, effective])


@pytest.mark.parametrize("name", EULER_TASKS)
def test_fast_physics_has_nothing_to_replace_in_these(name):
    assert gym.make(f"{name}5").unwrapped.model.opt.integrator != mujoco.mjtIntegrator.mjINT_RK4


def test_a_stored_config_has_no_mistakes():
    stored = plain(load_config("ant", {"policy": {"kind": "gru"}}))
    refuse_idle(stored, [stored])
