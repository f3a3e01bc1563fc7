import pytest

from metahebb import InputError
from metahebb.config import Edit
from metahebb.config.validation import plain, validate


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"kind": "reverse", "value": -1}, "a chance, from 0 to 1"),
        ({"kind": "rewire", "target": 1}, "takes no target"),
        ({"kind": "rewire", "value": 0.5}, "is a seed"),
        ({"kind": "rewire", "value": [0, 1]}, "move some"),
        ({"kind": "rewire", "value": [1, 1]}, "each output once"),
        ({"kind": "mass", "value": [1, 2]}, "is a number, or"),
        ({"kind": "mass", "value": {"low": 2, "high": 1}}, r"^value: low \(2.0\) is above"),
        ({"kind": "lock", "target": ["a", "b"]}, "^target: write { one_of"),
        ({"kind": "lock", "target": {"one_of": []}}, "list some targets"),
        ({"kind": "lock", "target": {"oneof": ["a"]}}, 'did you mean "one_of"'),
        ({"kind": "blind", "target": {"one_of": [1, "a"]}}, "is an index"),
        ({"kind": "rewire", "at": -1}, "^at should be greater than or equal to 0"),
        ({"kind": "rewire", "at": {"low": 0, "high": 9}, "until": 9}, r"after at \(9\)"),
    ],
)
def test_a_bad_edit_is_explained(edit, message):
    with pytest.raises(InputError, match=message):
        validate(Edit, edit)


def test_a_drawn_edit_is_stored_as_it_was_written():
    edit = {"kind": "lock", "target": {"one_of": ["a", 2]}, "at": {"low": 0, "high": 9}}
    assert plain(validate(Edit, edit)) == edit
