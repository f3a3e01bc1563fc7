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
