"""python -m experiments.faults: break runs in many ways, and count those that come through whole.

Linux only. A run is whole if it ends with an unbroken run's genome, metrics and scores, and no
process outlives the command that started it.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from typing import Any

import psutil

import metahebb
from experiments.benchmark.training import resident_bytes
from experiments.publishing import RESULTS
from metahebb import Run
from metahebb.runs.formats import FORMAT_VERSION, save_container
from metahebb.system.files import write_json

OUT = (RESULTS / "faults" / "faults.json").resolve()
ENV = """
import os, time
from gymnasium.envs.mujoco.hopper_v5 import HopperEnv

class Env(HopperEnv):
    def step(self, action):
        while os.path.exists("stall"):
            time.sleep(1)
        return super().step(action)
"""
GENERATIONS = 60
SPEC = f"""
generations = {GENERATIONS}
score_every = 10
search.population = 16
task = {{ env = "env.py:Env", max_steps = 12, timeout = 10 }}
"""
KILLS = 50
draw = random.Random(0)
landings: Counter[str] = Counter()


class Command:
    """`train` or, once there is a run, `resume`."""

    def __init__(self, run: Run) -> None:
        words: Any = ["resume", run] if run.exists else ["train", "spec.toml", "--out", run]
        self._run, self._mark = run, uuid.uuid4().hex
        self.process = psutil.Popen(
            [sys.executable, "-m", "metahebb", *words, "--workers", "2"],
            env=os.environ | {"FAULT_MARK": self._mark},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def part_way(self) -> Command:
        generation = draw.randint(1, 40)
        while not self._run.exists or len(self._run.metrics) < generation:
            assert self.process.poll() is None, self.process.stderr.read()
            time.sleep(0.02)
        return self

    def ends(self, status: int, message: str = "") -> bool:
        errors = self.process.communicate(timeout=120)[1]
        marked = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("FAULT_MARK") == self._mark
        ]
        left = psutil.wait_procs(marked, timeout=5)[1]
        fine = self.process.returncode == status and message in errors and not left
        if not fine:
            print(f"status {self.process.returncode}, {len(left)} processes left:\n{errors}")
        return fine


def outcome(run: Run) -> tuple[Any, ...]:
    rows = [row | {"seconds": None} for row in run.metrics]
    return metahebb.load(run).genome.tobytes(), rows, run.scores()


def kills(run: Run, seconds: float) -> bool:
    """Kill each command at any moment of a whole run's time, until one ends by itself."""
    while landings.total() < KILLS:
        began, command = time.time(), Command(run)
        try:
            command.process.wait(draw.uniform(0, seconds))
        except psutil.TimeoutExpired:
            command.process.kill()
        if command.process.wait() == 0:  # it may end just before the kill arrives
            return command.ends(0)
        fine = command.ends(-9)
        landings[phase(run, began)] += 1
        if not fine:
            return False
    return True


def phase(run: Run, began: float) -> str:
    if not run.exists or run.metrics_file.stat().st_mtime < began:
        return "starting"
    return "evolving" if len(run.metrics) < GENERATIONS else "finishing"


def killed_worker(run: Run) -> bool:
    command = Command(run).part_way()
    draw.choice(command.process.children()).kill()
    return command.ends(1, "a worker died")


def hung_env(run: Run) -> bool:
    command = Command(run).part_way()
    Path("stall").touch()
    fine = command.ends(1, "env.py")
    Path("stall").unlink()
    return fine


def full_disk(run: Run) -> bool:
    """From a random generation on, the system refuses to let any file pass a random size."""
    command = Command(run).part_way()
    size = draw.randrange(run.checkpoint_file.stat().st_size)
    command.process.rlimit(psutil.RLIMIT_FSIZE, (size, size))
    return command.ends(1, "metahebb resume")


def second_writer(run: Run) -> bool:
    commands = [Command(run), Command(run)]
    for command in commands:
        command.process.wait(120)
    winner, loser = sorted(commands, key=lambda command: command.process.returncode)
    return winner.ends(0) and loser.ends(2, str(run.path))


def interrupted(run: Run) -> bool:
    command = Command(run).part_way()
    command.process.terminate()
    return command.ends(130)


def bad_checkpoint(run: Run) -> bool:
    """Each is refused, and the agent is left alone. With the file put back, the run goes on."""
    fine, file = interrupted(run), run.checkpoint_file
    whole, agent = file.read_bytes(), run.agent_file.read_bytes()
    file.write_bytes(whole[: draw.randrange(len(whole))])
    fine &= Command(run).ends(2, "is damaged")
    save_container(file, "checkpoint", {"format_version": FORMAT_VERSION + 1}, {})
    fine &= Command(run).ends(2, "upgrade metahebb")
    file.write_bytes(whole)
    return fine and run.agent_file.read_bytes() == agent


def changed_env(run: Run) -> bool:
    fine = interrupted(run)
    Path("env.py").write_text(ENV.replace("step(action)", "step(-action)"))
    fine &= Command(run).ends(0)
    Path("env.py").write_text(ENV)
    return fine


def changed_mujoco(run: Run) -> bool:
    """The run's record is edited to name an older version."""
    fine, meta = interrupted(run), json.loads(run.meta_file.read_text())
    meta["versions"]["mujoco"] = "3.0.0"
    write_json(run.meta_file, meta)
    return fine and Command(run).ends(0, "mujoco 3.0.0 is now")


def memory() -> dict[int, int]:
    """Megabytes of the driver and its workers, as a long run goes on."""
    found = {}

    def note(row: dict[str, Any]) -> None:
        if row["generation"] in (100, 500, 1000, 2000):
            found[row["generation"]] = round(resident_bytes(psutil.Process()) / 1e6)

    task = {"simulator": "mujoco", "episode_steps": 12, "max_steps": 12}
    small: Any = {"search": {"population": 16}, "task": task}
    metahebb.train(
        "ant-two-bodies", generations=2000, workers=2, callback=note, quiet=True, **small
    )
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("env.py").write_text(ENV)
        Path("spec.toml").write_text(SPEC)
        began, unbroken = time.monotonic(), Run("unbroken")
        assert Command(unbroken).ends(0)
        seconds, expected = time.monotonic() - began, outcome(unbroken)
        faults: dict[str, tuple[int, Callable[[Run], bool]]] = {
            "kills": (KILLS, lambda run: kills(run, seconds)),
            "killed worker": (2, killed_worker),
            "hung env": (1, hung_env),
            "full disk": (3, full_disk),
            "second writer": (2, second_writer),
            "truncated, then newer checkpoint": (1, bad_checkpoint),
            "changed env file": (1, changed_env),
            "changed MuJoCo version": (1, changed_mujoco),
        }
        rows = []
        for name, (count, fault) in faults.items():
            whole: list[bool] = []
            while landings.total() < count if name == "kills" else len(whole) < count:
                run = Run(f"{name} {len(whole)}")
                fine = fault(run) and (run.scores_file.exists() or Command(run).ends(0))
                whole.append(fine and outcome(run) == expected)
            rows.append({"fault": name, "runs": len(whole), "whole": sum(whole)})
            print(rows[-1], flush=True)
        write_json(OUT, {"faults": rows, "kills": landings, "megabytes": memory()})


if __name__ == "__main__":
    main()
