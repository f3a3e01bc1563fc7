"""python -m experiments.kernel: writes results/kernel/errors.csv and speed.csv.

Each lane lives 100 steps in MuJoCo with no early stop, so robots that fall go on thrashing.
"""

import csv
import io
import os
import platform
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jax
import mujoco
import numpy as np

from experiments.kernel.robots import ROBOTS, Lives, Robot, converged, live, nudged, stepped
from metahebb.physics import Kernel, compile_kernel
from metahebb.physics.cache import CACHE_VARIABLE
from metahebb.physics.compiler import CPU_VARIABLE, Target
from metahebb.system.files import write_text

type Row = dict[str, object]

RESULTS = Path("results/kernel")
STEPS, ERROR_LANES, SPEED_LANES, ROUNDS = 100, 64, 16, 3
LARGE = 1e-2
ACTIONS = {"random": False, "gentle": True}


def in_turn(models: list[mujoco.MjModel], lanes: int) -> list[mujoco.MjModel]:
    return [models[lane % len(models)] for lane in range(lanes)]


def errors(robot: Robot, kernel: Kernel, gentle: bool) -> Row:
    """Of the worst entry of qvel, one env step after each of MuJoCo's own states."""
    models = in_turn(robot.models(), ERROR_LANES)
    lives = live(models, robot, STEPS, gentle)
    parameters = np.stack([kernel.parameters(model) for model in models], axis=1)
    ours = np.zeros_like(lives.qvel[1:])
    for step, ctrl in enumerate(lives.ctrl):
        state = kernel.state(lives.qpos[step], lives.qvel[step])
        after = kernel.step(state, ctrl, parameters, np.ones(ERROR_LANES, bool))
        ours[step] = kernel.read(np.asarray(after), "qvel")
    error = np.abs(ours - lives.qvel[1:]).max(1)

    def nearest(step: int, lane: int) -> float:
        """The least error against MuJoCo, solved to convergence, from a rounding or so away."""
        qpos, qvel, ctrl = (array[step, :, lane] for array in (lives.qpos, lives.qvel, lives.ctrl))
        model = converged(models[lane])
        theirs = [stepped(model, start, qvel, ctrl, robot.nstep).qvel for start in nudged(qpos)]
        return np.abs(np.array(theirs) - ours[step, :, lane]).max(1).min()

    remaining = [nearest(int(step), int(lane)) for step, lane in np.argwhere(~(error <= LARGE))]
    median, p99, worst = (f"{x:.0e}" for x in np.quantile(error, [0.5, 0.99, 1]))
    return {
        "steps": error.size,
        "median": median,
        "p99": p99,
        "worst": worst,
        "large": len(remaining),
        "worst_large_after_nudging": f"{max(remaining):.0e}" if remaining else "",
    }


def speed(robot: Robot, kernel: Kernel, gentle: bool) -> Row:
    """CPU time for the same starts and actions. The engines take turns, to share any noise."""
    models = in_turn(robot.models(), SPEED_LANES)
    parameters = np.stack([kernel.parameters(model) for model in models], axis=1)

    @jax.jit
    def replay(state: jax.Array, ctrl: jax.Array) -> jax.Array:
        fixed = jax.numpy.asarray(parameters), jax.numpy.ones(SPEED_LANES, bool)
        return jax.lax.scan(lambda now, own: (kernel.step(now, own, *fixed), None), state, ctrl)[0]

    def seconds(lives: Lives, repeats: int) -> float:
        state, start = kernel.state(lives.qpos[0], lives.qvel[0]), time.process_time()
        for _ in range(repeats):
            replay(state, lives.ctrl).block_until_ready()
        return (time.process_time() - start) / repeats

    seconds(live(models, robot, STEPS, gentle), 1)
    rounds = (live(models, robot, STEPS, gentle) for _ in range(ROUNDS))
    timings = np.array([(lives.seconds, seconds(lives, 10)) for lives in rounds])
    theirs, ours = 1e6 * timings.mean(0) / (STEPS * SPEED_LANES)
    return {
        "mujoco_us": f"{theirs:.0f}",
        "kernel_us": f"{ours:.2f}",
        "ratio": f"{theirs / ours:.0f}",
    }


def kernels(cpu: str) -> Iterator[tuple[str, Robot, Kernel, float]]:
    """Each robot's kernel, and the CPU time to compile it."""
    os.environ[CPU_VARIABLE] = cpu
    for name, robot in ROBOTS.items():
        models, start = robot.models(), time.process_time()
        kernel = compile_kernel(models, robot.nstep, robot.outputs)
        yield name, robot, kernel, time.process_time() - start


def write(name: str, rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    RESULTS.mkdir(parents=True, exist_ok=True)
    write_text(RESULTS / name, text.getvalue())
    print(text.getvalue())


def main() -> None:
    os.environ["PJRT_NPROC"] = "1"
    jax.devices("cpu")  # so that starting JAX does not count as compiling
    error_rows: list[Row] = []
    speed_rows: list[Row] = []
    with tempfile.TemporaryDirectory() as empty:
        os.environ[CACHE_VARIABLE] = empty
        for cpu in ["", "haswell"] if platform.machine() in ("x86_64", "AMD64") else [""]:
            for name, robot, kernel, compiling in kernels(cpu):
                built: Row = {"cpu": Target.current().cpu, "compile_s": f"{compiling:.1f}"}
                for actions, gentle in ACTIONS.items():
                    case: Row = {"robot": name, "actions": actions}
                    speed_rows.append(case | built | speed(robot, kernel, gentle))
                    if not cpu:
                        error_rows.append(case | errors(robot, kernel, gentle))
    write("errors.csv", error_rows)
    write("speed.csv", speed_rows)


if __name__ == "__main__":
    main()
