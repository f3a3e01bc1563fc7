import contextlib
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metahebb.config import Config
from metahebb.config.paths import portable
from metahebb.config.schema import settings
from metahebb.config.specs import PRESETS, load_config
from metahebb.config.tables import nest, to_toml
from metahebb.config.validation import validate
from metahebb.errors import InputError

TEXT = 'extends = "ant"\nseed = 3\n\n[search]\npopulation = 32  # café\nstrategy = "snes"\n'


def write(text, name="a.toml", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def test_flags_beat_the_file_which_beats_the_preset():
    config = load_config(write(TEXT), {"search": {"population": 8}})
    assert (config.search.population, config.search.strategy, config.seed) == (8, "snes", 3)
    assert config.task == load_config("ant").task


def test_a_budget_replaces_the_budgets_under_it():
    config = load_config("ant", {"steps": 5})
    assert (config.generations, config.steps) == (None, 5)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("\ufeff" + TEXT.replace("\n", "\r\n"), "b.toml"),
        (TEXT.replace("snes", "SNES").replace('"ant"', '"Ant"'), "données d'été/B.TOML"),
        (TEXT.replace("32", '"32"'), "b.toml"),
    ],
)
def test_files_as_people_save_them(text, name):
    assert load_config(write(text, name)) == load_config(write(TEXT))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TEXT + "populaton = 3",
            'a.toml: unknown key "search.populaton"; did you mean "search.pop',
        ),
        ("population = 3\n" + TEXT, 'did you mean "search.population"'),
        (TEXT.replace("snes", "sness"), 'did you mean "snes"'),
        (
            TEXT.replace("32", "-1"),
            "search.population should be greater than or equal to 4, not -1",
        ),
        (TEXT + "sigma = nan", "search.sigma should be a finite number"),
        (TEXT.replace("snes", "pgpe").replace("32", "33"), "must be even: use 34"),
        (TEXT + "[task.bodies.x]\nedits = [{kind = 'lim'}]", 'did you mean "limb"'),
        (TEXT + "[task.bodies.x]\nedits = [{kind = 'limb', target = 'a'}]", "needs a value"),
        (TEXT + "[task.bodies.x]\nsplt = 'seen'", 'did you mean "task.bodies.x.split"'),
        (TEXT + "[policy]\nterms = 'AZ'", "distinct letters"),
        (TEXT + "oops", "line 7|end of document"),
        ('extends = "a.toml"', "circle"),
        ("seed = 1", '"task" is missing'),
        ("#" * 2**21, "larger than"),
    ],
    ids=lambda text: text[-25:],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(InputError, match=message):
        load_config(write(text))


def test_other_encodings_are_named():
    with pytest.raises(InputError, match="save it as UTF-8"):
        load_config(write(TEXT, encoding="utf-16"))


def test_paths_are_relative_to_their_file():
    write("", "robots/r.xml")
    file = write("[task]\nenv = 'sub\\e.py:E'\nkwargs = {xml_file = 'r.xml'}", "robots/a.toml")
    task = load_config(file).task
    assert task.env == f"{Path('robots/sub/e.py').resolve()}:E"
    assert task.kwargs["xml_file"] == str(Path("robots/r.xml").resolve())


@pytest.mark.parametrize("preset", PRESETS)
def test_a_written_config_reads_back_the_same(preset):
    config = load_config(preset)
    assert validate(Config, tomllib.loads(to_toml(portable(config, Path())))) == config


VALUES = st.recursive(
    st.integers(-2, 200) | st.floats() | st.booleans() | st.text("abAD.:/1", max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=4,
)


@pytest.mark.slow
@given(st.lists(st.tuples(st.sampled_from([s.key for s in settings(Config)]), VALUES), min_size=9))
def test_any_override_is_refused_or_survives_a_round_trip(overrides):
    for key, value in overrides:
        with contextlib.suppress(InputError):
            text = to_toml(portable(load_config("ant", nest({key: value})), Path.cwd()))
            assert to_toml(portable(load_config(write(text)), Path.cwd())) == text


def test_a_robot_walks_unless_told():
    assert load_config(write("task.kwargs.xml_file = 'r.xml'")).task.env == "metahebb/Walk-v0"
    assert load_config("r.xml").task.training_kwargs == {"max_tilt": 30}
    assert not load_config("r.xml", {"task": {"kwargs": {"max_tilt": 90}}}).task.training_kwargs
    task = load_config("r.xml", {"task": {"kwargs": {"healthy_z_range": [0, 1]}}}).task
    assert (task.env, task.kwargs["include_cfrc_ext_in_observation"]) == ("Ant-v5", False)
    task = load_config("r.xml", {"task": {"env": "Hopper-v5"}}).task
    assert (task.env, list(task.kwargs)) == ("Hopper-v5", ["xml_file"])


def test_a_path_among_the_training_arguments_is_relative_to_its_file():
    Path("lab").mkdir()
    Path("lab/coarse.xml").touch()
    Path("lab/a.toml").write_text("extends = 'ant'\ntask.training_kwargs.xml_file = 'coarse.xml'")
    found = load_config("lab/a.toml").task.training_kwargs["xml_file"]
    assert Path(found) == Path("lab/coarse.xml").resolve()


def test_a_misspelt_key_in_an_optional_table_gets_the_nearest():
    with pytest.raises(InputError, match=r'did you mean "policy\.symmetry\.actions"'):
        load_config("ant", nest({"policy.symmetry.action": [[0, 1]]}))
