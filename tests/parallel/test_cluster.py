import shutil
import socket
import subprocess
import sys
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

import metahebb
from experiments.clusters import loopback_cluster
from metahebb import RunError
from tests.helpers import ROOT, cli, result, toy

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray clusters need Linux")
# Not importorskip: at its import, Ray reads the variable that keeps it on the loopback address.
needs_ray = pytest.mark.skipif(not find_spec("ray"), reason='needs pip install ".[ray]"')

# On the cluster, one step waits for its node to be killed, and every env notes where it came from.
STALLING = """
import os, time
from pathlib import Path
from puck import Puck

class Stalling(Puck):
    def __init__(self, signals, **kwargs):
        super().__init__(**kwargs)
        self.signals = Path(signals)
        if "RAY_JOB_ID" in os.environ:
            (self.signals / "home").write_text(__file__)

    def step(self, action):
        if "RAY_JOB_ID" in os.environ and (self.signals / "armed").exists():
            import ray
            if ray.get_runtime_context().get_node_id() == (self.signals / "armed").read_text():
                (self.signals / "stalled").touch()
                time.sleep(300)
        return super().step(action)
"""


@pytest.mark.slow
@needs_ray
def test_a_cluster_gives_the_local_result_even_if_a_node_dies():
    shutil.copytree(ROOT / "envs/puck", "puck")
    Path("puck/stalling.py").write_text(STALLING)
    task = {"env": "puck/stalling.py:Stalling", "kwargs": {"signals": str(Path.cwd())}}
    settings = {"task": task | {"max_steps": 30}, "generations": 6, "quiet": True}
    Path("s.toml").write_text(
        f"base = '{ROOT}/envs/hexapod/hexapod.xml'\nsteps = 1\nseeds = 2\n"
        "settings = { task.max_steps = 9, task.eval_episodes = 2, search.population = 4 }"
    )
    with loopback_cluster(1, 1) as cluster:
        address, (node,) = cluster.address, cluster.worker_nodes
        metahebb.study("s.toml", "shared", cluster=address, quiet=True)

        def kill():
            while not Path("stalled").exists():
                time.sleep(0.05)
            cluster.remove_node(node, allow_graceful=False)

        def arm(row):
            if row["generation"] == 2:
                Path("arming").write_text(node.node_id)
                Path("arming").rename("armed")

        killer = threading.Thread(target=kill, daemon=True)
        killer.start()
        run = metahebb.train("puck/puck.toml", cluster=address, callback=arm, **settings)
        killer.join(30)
        assert not cluster.worker_nodes
        with pytest.raises(RunError, match="the wheel came off"):
            metahebb.train(toy("Faulty"), cluster=address, task={"kwargs": {"fault": "raise"}})
    assert not Path(Path("home").read_text()).is_relative_to(Path.cwd())
    assert result(run) == result(metahebb.train("puck/puck.toml", workers=1, **settings))
    metahebb.study("s.toml", "local", workers=1, quiet=True)
    assert Path("shared/episodes.csv").read_text() == Path("local/episodes.csv").read_text()


@pytest.mark.slow
@needs_ray
def test_an_unreachable_cluster_is_refused(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = cli("train", "ant", "--cluster", f"127.0.0.1:{closed.getsockname()[1]}")
    assert done.returncode == 2 and "error: cannot reach a Ray cluster" in done.stderr
    assert not Path("runs").exists()


@pytest.mark.slow
def test_local_runs_never_import_ray():
    script = (
        "import sys, metahebb; metahebb.train('CartPole-v1', generations=1, workers=1, quiet=True);"
        "print('ray' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
