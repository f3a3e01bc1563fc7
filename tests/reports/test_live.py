import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.config import Probe
from metahebb.reports.live import LiveAgent
from metahebb.scoring.requests import make_scorer
from tests.helpers import random_agent, toy

pytestmark = pytest.mark.slow


def live(agent, bodies=None):
    scorer, names = make_scorer(agent, bodies, probe=Probe(), env=None, rule=None)
    return LiveAgent(scorer, names, 0, asked=bool(bodies))


def test_the_keys_make_the_edits_that_a_body_would_declare():
    shown = live("demo", ["intact", "heavy"])
    for keys in [], ["next_motor"] * 2 + ["kill", "reverse"], ["rewire", "next_body"], ["heal"]:
        for key in keys:
            getattr(shown, key)()
        assert shown.advance(0.5) == pytest.approx(0.5)  # ten steps
    edits = [
        {"kind": "motor", "target": "hip_1", "value": 0, "at": 10, "until": 30},
        {"kind": "reverse", "target": "hip_1", "at": 10, "until": 30},
        {"kind": "rewire", "value": 1, "at": 20, "until": 30},
        {"kind": "mass", "target": "torso", "value": 3, "at": 20},
    ]
    life = metahebb.record(shown.agent, {"same": {"edits": edits}}, probe={"steps": 41})
    np.testing.assert_array_equal(shown.data.qpos, life.qpos[40])
    assert shown.model.body(shown.link).name == "aux_1"
    shown.pause()
    shown.advance(1)
    assert shown.status()["step"] == "40, paused"


def test_an_env_without_a_model_is_refused():
    with pytest.raises(InputError, match="MuJoCo envs"):
        live(random_agent(toy("Target")))
