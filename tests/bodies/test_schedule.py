import numpy as np

from metahebb.bodies.schedule import (
    extremes,
    most_stages,
    physical,
    regrows,
    sample,
    spliced,
    stages,
)
from metahebb.config import Body, Edit, OneOf, Range, StepRange


def test_ranges_are_drawn_from_the_seed():
    body = Body(edits=(Edit("mass", None, Range(1, 2)),), kwargs={"n": {"low": 1, "high": 3}})
    drawn = [sample(body, seed) for seed in range(50)]
    assert drawn[0] == sample(body, 0)
    assert {each.kwargs["n"].whole for each in drawn} == {1, 2, 3}
    assert len({n.real for each in drawn if 1 <= (n := each.kwargs["n"]).real <= 3}) == 50
    assert [(e.edits[0].value, e.kwargs["n"].real) for e in extremes(body)] == [(1, 1), (2, 3)]
    assert len({each.edits[0].value for each in drawn if 1 <= each.edits[0].value <= 2}) == 50


def test_targets_and_times_are_drawn_and_leave_the_values_as_they_were():
    body = Body(edits=(Edit("mass", OneOf(("a", 7)), Range(1, 2), StepRange(0, 2), 5),))
    drawn = [sample(body, seed) for seed in range(60)]
    edits = [each.edits[0] for each in drawn]
    assert {(e.target, e.at) for e in edits} == {(t, at) for t in ("a", 7) for at in (0, 1, 2)}
    values = [np.random.default_rng([seed, 1]).uniform(1, 2) for seed in range(60)]
    assert [edit.value for edit in edits] == values
    assert most_stages(body) == max(len(stages(each)) for each in drawn) == 3
    ends = [(e.target, e.value, e.at) for each in extremes(body) for e in each.edits]
    assert ends == [("a", 1, 0), (7, 1, 0), ("a", 2, 2), (7, 2, 2)]


def test_a_simulator_is_told_neither_times_nor_wiring():
    edits = Edit("lock", "a", at=3, until=8), Edit("rewire"), Edit("reverse"), Edit("blind", 0)
    assert physical(edits) == (Edit("lock", "a"),)


def test_a_spliced_body_swaps_its_edits():
    body = spliced(Body(edits=(Edit("lock", "a"),)), Body(edits=(Edit("lock", "b"),)), 9)
    assert {step: [e.target for e in edits] for step, edits in stages(body).items()} == {
        0: ["a"],
        9: ["b"],
    }


def test_which_limbs_grow_in_mid_life():
    times = {"at": 0}, {"at": 5}, {"until": 5}
    found = [[regrows(Body(edits=(Edit("limb", 1, v, **t),))) for t in times] for v in (0.5, 2)]
    assert found == [[False, False, True], [False, True, False]]
