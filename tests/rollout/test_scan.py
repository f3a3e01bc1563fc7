from dataclasses import replace

import numpy as np
import pytest

from metahebb.rollout.episodes import Block
from metahebb.rollout.fused import Fused, fused
from metahebb.rollout.occupancy import Occupancy
from metahebb.rollout.runner import make_rollout
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.kernel import KernelSimulator
from metahebb.spaces.normalisation import Normaliser
from tests.helpers import plan_for

pytestmark = pytest.mark.slow

LARGE = {"hidden": [48, 20], "bound": "none", "period": 1}


def population(plan, size, scale=0.05):
    return scale * np.random.default_rng(0).standard_normal((size, plan.genome.size), np.float32)


def player(plan):
    rollout, normaliser = (
        make_rollout(plan, plan.make_simulator()),
        Normaliser.of(plan.spaces, plan.moments),
    )

    def play(genomes, steps, span=None, generation=0):
        trials = plan.trials(generation)
        span = span or range(len(genomes) * len(trials))
        own = genomes[span[0] // len(trials) :]
        return rollout(Block(own, trials, span, steps, normaliser, plan.fences(generation)))

    return play


def assert_follows_gymnasium(plan, genomes, steps, play=None, generation=0):
    """Lives are short, because float32 and a chaotic body part ways in the end."""
    assert plan.simulator is KernelSimulator
    found, sums = (play or player(plan))(genomes, steps, generation=generation)
    stock = player(replace(plan, simulator=GymnasiumSimulator, width=4))
    expected, true_sums = stock(genomes, steps, generation=generation)
    np.testing.assert_array_equal(found["failed"], expected["failed"])
    np.testing.assert_array_equal(found["steps"], expected["steps"])
    kept = ~expected["failed"]
    # A millimetre, and the reward for one; a wrong stage or sensor is off by ten times more.
    np.testing.assert_allclose(found["distance"][kept], expected["distance"][kept], atol=1e-3)
    np.testing.assert_allclose(
        found["fitness"][kept], expected["fitness"][kept], atol=1e-3 / plan.facts.dt
    )
    np.testing.assert_allclose(sums, true_sums, rtol=1e-2, atol=0.1)
    return found


@pytest.fixture(scope="module")
def injured():
    """A Hopper with each kind of edit in a body of its own, most of them in mid-life."""
    edits = [
        {"kind": "limb", "target": "foot_geom", "value": {"low": 0.5, "high": 0.9}, "at": 4},
        {"kind": "motor", "target": 1, "value": {"low": 0.1, "high": 0.6}, "at": 2, "until": 7},
        {"kind": "lock", "target": {"one_of": [3, "leg_joint"]}, "at": {"low": 0, "high": 4}},
        {"kind": "mass", "target": "torso", "value": 4, "at": 5},
        {"kind": "friction", "value": 0.05},
        {"kind": "slope", "value": 30, "at": 1},
        {"kind": "gravity", "value": 2, "until": 6},
        {"kind": "blind", "target": 6, "at": 3},
    ]
    task = {
        "bodies": {edit["kind"]: {"split": "seen", "edits": [edit]} for edit in edits},
        "fences": [{"target": 5, "low": -0.4, "high": 0.4, "generations": 1}],
        "sensor_noise": 0.3,
        "physics": "exact",
    }
    task["bodies"]["blind"]["edits"].append({"kind": "reverse", "at": 2})
    task["bodies"]["gravity"]["edits"] += [
        {"kind": "rewire", "until": {"low": 3, "high": 8}},
        {"kind": "reverse", "target": "foot_joint", "at": 1},
    ]
    plan = plan_for("hopper", kernel=True, task=task)
    return plan, player(plan)


@pytest.mark.parametrize("generation", [0, 1])
def test_edits_fences_and_noise_mean_what_they_do_in_gymnasium(injured, generation):
    plan, play = injured
    genomes = population(plan, 5, 0.3)
    genomes[3] = np.nan
    scores = assert_follows_gymnasium(plan, genomes, 12, play, generation).reshape(5, 9)
    assert scores["failed"].all(1).tolist() == scores["failed"].any(1).tolist() == [0, 0, 0, 1, 0]
    assert len(set(scores["distance"][0])) == 9
    assert generation or len(set(scores["steps"].ravel())) > 3


def test_neither_the_cut_nor_the_neighbours_change_a_bit(injured):
    plan, play = injured
    genomes = population(plan, 5, 0.3)
    whole = play(genomes, 80, generation=1)
    pieces = [play(genomes, 80, span, 1) for span in (range(3), range(3, 29), range(29, 45))]
    assert [part.tobytes() for part in whole] == [
        np.concatenate(p).tobytes() for p in zip(*pieces, strict=True)
    ]
    others = genomes[::-1].copy()
    others[1] = np.nan
    assert play(others, 80, generation=1).scores[-9:].tobytes() == whole.scores[:9].tobytes()


def test_a_large_network_gives_the_same_bits_however_many_lanes_are_filled(monkeypatch):
    plan = plan_for("hopper", kernel=True, task={"physics": "exact"}, policy=LARGE)
    assert isinstance(fused(plan.policy), Fused)
    play, genomes, outcomes = player(plan), population(plan, 21), []
    assert_follows_gymnasium(plan, genomes, 8, play)
    for lanes in (16, 8, 3):
        monkeypatch.setattr(Occupancy, "next", lambda _, lanes=lanes: lanes)
        outcomes.append([part.tobytes() for part in play(genomes, 60)])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_a_blow_up_fails_its_own_episode_alone():
    crushed = [{"kind": "gravity", "value": 1e9, "at": 3}]
    task = {"bodies": {"crushed": {"split": "seen", "edits": crushed}}}
    plan = plan_for("hopper", task=task, policy={"kind": "static"})
    plan = replace(plan, simulator=KernelSimulator, width=16)  # its trial steps would blow up
    scores, sums = player(plan)(population(plan, 20), 10)
    assert scores["failed"].tolist() == [False, True] * 20
    assert scores["steps"].tolist() == [10, 4] * 20
    assert np.isfinite(scores["fitness"][::2]).all() and not sums[1::2].any()


@pytest.mark.parametrize(
    ("spec", "settings"),
    [
        ("Ant-v5", {"policy": {"modulated": True, "hidden": [], "echoes": [0.5], "clock": 5}}),
        ("Swimmer-v5", {"policy": {"kind": "gru", "hidden": [3]}, "task.fitness": "distance"}),
        (
            "Humanoid-v5",
            {
                "policy": {"hidden": [], "birth": "evolved", "normalise": False, "rate": 1e-4},
                "task.bodies.laden.split": "seen",
                "task.bodies.laden.edits": [
                    {"kind": "mass", "target": "pelvis", "value": 9, "at": 1}
                ],
            },
        ),
    ],
    ids=["ant", "swimmer", "humanoid"],
)
def test_other_policies_and_rewards_follow_gymnasium(spec, settings):
    plan = plan_for(spec, kernel=True, **settings)
    assert_follows_gymnasium(plan, population(plan, 18, 0.002 if "Hum" in spec else 0.05), 4)


def test_a_motor_map_under_inherited_weights_is_born_anew_in_each_life():
    policy = {"birth": "evolved", "motor_map": True}
    bodies = {"front-right": {"edits": [{"kind": "rewire"}, {"kind": "reverse"}]}}
    plan = plan_for(
        "ant-plain", kernel=True, policy=policy, task={"physics": "exact", "bodies": bodies}
    )
    found = assert_follows_gymnasium(plan, plan.genome + population(plan, 3), 5)
    assert len(set(found["distance"])) == len(found)
