from dataclasses import fields
from pathlib import Path

import pytest

from metahebb import InputError
from metahebb.config import Body, Config, Edit, Fence, PolicyConfig, SearchConfig, TaskConfig
from metahebb.config import stored as formats
from metahebb.config.policy import Symmetry
from metahebb.config.specs import load_config
from metahebb.config.task import Wrapper

CLASSES = {
    "": Config,
    "task": TaskConfig,
    "task.wrappers.*": Wrapper,
    "task.fences.*": Fence,
    "task.bodies.*": Body,
    "task.bodies.*.edits.*": Edit,
    "policy": PolicyConfig,
    "policy.symmetry": Symmetry,
    "search": SearchConfig,
}


def test_every_setting_has_a_meaning_in_files_that_lack_it():
    names = {place: {field.name for field in fields(kind)} for place, kind in CLASSES.items()}
    assert {place: set(meanings) for place, meanings in formats.ABSENT.items()} == names


def test_a_renamed_setting_and_a_new_one_need_no_change_to_old_files(monkeypatch):
    def rename(settings):
        settings["policy"]["leak"] = settings["policy"].pop("decay")
        return settings

    Path("old.toml").write_text("format_version = 2\ntask.env = 'Ant-v5'\npolicy.decay = 0.7")
    monkeypatch.setattr(formats, "FORMAT_VERSION", 3)
    monkeypatch.setitem(formats.MIGRATIONS, 2, rename)
    monkeypatch.setitem(formats.ABSENT["policy"], "rate", 0.9)
    policy = load_config("old.toml").policy
    assert (policy.leak, policy.rate) == (0.7, 0.9)


@pytest.mark.parametrize("preset", ["ant", "CartPole-v1"])
def test_what_is_stored_reads_back_the_same(preset):
    config = load_config(preset)
    Path("config.toml").write_text(formats.stored_toml(config, Path.cwd()))
    assert load_config("config.toml") == config


@pytest.mark.parametrize(("version", "message"), [("99", "upgrade metahebb"), ("'1'", "damaged")])
def test_an_unknown_format_is_refused(version, message):
    Path("config.toml").write_text(f"format_version = {version}")
    with pytest.raises(InputError, match=message):
        load_config("config.toml")
