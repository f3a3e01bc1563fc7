import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from metahebb.system import limits

MB = 2**20


@pytest.fixture(autouse=True)
def no_limits(monkeypatch):
    monkeypatch.setattr(limits, "MEMBERSHIP", Path("membership"))
    monkeypatch.setattr(limits, "CGROUPS", Path("groups"))
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("limited", ["", "job", "job/step"])
@pytest.mark.parametrize(
    ("line", "folder", "file", "none", "stat"),
    [
        ("0::/job/step", "", "memory.max", "max", "anon {}\nfile 9999"),
        ("4:memory:/job/step", "memory", "memory.limit_in_bytes", 2**63 - 4096, "total_rss {}"),
    ],
)
def test_a_cgroups_limit_at_any_level(limited, line, folder, file, none, stat):
    Path("membership").write_text(f"9:name=systemd:/\n{line}\n")
    for level in ("", "job", "job/step"):
        (group := Path("groups", folder, level)).mkdir(parents=True)
        (group / file).write_text(f"{30 * MB if level == limited else none}\n")
        (group / "memory.stat").write_text(stat.format(10 * MB))
    assert limits.available_memory() == 20 * MB


def test_slurms_grant(monkeypatch):
    held = psutil.Process().memory_info().rss // MB
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", str(held // 2 + 25))
    assert limits.available_memory() == pytest.approx(50 * MB, abs=5 * MB)
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(held + 20))
    assert limits.available_memory() == pytest.approx(20 * MB, abs=5 * MB)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    assert limits.available_cores() == 1


@pytest.mark.parametrize("kind", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_ulimit(kind):
    script = f"""if True:
        import resource
        from metahebb.system.limits import require_room
        resource.setrlimit(resource.{kind}, (10**9, 10**9))
        require_room(10**6, "a little", "")
        require_room(10**9, "it", "ask for less")"""
    path = {"PYTHONPATH": str(Path(limits.__file__).parents[2]), "OPENBLAS_NUM_THREADS": "1"}
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, env=os.environ | path
    )
    assert b"InputError: it needs 1.0 GB, and " in ended.stderr
