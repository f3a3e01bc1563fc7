"""The floor: the same episodes under the same actions, with nothing but the physics."""

import time
from typing import Any
from unittest import mock

import mujoco
import mujoco.batch

from metahebb.rollout.episodes import Block
from metahebb.rollout.host import HostRollout
from metahebb.rollout.plan import Plan
from metahebb.simulators.gymnasium_envs import GymnasiumSimulator
from metahebb.simulators.steppers import STATE, BatchStepper
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.guards import quiet_physics

Calls = list[tuple[str, tuple[Any, ...]]]

# A worker keeps these between calls, so that recording is over before any replay is timed.
_kept: dict[str, Any] = {}


class _Spy:
    """Passes everything on to its target, and notes the calls that drive a simulation."""

    def __init__(self, target: Any, calls: Calls) -> None:
        self._target, self._calls = target, calls

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._target, name)
        if name not in ("reset", "set_model", "set_state", "step"):
            return found

        def noted(*arguments: Any) -> Any:
            kept = tuple(a.copy() for a in arguments) if name == "step" else arguments
            self._calls.append((name, kept))
            return found(*arguments)

        return noted


def record(key: str, plan: Plan, block: Block) -> Calls:
    """Live a block, and return what it asked of the physics."""
    calls: Calls = []
    with quiet_physics():
        if _kept.get("key") != key:
            _kept.update(key=key, lanes=plan.make_lanes(), simulator=plan.make_simulator())
        simulator = _kept["simulator"]
        if plan.simulator is GymnasiumSimulator:
            HostRollout(plan.config.task, _kept["lanes"], _Spy(simulator, calls), block).run()  # type: ignore[arg-type]
            return calls
        stepper = simulator.stepper
        simulator.stepper = _Spy(stepper, calls)
        HostRollout(plan.config.task, _kept["lanes"], simulator, block).run()
        simulator.stepper = stepper
    return [("stepper", (type(stepper), stepper._skip)), *calls]


def replay(plan: Plan, calls: Calls) -> tuple[int, float]:
    """Steps and seconds."""
    steps = sum(len(arguments[0]) for name, arguments in calls if name == "step")
    with quiet_physics():
        if plan.simulator is GymnasiumSimulator:
            return steps, _env_loop(plan, calls)
        kind, skip = calls[0][1]
        return steps, (_batch if kind is BatchStepper else _data_loop)(calls, skip, plan.width)


def replay_in_bullet(plan: Plan, calls: Calls) -> tuple[int, float]:
    """Steps, and the seconds inside `stepSimulation` alone."""
    import pybullet

    step, times, steps, seconds = pybullet.stepSimulation, [], 0, 0.0

    def timed(*arguments: Any, **options: Any) -> None:
        began = time.perf_counter()
        step(*arguments, **options)
        times.append(time.perf_counter() - began)

    make, episodes = EnvMaker(plan.config.task), _episodes(calls)
    with mock.patch.object(pybullet, "stepSimulation", timed):
        for body in plan.config.task.seen.values():
            with make(**body.kwargs) as env:
                for _, (own, _, seed, _), actions in episodes:
                    if own == body:
                        env.reset(seed=seed)
                        times.clear()  # of the steps in which it settles
                        for action in actions:
                            env.step(action)
                        steps, seconds = steps + len(times), seconds + sum(times)
    return steps, seconds


def _episodes(calls: Calls) -> list[tuple[Any, Any, list[Any]]]:
    """The model, start and actions of each episode."""
    episodes, models, current = [], {}, {}
    for name, arguments in calls:
        if name == "set_model":
            models[arguments[0]] = arguments[1]
        elif name in ("reset", "set_state"):
            current[arguments[0]] = actions = list[Any]()
            episodes.append((models.get(arguments[0]), arguments[1:], actions))
        elif name == "step":
            for lane in arguments[0]:
                current[lane].append(arguments[1][lane])
    return episodes


def _batch(calls: Calls, skip: int, width: int) -> float:
    models = [calls[1][1][1]] * width
    batch, seconds = mujoco.batch.Batch(models[0], width, nthread=1), 0.0
    ctrl = batch.bind("ctrl")
    for name, (which, what) in calls[1:]:
        if name == "set_model":
            models[which] = what
            batch.set_models(models)
        elif name == "set_state":
            batch.state[which] = what
        else:
            ctrl[:] = what
            began = time.perf_counter()
            batch.step(which, skip)
            seconds += time.perf_counter() - began
    return seconds


def _data_loop(calls: Calls, skip: int, width: int) -> float:
    episodes, seconds = _episodes(calls), 0.0
    data = mujoco.MjData(episodes[0][0])
    ctrl = data.ctrl
    for model, (state,), actions in episodes:
        mujoco.mj_setState(model, data, state, STATE)
        began = time.perf_counter()
        for action in actions:
            ctrl[:] = action
            mujoco.mj_step(model, data, skip)
            mujoco.mj_rnePostConstraint(model, data)
        seconds += time.perf_counter() - began
    return seconds


def _env_loop(plan: Plan, calls: Calls) -> float:
    episodes = _episodes(calls)
    with EnvMaker(plan.config.task)() as env:
        began = time.perf_counter()
        for _, (_, _, seed, _), actions in episodes:
            env.reset(seed=seed)
            for action in actions:
                env.step(action)
        seconds = time.perf_counter() - began
    return seconds
