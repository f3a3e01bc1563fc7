import pytest

from metahebb.config import TaskConfig
from metahebb.errors import InputError
from metahebb.tasks.arguments import Drawn, construct
from metahebb.tasks.envs import EnvMaker


class Base:
    def __init__(self, windy=True, mode="on", size=3, mass=1.0, load: float = 1, other=None):
        self.given = locals()


class Derived(Base):
    def __init__(self, icy: bool | None = None, **kwargs):
        super().__init__(**kwargs)
        self.given["icy"] = icy


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("windy", "No", False),
        ("icy", "off", False),
        ("icy", "yes", True),
        ("mode", "off", "off"),
        ("other", "1.5", "1.5"),
        ("size", Drawn(2, 1.5), 2),
        ("mass", Drawn(2, 1.5), 1.5),
        ("load", Drawn(2, 1.5), 1.5),
        ("other", Drawn(2, 1.5), 1.5),
    ],
)
def test_the_parameter_decides_what_an_argument_means(key, value, meant):
    assert repr(construct(Derived, "env", **{key: value}).given[key]) == repr(meant)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("windy", "False", "remove the quotes"),
        ("mass", "1,5", "remove the quotes"),
        ("windy", "never", "should be true or false"),
        ("other", "no", "takes for true"),
        ("mas", 2, 'did you mean "mass"'),
    ],
)
def test_text_that_would_be_misread_is_refused(key, value, message):
    with pytest.raises(InputError, match=message):
        construct(Derived, "env", **{key: value})


def test_no_reaches_a_registered_env_as_false():
    env = EnvMaker(TaskConfig("Hopper-v5", {"terminate_when_unhealthy": "no"}))()
    assert env.unwrapped._terminate_when_unhealthy is False


def test_each_instance_has_its_own_copy():
    goals = [1, 2]
    construct(Base, "env", other=goals).given["other"].pop()
    assert goals == [1, 2]
