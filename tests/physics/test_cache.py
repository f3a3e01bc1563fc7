import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from metahebb.physics import cache


def never():
    raise AssertionError("the cache missed")


def test_a_second_request_is_read_from_disk():
    assert cache.cached("a", lambda: b"code") == cache.cached("a", never) == b"code"


@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:-1], lambda old: old + b"!"])
def test_a_damaged_file_is_replaced(damage):
    cache.cached("a", lambda: b"old")
    (path,) = cache.folder().iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.cached("a", lambda: b"new") == cache.cached("a", never) == b"new"


def test_a_file_under_another_name_is_not_trusted():
    cache.cached("a", lambda: b"a")
    (cache.folder() / "a.kernel").rename(cache.folder() / "b.kernel")
    assert cache.cached("b", lambda: b"b") == b"b"


def test_a_folder_that_cannot_be_made_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv(cache.CACHE_VARIABLE, str(tmp_path / "file"))
    assert cache.cached("a", lambda: b"code") == b"code"


def test_the_least_recently_used_go_first(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2500)
    for age, name in enumerate("ab"):
        cache.cached(name, lambda: bytes(1000))
        os.utime(cache.folder() / f"{name}.kernel", (age, age))
    cache.cached("a", never)
    cache.cached("c", lambda: bytes(1000))
    assert sorted(path.stem for path in cache.folder().iterdir()) == ["a", "c"]


def test_writers_can_race(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 2500)
    names = list("abcd" * 10)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda name: cache.cached(name, lambda: name.encode() * 1000), names)
        assert list(found) == [name.encode() * 1000 for name in names]


SCRIPT = """
import sys, jax, numpy
from experiments.kernel.robots import ROBOTS
from metahebb.physics import Kernel, compile_kernel
if "untraced" in sys.argv:
    Kernel._trace = None
(model,) = ROBOTS["Hopper"].models()
kernel = compile_kernel([model], 4)
state = kernel.state(numpy.zeros((6, 16)), numpy.ones((6, 16)))
given = state, numpy.ones((3, 16)), numpy.zeros((1, 16)), numpy.ones(16, bool)
print(jax.jit(kernel.step).lower(*given).as_text(), kernel.step(*given)[:, 0])
"""


@pytest.mark.slow
def test_another_process_skips_tracing_and_gives_jax_the_same_program():
    def run(*arguments):
        command = [sys.executable, "-c", SCRIPT, *arguments]
        return subprocess.check_output(command, cwd=Path(__file__).parents[2], timeout=120)

    assert run() == run("untraced")
