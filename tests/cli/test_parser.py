import re
import subprocess
import sys

import pytest

from metahebb.cli.parser import parse
from metahebb.config import Config
from metahebb.config.schema import settings


def settings_shown(capsys, *words):
    with pytest.raises(SystemExit, match=r"^0$"):
        parse(list(words))
    text = capsys.readouterr().out
    flags = re.findall(r"^  --([\w.]+)", text, re.M)
    return text, [flag for flag in flags if flag in {each.key for each in settings(Config)}]


@pytest.mark.parametrize("command", ["train", "check"])
def test_help_has_examples_then_ten_settings_and_help_all_has_every_one(command, capsys):
    text, common = settings_shown(capsys, command, "--help")
    assert len(common) == 10 and "--help-all" in text
    assert text.index("examples:") < text.index("common settings:") and "other task" not in text
    _, every = settings_shown(capsys, command, "--help-all")
    assert every[:10] == common and sorted(every) == sorted(each.key for each in settings(Config))


@pytest.mark.parametrize("command", ["train", "check"])
def test_the_examples_in_the_help_parse(command, capsys):
    examples = re.findall(r"^  metahebb (.+?)  ", settings_shown(capsys, command, "-h")[0], re.M)
    assert [parse(example.split())[0] for example in examples] == [command] * len(examples) != []


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys, metahebb.cli; atexit.register(lambda: print(*sys.modules))\n"
        "metahebb.cli.main(['train', '--help-all'])"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "--policy.leak" in loaded and "metahebb.cli.parser" in loaded
    assert not {"jax", "numpy", "gymnasium", "matplotlib", "mujoco", "llvmlite"} & set(loaded)
