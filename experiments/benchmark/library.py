"""Time the library by its public names, on small and large inputs, beside what each replaces."""

import contextlib
import functools
import pickle
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import gymnasium as gym
import jax
import numpy as np

import metahebb
from experiments.benchmark.training import time_training
from metahebb.parallel.workers import Workers
from metahebb.runs.folder import Row
from metahebb.training.search import Search

type Cases = Iterator[tuple[str, dict[str, Any]]]

_ANT = {"include_cfrc_ext_in_observation": False}
_WARM_UP = 2  # generations, in which the Problem compiles


def library(workers: Workers) -> Cases:
    for spec, population, generations in (
        ("ant-two-bodies", 16, 60),
        ("ant-two-bodies", 192, 30),
        ("CartPole-v1", 64, 12),
    ):
        yield f"Problem, {spec}, population {population}", _problem(spec, population, generations)
    yield from _envs()
    with metahebb.Problem("ant-paper", workers=1) as problem:
        large = problem.agent(np.random.default_rng(0).normal(0, 0.01, problem.genes))
    for name, agent in {"demo": metahebb.load("demo"), "paper's network": large}.items():
        yield f"functions, {name}", _functions(agent)
        yield f"export, {name}", _export(agent)
    yield from _scores()
    for spec in "gymnax:CartPole-v1", "CartPole-v1":
        settings = {"search.population": 256, "policy.hidden": []}
        yield f"train {spec}", time_training(spec, settings, workers, 1, floor=None)


def _once[T](function: Callable[[], T]) -> tuple[T, float]:
    began = time.perf_counter()
    return function(), time.perf_counter() - began


def _each(function: Callable[[], object], number: int) -> float:
    """Seconds for a call: the middle of three batches, after a call that may compile."""
    function()
    return sorted(timeit.repeat(function, number=number, repeat=3))[1] / number


def _problem(spec: str, population: int, generations: int) -> dict[str, Any]:
    """After each generation of a run, a Problem lives the same episodes."""
    # A run's scaling of the observations would move on, and give other episodes.
    settings: dict[str, Any] = {"search.population": population, "policy.normalise": False}
    timed: list[tuple[int, float, int, float]] = []
    last = SimpleNamespace(clock=0.0, steps=0)

    def between(row: Row) -> None:
        seconds, genomes = time.perf_counter() - last.clock, tell.call_args.args[2]
        found, own = _once(lambda: problem.measure(genomes, row["generation"] - 1))
        assert found.steps.sum() == row["env_steps"] - last.steps
        timed.append((row["env_steps"] - last.steps, seconds, found.steps.sum(), own))
        if len(timed) == _WARM_UP + generations:
            raise StopIteration
        last.clock, last.steps = time.perf_counter(), row["env_steps"]

    with (
        tempfile.TemporaryDirectory() as folder,
        metahebb.Problem(spec, **settings) as problem,
        mock.patch.object(Search, "tell", autospec=True, side_effect=Search.tell) as tell,
        contextlib.suppress(StopIteration),
    ):
        metahebb.train(spec, folder, callback=between, quiet=True, score_every=0, **settings)
    trained, training, steps, seconds = np.sum(timed[_WARM_UP:], axis=0)
    return {
        "seconds_per_call": seconds / generations,
        "steps_per_second": steps / seconds,
        "training_steps_per_second": trained / training,
        "against_training": steps / seconds / (trained / training),
    }


def _envs() -> Cases:
    miswired = {"edits": [{"kind": "rewire", "at": 100}, {"kind": "blind", "target": 5}]}
    cases: list[tuple[str, str, Any, gym.Env, int]] = [
        ("CartPole", "CartPole-v1", "intact", gym.make("CartPole-v1"), 5000),
        ("gymnax's CartPole", "gymnax:CartPole-v1", "intact", gym.make("CartPole-v1"), 1000),
        ("Ant", "ant-two-bodies", "intact", gym.make("Ant-v5", **_ANT), 500),
        ("Ant, rewired and blind", "ant-two-bodies", miswired, gym.make("Ant-v5", **_ANT), 500),
    ]
    for name, spec, body, stock, steps in cases:
        env, making = _once(functools.partial(metahebb.make_env, spec, body))
        ours, theirs = (steps / _each(functools.partial(_idle, e, steps), 1) for e in (env, stock))
        found = {"seconds_to_make": making, "steps_per_second": ours}
        yield f"make_env, {name}", found | {"against_gymnasium": ours / theirs}


def _idle(env: gym.Env, steps: int) -> None:
    env.reset(seed=0)
    action = np.zeros(env.action_space.shape or (), env.action_space.dtype)[()]
    for _ in range(steps):
        if any(env.step(action)[2:4]):
            env.reset()


def _functions(agent: metahebb.Agent) -> dict[str, float]:
    (init, step), seen = agent.functions(), np.zeros(agent.spaces.size, np.float32)
    one, state = jax.jit(step), init(jax.random.key(0))
    keys, life = jax.random.split(jax.random.key(0), 256), np.tile(seen, (50, 1))
    lives = jax.jit(jax.vmap(lambda key: jax.lax.scan(step, init(key), life)[1]))
    agent.reset(0)
    return {
        "act_microseconds": 1e6 * _each(lambda: agent.act(seen), 500),
        "step_microseconds": 1e6 * _each(lambda: np.asarray(one(state, seen)[1]), 500),
        "batched_steps_per_second": len(keys)
        * len(life)
        / _each(lambda: np.asarray(lives(keys)), 1),
        "pickle_seconds": _each(lambda: pickle.loads(pickle.dumps(agent)), 1),
    }


def _export(agent: metahebb.Agent) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = _once(lambda: metahebb.export(agent, Path(folder, "agent.jax")))
        program = bytearray(path.read_bytes())
    policy = jax.export.deserialize(program)
    zeros = [np.zeros(each.shape, each.dtype) for each in policy.in_avals]
    (state, seen), _ = jax.tree.unflatten(policy.in_tree, zeros)
    act = jax.jit(policy.call)
    state = act(state, seen)[0]
    return {
        "seconds": seconds,
        "bytes": len(program),
        "step_microseconds": 1e6 * _each(lambda: np.asarray(act(state, seen)[1]), 500),
    }


def _scores() -> Cases:
    still = SimpleNamespace(reset=lambda: None, act=lambda _: np.zeros(8, np.float32))
    for episodes in 1, 8:
        scores = functools.partial(
            metahebb.evaluate, still, "intact", episodes=episodes, env="ant-two-bodies"
        )
        plain = functools.partial(_idle, gym.make("Ant-v5", **_ANT), 1000 * episodes)
        found = {"seconds": _once(scores)[1], "plain_loop_seconds": _once(plain)[1]}
        yield f"evaluate a controller, {episodes} episodes", found
    for steps in 100, 3000:
        life, seconds = _once(functools.partial(metahebb.record, "demo", probe={"steps": steps}))
        found = {"steps": len(life.reward), "seconds": seconds, "rows_seconds": _once(life.rows)[1]}
        yield f"record, up to {steps} steps", found
