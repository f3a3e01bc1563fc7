from pathlib import Path

import pytest

from metahebb import InputError
from metahebb.config.specs import load_config
from metahebb.config.tables import nest, read_toml


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 400 + "]" * 400,
        "a = " + "{b=" * 5000 + "1" + "}" * 5000,
        "a." * 900 + "b = 1",
        "[" + "a." * 900 + "b]",
    ],
    ids=["lists", "tables", "keys", "header"],
)
def test_deep_toml_is_refused(text):
    Path("deep.toml").write_text(text)
    with pytest.raises(InputError, match=r"deep\.toml nests"):
        read_toml(Path("deep.toml"))


def test_a_setting_that_contains_itself_is_refused():
    kwargs = {}
    kwargs["again"] = kwargs
    with pytest.raises(InputError, match="nests"):
        nest({"task.kwargs": kwargs})


def test_a_path_works_wherever_a_string_does():
    def config(kind):
        kwargs = {"xml_file": kind("robot.xml"), "maps": [kind("a"), kind("b")]}
        task = {"env": kind("env.py:Env"), "files": [kind("robot.xml")], "kwargs": kwargs}
        task["bodies"] = {"other": {"kwargs": kwargs}}
        settings = {"task": task, "start": kind("a.npz"), "policy.rule": kind("rule.py:R")}
        return load_config(kind("ant"), nest(settings))

    Path("robot.xml").touch()
    assert config(Path) == config(str)
