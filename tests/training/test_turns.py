from collections import Counter

import numpy as np
import pytest

import metahebb
from metahebb import InputError
from metahebb.training import turns
from tests.helpers import QUIET, plan_for, result, toy

LEGS = "front-left", "rear-left", "rear-right", "front-right"
GOALS = {
    "low": {"split": "seen", "gait": 0, "kwargs": {"goal": 0.0}},
    "high": {"split": "seen", "gait": 1, "kwargs": {"goal": 3.0}},
}
TWO_GAITS = {
    "task": {"bodies": GOALS, "kwargs": {"steps": 20}, "eval_episodes": 1},
    "policy": {"hidden": [], "gaits": 2, "goal": 0, "terms": "D", "rate": 1, "leak": 1},
    "search": {"population": 16},
    "score_every": 0,
}


def test_each_gait_plays_its_own_genes_in_its_own_bodies():
    plan = plan_for("ant")
    *gaits, rules = turns.parts_of(plan)
    genome = np.random.default_rng(0).normal(size=plan.genome.size)
    whole = plan.policy.layout.split(genome)
    for gait, (part, leg) in enumerate(zip(gaits, LEGS, strict=True)):
        assert list(part.plan.config.task.seen) == [f"{leg}-cut", f"{leg}-weak"]
        for name, genes in part.plan.policy.layout.split(genome[part.evolved]).items():
            np.testing.assert_array_equal(genes, whole[name][gait])
    assert rules.plan.config.task.seen == plan.config.task.seen
    evolved = np.concatenate([part.evolved for part in (*gaits, rules)])
    fixed = whole["map/senses"].size + whole["map/expects"].size
    assert len(set(evolved)) == len(evolved) == len(genome) - fixed


def test_a_gait_whose_only_body_is_rewired_evolves_in_the_intact_one():
    bodies = {"crossed": {"split": "seen", "edits": [{"kind": "rewire"}]}}
    plan = plan_for("Hopper-v5", task={"bodies": bodies}, policy={"motor_map": True})
    gait, rules = (part.plan.config.task.seen for part in turns.parts_of(plan))
    assert (gait["intact"].edits, list(gait), list(rules)) == ((), ["intact"], ["crossed"])


@pytest.mark.parametrize("gaits", [1, 2, 3])
def test_gaits_have_equal_turns_and_the_rules_wait_for_them(gaits):
    early = Counter(turns.whose_turn(each, gaits + 1) for each in range(150 * gaits))
    assert early == dict.fromkeys(range(gaits), 150)
    late = Counter(turns.whose_turn(1000 + each, gaits + 1) for each in range(4 * gaits + 1))
    assert late == dict.fromkeys(range(gaits), 4) | {gaits: 1}


@pytest.mark.slow
def test_each_gait_learns_its_own_body_through_a_resume(monkeypatch):
    monkeypatch.setattr(turns, "_HEAD_START", 5)
    whole = metahebb.train(toy("Target"), "whole", generations=70, **TWO_GAITS, **QUIET)
    metahebb.train(toy("Target"), "parts", generations=33, **TWO_GAITS, **QUIET)
    assert result(metahebb.resume("parts", generations=70, **QUIET)) == result(whole)
    agent = metahebb.load(whole)
    assert agent.genes["choice/rule"].all()
    for hopes, goal in ((99, 0), 0), ((0, 99), 3):
        agent.genes["choice/hopes"][...] = hopes
        agent.reset(0)
        assert [agent.act([0.0])[0] for _ in range(3)][-1] == pytest.approx(goal, abs=0.25)


@pytest.mark.parametrize(("gait", "message"), [(2, "from 0 to 1"), (0, "gait 1 has no seen body")])
def test_bodies_must_fit_the_gaits(gait, message):
    bodies = GOALS | {"high": GOALS["high"] | {"gait": gait}}
    with pytest.raises(InputError, match=message):
        plan_for(toy("Target"), task={"bodies": bodies}, policy=TWO_GAITS["policy"])
