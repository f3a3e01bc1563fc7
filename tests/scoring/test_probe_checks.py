import pytest

from metahebb import InputError
from metahebb.config import Probe
from metahebb.scoring.probe_checks import require_action
from tests.helpers import plan_for, toy


@pytest.mark.parametrize(
    ("kind", "probe", "message"),
    [
        ("plastic", Probe(freeze=40), "freeze at step 40 never strikes in a life of 40 steps"),
        ("plastic", Probe(lesion=50), "lesion at step 50 never"),
        ("plastic", Probe(saturate=(40, 50)), "saturate at step 40 never"),
        ("plastic", Probe(change="b", change_at=40), "change_at at step 40 never"),
        ("plastic", Probe(share=0.9), "needs lesion"),
        ("plastic", Probe(lesion=1, share=1e-9), "none of this policy's weights"),
        ("plastic", Probe(freeze=1, average=True), "2 steps or more"),
        ("plastic", Probe(birth="zero", birth_scale=2), "born zero"),
        ("static", Probe(freeze=5), "never change"),
    ],
)
def test_a_probe_that_cannot_act_is_refused(kind, probe, message):
    with pytest.raises(InputError, match=message):
        require_action(probe, plan_for(toy("Target"), policy={"kind": kind}).policy, 40)


def test_a_probe_may_act_at_the_last_step_and_a_donor_may_live_longer():
    policy = plan_for(toy("Target")).policy
    require_action(Probe(freeze=39, lesion=39, saturate=(39, 99)), policy, 40)
    require_action(Probe(freeze=500, transplant="intact"), policy, 40)
