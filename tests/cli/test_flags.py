import pytest

from metahebb.cli.parser import parse


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--policy.hidden", "8", "4"], [8, 4]),
        (["--policy.hidden", "[8, 4]"], [8, 4]),
        (["--policy.hidden"], []),
        (["--policy.echoes", "[0.5]"], [0.5]),
        (["--task.files", "[a].csv"], ["[a].csv"]),
        (["--task.fences", "[]"], []),
        (["--task.fences", "{target = 1, low = 0}"], [{"target": 1, "low": 0}]),
    ],
)
def test_a_list_is_its_items_or_as_toml_writes_it(words, expected):
    assert parse(["train", "ant", *words])[1][words[0][2:]] == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [(".5", 0.5), ("-.5", -0.5), ("5.", 5.0), (".5e1", 5.0), ("007", "007"), ("1.2.3", "1.2.3")],
)
def test_a_number_needs_a_digit_on_only_one_side_of_its_point(word, expected):
    assert parse(["train", "ant", "--task.kwargs.g", word])[1]["task.kwargs.g"] == expected


def test_a_switch_needs_no_value():
    assert parse(["train", "ant", "--task.alive_bonus"])[1]["task.alive_bonus"] is True
