from pathlib import Path

import jax
import numpy as np
import pytest
from jax._src import config
from jax.experimental.compilation_cache import compilation_cache

from metahebb.rollout.executables import compiled


@pytest.fixture
def without_jaxs_cache():
    with config.compilation_cache_dir(None), config.enable_compilation_cache(False):
        compilation_cache.reset_cache()
        yield
    compilation_cache.reset_cache()


def test_a_stored_function_is_reused_unless_it_is_another_or_damaged(
    monkeypatch, without_jaxs_cache
):
    monkeypatch.setenv("METAHEBB_CACHE", "cache")
    x = np.arange(3, dtype=np.float32)
    assert compiled(lambda x: 2 * x, x)(x).tolist() == [0, 2, 4]
    (file,) = (path for path in Path("cache").rglob("*") if path.is_file())
    with monkeypatch.context() as patch:
        patch.setattr(jax.stages.Lowered, "compile", lambda *_: pytest.fail("compiled again"))
        assert compiled(lambda x: 2 * x, x)(x).tolist() == [0, 2, 4]
    whole = file.read_bytes()
    file.write_bytes(whole[:-200] + bytes(200))
    assert compiled(lambda x: 2 * x, x)(x).tolist() == [0, 2, 4]
    assert file.read_bytes()[-200:] != bytes(200)
    assert compiled(lambda x: 3 * x, x)(x).tolist() == [0, 3, 6]


def test_an_unused_argument_may_change_its_shape(monkeypatch, without_jaxs_cache):
    monkeypatch.setenv("METAHEBB_CACHE", "cache")
    for unused in (np.zeros(2), np.zeros(5)):
        pair = np.float32(3), unused
        assert compiled(lambda pair: 2 * pair[0], pair)(pair) == 6
