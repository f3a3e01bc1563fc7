import pytest

from metahebb.config.specs import load_config
from metahebb.errors import InputError
from metahebb.training.planning import make_plan
from tests import toys
from tests.helpers import plan_for, toy


@pytest.mark.parametrize("name", ["SharedWorld", "SeedsGlobal", "Leaky"])
def test_a_false_promise_is_refused(name):
    with pytest.raises(InputError, match=r"set task\.isolated = false"):
        plan_for(toy(name), task={"isolated": True})


@pytest.mark.parametrize("name", ["Littering", "LateClassLeak"])
def test_state_that_outlives_an_instance_is_refused(name):
    with pytest.raises(InputError, match="depends on those before it"):
        plan_for(toy(name), task={"max_steps": 120})


@pytest.mark.slow
def test_an_object_that_cannot_be_built_twice_is_refused():
    with pytest.raises(InputError, match="differs from the one before"):
        make_plan(load_config(toys.Littering), toys.Littering)


def test_an_env_may_be_random():
    with pytest.warns(UserWarning, match="cannot be repeated"):
        assert not plan_for(toy("Unseeded")).facts.repeatable
