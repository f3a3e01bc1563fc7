import tomllib
from typing import get_args

import pytest

from metahebb import InputError
from metahebb.system.extras import Extra, require
from tests.helpers import ROOT

EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]


def test_a_missing_library_names_its_extra_by_path():
    with pytest.raises(InputError, match=r'^--cluster needs an extra; .* pip install "\.\[ray\]"'):
        require("no_such_library", "--cluster", "ray")


def test_hints_name_the_extras_that_exist():
    assert {*get_args(Extra.__value__), "dev"} == set(EXTRAS)


def test_no_marker_lets_an_extra_install_nothing():
    assert [each for extra in EXTRAS.values() for each in extra if ";" in each] == []
