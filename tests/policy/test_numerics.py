import subprocess
import sys

import jax
import pytest

import metahebb
from tests.helpers import SMALL_ANT, result


@pytest.mark.slow
def test_the_users_own_jax_settings_change_nothing(ant_run, monkeypatch):
    def probed():
        probe = {"steps": 20, "birth": "normal", "lesion": 5}
        return metahebb.evaluate(ant_run, "intact", episodes=1, probe=probe)

    expected = probed()
    monkeypatch.setenv("JAX_ENABLE_X64", "1")  # for the worker
    monkeypatch.setenv("JAX_THREEFRY_PARTITIONABLE", "0")
    with jax.enable_x64(True), jax.threefry_partitionable(False), jax.default_prng_impl("rbg"):
        run = metahebb.train("ant-two-bodies", "run", workers=1, quiet=True, **SMALL_ANT)
        assert probed() == expected
    assert result(run) == result(ant_run)


# A second CPU device stands in for the GPU.
_WITH_A_GPU = """
import jax, metahebb
from jax._src.interpreters import pxla

jax.config.update("jax_num_cpu_devices", 2)
jax.config.update("jax_default_device", jax.devices()[1])
used, call = set(), pxla.ExecuteReplicated.__call__

def noted(self, *arguments):
    results = call(self, *arguments)
    used.update(device.id for result in results for device in result.devices())
    return results

pxla.ExecuteReplicated.__call__ = noted
settings = {"search": {"population": 4}, "task": {"max_steps": 5, "eval_episodes": 1}}
metahebb.check("swimmer", **settings)
run = metahebb.train("swimmer", "run", generations=2, workers=1, quiet=True, **settings)
metahebb.evaluate(run, "intact", episodes=1, workers=1)
print(used)
"""


@pytest.mark.slow
def test_only_mjx_uses_the_default_device():
    done = subprocess.run(
        [sys.executable, "-c", _WITH_A_GPU], capture_output=True, text=True, timeout=300
    )
    assert done.stdout.strip() == "{0}", done.stderr
