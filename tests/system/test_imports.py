import importlib
import pickle
import sys
from pathlib import Path

import cloudpickle
import gymnasium as gym
import pytest

from metahebb import InputError
from metahebb.system.imports import imported_together, load_object
from tests.runs.projects import env_paying, write

IMPORTS = {
    "at the top": "from helper import N\ndef value(): return N",
    "in a function": "def value():\n    import helper\n    return helper.N",
    "by importlib": "import importlib\ndef value(): return importlib.import_module('helper').N",
}


@pytest.mark.parametrize("source", IMPORTS.values(), ids=IMPORTS)
def test_two_folders_each_get_their_own_module_of_one_name(source):
    write({"a/main.py": source, "a/helper.py": "N = 1"})
    write({"b/main.py": source, "b/helper.py": "N = 2"})
    first = load_object("a/main.py:value")
    assert first() == 1
    assert load_object("b/main.py:value")() == 2


@pytest.mark.parametrize("reference", ["main.py:N", "yard/main.py:N", "yard.main:N"])
def test_an_edit_is_seen_within_one_process(reference, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    main = "from yard.helper import N"
    write({"main.py": main, "yard/main.py": main, "yard/__init__.py": ""})
    for number in (1, 2):  # of one length and in one second, which cached bytecode would miss
        write({"yard/helper.py": f"N = {number}"})
        assert load_object(reference) == number
    assert "yard" not in sys.modules


def test_a_registered_id_runs_the_module_beside_its_own_file(monkeypatch):
    monkeypatch.setitem(gym.registry, "Own-v0", gym.spec("CartPole-v1"))
    register = "import gymnasium\ngymnasium.register('Own-v0', 'world:Env')"
    for reward in (1, 2):
        write({f"{reward}/ids.py": register, f"{reward}/world.py": env_paying(reward)})
        load_object(f"{reward}/ids.py:Own-v0", gym.registry)
        env = gym.make("Own-v0", disable_env_checker=True)
        env.reset()
        assert env.step(0)[1] == reward


def test_an_env_and_its_wrapper_share_their_modules():
    write({"a.py": "from helper import Thing", "b.py": "from helper import Thing"})
    write({"helper.py": "class Thing: pass"})
    with imported_together():
        assert load_object("a.py:Thing") is load_object("b.py:Thing")


def test_a_function_travels_with_the_modules_that_it_uses():
    write({"main.py": "import helper\ndef value(): return helper.twice(4)"})
    write({"helper.py": "def twice(x): return 2 * x"})
    sent = cloudpickle.dumps(load_object("main.py:value"))
    Path("helper.py").unlink()
    assert pickle.loads(sent)() == 8


def test_the_users_own_classes_can_be_pickled_by_their_code():
    source = "import pickle, helper\ndef value(): return pickle.loads(pickle.dumps(helper.Map())).n"
    write({"main.py": source, "helper.py": "class Map:\n    n = 3"})
    assert load_object("main.py:value")() == 3


@pytest.mark.parametrize(
    ("reference", "message"),
    [("mian.py:N", 'mean "main.py"'), ("main.py:M", "unknown name"), ("nil:N", "install it")],
)
def test_a_wrong_reference_is_named(reference, message):
    write({"main.py": "N = 1"})
    with pytest.raises(InputError, match=message):
        load_object(reference)


def test_a_namesake_with_a_plain_folder_of_modules_is_put_aside_and_back(monkeypatch):
    write({"own/yard/__init__.py": "", "own/yard/shed/tool.py": "N = 1"})
    write({"other/main.py": "from yard import N", "other/yard.py": "N = 2"})
    monkeypatch.syspath_prepend(Path("own").resolve())
    tool = importlib.import_module("yard.shed.tool")
    try:
        assert load_object("other/main.py:N") == 2
    finally:
        restored = [sys.modules.pop(name) for name in ("yard", "yard.shed", "yard.shed.tool")]
    assert restored[-1] is tool
