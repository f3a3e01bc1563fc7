from metahebb.bodies.schedule import extremes, regrows, sample, spliced, stages
from metahebb.config import Body, Edit, Range


def test_ranges_are_drawn_from_the_seed():
    body = Body(edits=(Edit("mass", None, Range(1, 2)),), kwargs={"n": {"low": 1, "high": 3}})
    drawn = [sample(body, seed) for seed in range(50)]
    assert drawn[0] == sample(body, 0)
    assert {each.kwargs["n"].whole for each in drawn} == {1, 2, 3}
    assert len({n.real for each in drawn if 1 <= (n := each.kwargs["n"]).real <= 3}) == 50
    assert [(e.edits[0].value, e.kwargs["n"].real) for e in extremes(body)] == [(1, 1), (2, 3)]
    assert len({each.edits[0].value for each in drawn if 1 <= each.edits[0].value <= 2}) == 50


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
