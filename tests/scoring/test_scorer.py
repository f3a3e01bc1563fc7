import tracemalloc

import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.config import Probe
from metahebb.scoring.requests import make_scorer
from tests.helpers import random_agent


@pytest.mark.slow
@pytest.mark.parametrize("average", [False, True])
def test_freezing(agent, average):
    free = metahebb.record(agent).weights[0]
    frozen = metahebb.record(agent, probe={"freeze": 6, "average": average}).weights[0]
    np.testing.assert_allclose(frozen[:6], free[:6], atol=1e-5)
    np.testing.assert_allclose(frozen[6], free[1:7].mean(0) if average else free[6], atol=1e-5)
    assert (frozen[6:] == frozen[6]).all()


@pytest.mark.slow
@pytest.mark.parametrize("average", [False, True])
def test_a_transplant_lives_on_the_donors_weights(agent, average):
    probe = {"freeze": 20, "average": average}
    donor = metahebb.record(agent, "front-left", probe=probe).weights[0][-1]
    host = metahebb.record(agent, "intact", probe=probe | {"transplant": "front-left"}).weights[0]
    np.testing.assert_allclose(host, np.broadcast_to(donor, host.shape), atol=1e-6)
    assert np.abs(metahebb.record(agent, "intact", probe=probe).weights[0][-1] - donor).max() > 1e-3


@pytest.mark.slow
def test_lesions_hit_exactly_their_share(agent):
    probe = {"freeze": 5, "lesion": 9, "share": 0.25}
    zeroed = metahebb.record(agent, probe=probe).weights[0]
    redrawn = metahebb.record(agent, probe=probe | {"redraw": True}).weights[0]
    assert [(zeroed[step] == 0).mean() for step in (9, 10)] == [0, 0.25]
    assert (redrawn[10] != redrawn[9]).mean() == 0.25 and redrawn[10].all()


@pytest.mark.slow
def test_saturation_birth_and_a_change_of_body(agent):
    outputs = metahebb.record(agent, probe={"saturate": (3, 5)}).activity[-1]
    assert np.flatnonzero((outputs == 1).all(1)).tolist() == [3, 4]
    birth = metahebb.record(agent, probe={"birth": "normal", "birth_scale": 2}).weights[0][0]
    assert birth.std() == pytest.approx(2, rel=0.2)
    stock = metahebb.record(agent).position
    changed = metahebb.record(agent, probe={"change": "heavy", "change_at": 12}).position
    assert (stock[:12] == changed[:12]).all() and stock[12] != changed[12]


@pytest.mark.slow
def test_a_transplant_does_not_keep_each_steps_weights():
    agent = random_agent("Pendulum-v1", policy={"hidden": [64, 64]})
    scorer = make_scorer(agent, None, probe=Probe(), env=None, rule=None)[0]
    scorer.trial("intact", 0, Probe(freeze=2, transplant="intact"))  # compiles
    tracemalloc.start()
    scorer.trial("intact", 0, Probe(freeze=500, average=True, transplant="intact"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 4 * agent.policy.synapses


@pytest.mark.slow
def test_an_inherited_body_that_never_strikes_is_refused_only_if_asked_for(agent):
    late, brief = "rear-left-cut-midlife", {"steps": 2}
    found = metahebb.evaluate(agent, test=True, probe=brief)["bodies"]
    marked = [name for name, body in found.items() if "edit_too_late" in body]
    assert marked == [late, "front-left-hip-dies-midlife"]
    with pytest.raises(InputError, match="at step 300 never strikes in an episode of 40 steps"):
        metahebb.evaluate(agent, [late], test=True)
    make_scorer(agent, [late], test=True, probe=Probe(steps=301), env=None, rule=None)


@pytest.mark.parametrize(
    ("bodies", "probe", "message"),
    [
        (["heavy"], {"change": "heavy", "change_at": 5}, 'already "heavy"'),
        (["intact"], {"lesion": 40}, "never strikes"),
        ({"same": {"edits": [{"kind": "mass", "value": 1}]}}, None, "changes nothing"),
    ],
)
def test_what_would_change_nothing_is_not_scored(agent, bodies, probe, message):
    with pytest.raises(InputError, match=message):
        metahebb.evaluate(agent, bodies, probe=probe)
