import itertools
import json
from pathlib import Path

import pytest

from metahebb.studies.comparison import Comparison


def compare(**arms):
    """Each arm is a list of runs, which `run` makes."""
    for arm, runs in arms.items():
        for seed, (config, bodies) in enumerate(runs):
            (folder := Path(arm, f"seed-{seed}")).mkdir(parents=True, exist_ok=True)
            (folder / "config.toml").write_text(config)
            (folder / "evaluation.json").write_text(json.dumps({"bodies": bodies}))
    index = {arm: list(range(len(runs))) for arm, runs in arms.items()}
    Path("study.json").write_text(json.dumps({"arms": index}))
    found = Comparison(Path(), test=False)
    header, *rows = found.rows()
    return {r[0]: dict(zip(header[2:], r[2:], strict=True)) for r in rows}, found.caption()


def run(steps=4, seen=(), config="", still=None, **returns):
    """Each body's return in each episode, with None for a failure."""
    bodies = {
        name: {
            "split": "seen" if name in seen else "validation",
            "episodes": [{"return": value, "failed": value is None} for value in values],
        }
        | ({} if still is None else {"zero_action": {"return": still}})
        for name, values in returns.items()
    }
    return f'steps = {steps}\n[task]\nenv = "CartPole-v1"\n{config}', bodies


@pytest.mark.parametrize(("easy", "hard", "expected"), [(100, 20, "50.0"), (-20, -100, "-60.0")])
def test_failing_the_hard_episodes_gains_nothing(easy, hard, expected):
    rows, caption = compare(sturdy=[run(a=[easy, hard])], fragile=[run(a=[easy, None])])
    assert rows["fragile"]["validation"] == expected
    assert float(rows["sturdy − fragile"]["validation"]) >= 0
    assert "1 of fragile" in caption and "sturdy" not in caption


def test_a_body_that_only_one_arm_fails_counts_against_it():
    rows, _ = compare(x=[run(a=[90], b=[10])], y=[run(a=[90], b=[None])])
    assert rows["y"] == {"validation": "45.0", "validation, worst quarter": "0"}


def test_a_body_with_no_sound_episode_is_left_out_in_any_order():
    bodies = {"a": [90], "b": [None], "c": [10], "d": [50]}
    for order in itertools.permutations(bodies.items()):
        rows, caption = compare(one=[run(**dict(order))])
        assert rows["one"] == {"validation": "50.0", "validation, worst quarter": "10.0"}
        assert "every episode failed: b." in caption


@pytest.mark.parametrize(
    "other",
    [
        run(a=[90], c=[10], seen=["c"]),
        run(a=[90]),
        run(a=[90], c=[70], config="bodies.c.kwargs.g = 1"),
    ],
    ids=["seen", "absent", "another"],
)
def test_arms_are_compared_on_the_bodies_that_they_share(other):
    rows, caption = compare(x=[run(a=[90], c=[10])], y=[other])
    assert [row["validation"] for row in rows.values()] == ["90.0", "90.0", "0"]
    assert "their comparison: c." in caption


def test_only_equal_budgets_are_compared():
    rows, caption = compare(x=[run(a=[10]), run(200, a=[90])], y=[run(a=[30])], z=[run(9, a=[50])])
    found = {name: row["validation"] for name, row in rows.items()}
    assert found == {
        "x": "10.0",
        "y": "30.0",
        "z": "50.0",
        "x − y": "-20.0",
        "x − z": "-",
        "y − z": "-",
    }
    assert "left out: x/seed-1." in caption and "z has 9 steps" in caption


def test_zero_actions_have_a_row():
    rows, _ = compare(x=[run(a=[90], still=11)], y=[run(a=[90], still=11)])
    assert rows["zero actions"]["validation"] == "11.0"
    rows, _ = compare(x=[run(a=[90], still=11)], y=[run(a=[90], still=12)])
    assert rows["zero actions, y"]["validation"] == "12.0"


def test_a_body_whose_edit_came_too_late_is_left_out():
    config, bodies = run(a=[10], late=[90])
    bodies["late"]["edit_too_late"] = True
    rows, caption = compare(x=[(config, bodies)])
    assert rows["x"]["validation"] == "10.0"
    assert "before an edit strikes: late." in caption and "failed" not in caption
