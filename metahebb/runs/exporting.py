"""Write an agent, plasticity and all, as a StableHLO program that needs nothing of metahebb."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from metahebb.config.specs import Spec
from metahebb.errors import InputError, users_code
from metahebb.policy.numerics import birth_key, default_numerics
from metahebb.policy.plasticity import Rule
from metahebb.runs.agent import Agent, AgentLike, as_agent
from metahebb.runs.formats import OTHER_FORMATS
from metahebb.system.files import replacing

_PLATFORMS = "cpu", "cuda", "tpu"
_FRAMES = "jax_traceback_in_locations_limit"

type Tree = Any  # arrays in dicts and tuples, which JAX can read back without our classes


def export(
    agent: AgentLike,
    out: str | os.PathLike[str],
    *,
    env: Spec | None = None,
    rule: Rule | None = None,
) -> Path:
    """Write `(state, observation) -> (state, action)` for `jax.export.deserialize` to read.

    A state of zeros is an agent yet to be born, from the state's "seed". A reward-modulated agent
    also takes the reward for its last action. `env` is a SPEC that names the agent's custom rule.
    """
    path = Path(out)
    if path.suffix.lower() in {".npz", *OTHER_FORMATS} or path.is_dir():
        raise InputError(
            f"export writes JAX's portable format, which {path} does not suggest; "
            "name a file such as agent.jax"
        )
    with users_code():
        program = _program(as_agent(agent, env, rule))
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(program)
    return path


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """JAX would write the paths of the user's files into a file that is made to be passed on."""
    before = jax.config.values[_FRAMES]
    jax.config.update(_FRAMES, 0)
    try:
        yield
    finally:
        jax.config.update(_FRAMES, before)


@default_numerics()
@_without_tracebacks()
def _program(agent: Agent) -> bytearray:
    init, step = agent.functions()
    shapes = jax.eval_shape(init, birth_key(0))
    rest = jax.tree.structure(shapes._replace(weights=()))

    def plain(state: Any, seed: Any, born: Any) -> Tree:
        memory = tuple(jax.tree.leaves(state._replace(weights=())))
        return {"seed": seed, "born": born, "weights": tuple(state.weights), "memory": memory}

    def act(given: Tree, *inputs: Tree) -> tuple[Tree, jax.Array]:
        state = jax.lax.cond(
            given["born"],
            lambda: jax.tree.unflatten(rest, given["memory"])._replace(weights=given["weights"]),
            lambda: init(birth_key(given["seed"])),
        )
        state, action = step(state, *inputs)
        return plain(state, given["seed"], jnp.array(True)), action

    inputs = [_shapes(agent.spaces.observation)]
    inputs += [_scalar(np.float32)] * agent.policy.rewarded
    state = plain(shapes, _scalar(np.uint32), _scalar(bool))
    return jax.export.export(jax.jit(act), platforms=_PLATFORMS)(state, *inputs).serialize()


def _scalar(dtype: Any) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct((), dtype)


def _shapes(space: gym.Space) -> Tree:
    if isinstance(space, gym.spaces.Dict):
        return {key: _shapes(part) for key, part in space.items()}
    if isinstance(space, gym.spaces.Tuple):
        return tuple(map(_shapes, space))
    return jax.ShapeDtypeStruct(space.shape, jax.dtypes.canonicalize_dtype(space.dtype))
