from collections import Counter
from dataclasses import replace

from metahebb.rollout.occupancy import Occupancy
from tests.helpers import plan_for


def occupancy(hidden):
    return Occupancy(replace(plan_for("Pendulum-v1", policy={"hidden": hidden}), width=16))


def choices(lanes, seconds, blocks):
    for _ in range(blocks):
        yield (chosen := lanes.next())
        lanes.took(seconds[chosen])


def test_a_small_network_fills_every_lane():
    assert set(choices(occupancy([8]), {16: 1.0}, 50)) == {16}


def test_a_large_one_finds_the_fastest_and_notices_when_that_changes():
    lanes = occupancy([128, 64])
    assert Counter(choices(lanes, {16: 3.0, 12: 2.0, 8: 1.0}, 100))[8] > 90
    assert Counter(choices(lanes, {16: 1.0, 12: 2.0, 8: 3.0}, 400))[16] > 250
