import jax

import metahebb
from tests.helpers import SMALL_ANT, result


def test_the_users_own_jax_settings_change_nothing(ant_run, monkeypatch):
    def probed():
        probe = {"steps": 20, "birth": "normal", "lesion": 5}
        return metahebb.evaluate(ant_run, "intact", episodes=1, probe=probe)

    expected = probed()
    monkeypatch.setenv("JAX_ENABLE_X64", "1")  # for the worker
    monkeypatch.setenv("JAX_THREEFRY_PARTITIONABLE", "0")
    with jax.enable_x64(True), jax.threefry_partitionable(False), jax.default_prng_impl("rbg"):
        run = metahebb.train("ant", "run", workers=1, quiet=True, **SMALL_ANT)
        assert probed() == expected
    assert result(run) == result(ant_run)
