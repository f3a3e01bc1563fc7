"""A user's `JaxEnv`: whether it can stand in for its env, and its two functions over lanes."""

import functools
import inspect
import re
from annotationlib import Format
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from metahebb.bodies.schedule import extremes, physical, sample
from metahebb.config import TaskConfig
from metahebb.errors import InputError
from metahebb.physics import LANES, KernelError
from metahebb.policy.numerics import QUICK_COMPILE, birth_key, default_numerics
from metahebb.spaces import Spaces
from metahebb.spaces.actions import decoder
from metahebb.tasks.arguments import entry_point, typed_arguments
from metahebb.tasks.envs import EnvMaker
from metahebb.tasks.jax_env import JaxEnv

type Tree = Any  # arrays in any nesting

_ATTRIBUTE = "jax_twin"
# A cached loop holds only the address of such a call, which means nothing to the next process.
_CALLBACK = re.compile(r"custom_call @xla\w*python\w*callback")


class Twin:
    """Its methods raise NotImplementedError, with the reason, for what it cannot honour."""

    def __init__(self, make: EnvMaker, kind: type[gym.Env], spaces: Spaces) -> None:
        self._make, self._kind, self._spaces = make, kind, spaces
        self.functions: JaxEnv[Any, Any] = getattr(kind, _ATTRIBUTE)
        if not isinstance(self.functions, JaxEnv):
            raise InputError(f"{kind.__name__}.{_ATTRIBUTE} must be an instance of metahebb.JaxEnv")
        self._parameters = functools.lru_cache(maxsize=256)(self._from_arguments)
        self.step = jax.jit(self.functions.step, compiler_options=QUICK_COMPILE)
        self._reset = jax.jit(jax.vmap(self._reset_one), compiler_options=QUICK_COMPILE)

    @classmethod
    def of(cls, make: EnvMaker) -> Twin | None:
        """None if the env offers none."""
        with make(**sample(next(iter(make.task.seen.values())), 0).kwargs) as env:
            kind = type(env.unwrapped)
            spaces = env.observation_space, env.action_space
        if getattr(kind, _ATTRIBUTE, None) is None:
            return None
        return cls(make, kind, Spaces(*spaces))

    def parameters(self, task: TaskConfig, kwargs: dict[str, Any]) -> Tree:
        """For a body with these arguments, over the task's own."""
        return self._parameters(_Arguments(task.kwargs | task.training_kwargs | kwargs))

    def _from_arguments(self, given: _Arguments) -> Tree:
        kind, (_, registration) = self._kind, entry_point(self._make.factory)
        values = typed_arguments(kind, kind.__name__, (registration and registration.kwargs) or {})
        values |= typed_arguments(kind, kind.__name__, given)
        taken = _named(self.functions.parameters)
        if unknown := [name for name in values if name not in taken]:
            raise NotImplementedError(f'it does not take the argument "{unknown[0]}"')
        defaults = {k: p.default for k, p in _named(kind).items() if p.default is not p.empty}
        arguments = {name: value for name, value in (defaults | values).items() if name in taken}
        try:
            with default_numerics():
                tree = jax.tree.map(np.asarray, self.functions.parameters(**arguments))
        except KernelError as error:
            raise NotImplementedError(str(error)) from None
        if any(leaf.dtype.kind not in "biuf" for leaf in jax.tree.leaves(tree)):
            raise InputError(f"the parameters of {kind.__name__}'s twin must all be numbers")
        return tree

    @default_numerics()
    def reset(self, parameters: Sequence[Tree], seeds: Sequence[int]) -> list[Tree]:
        """For each episode: its parameters, and its first state, observation and info."""
        rows, starts = _stack([*zip(parameters, np.array(seeds, np.uint32), strict=True)]), []
        # Always as many at once, so that no start's rounding depends on the others.
        for first in range(0, len(seeds), LANES):
            chosen = np.minimum(np.arange(first, first + LANES), len(seeds) - 1)
            found = jax.device_get(self._reset(*_row(rows, chosen)))
            starts += [_row(found, lane) for lane in range(min(LANES, len(seeds) - first))]
        return starts

    def _reset_one(self, parameters: Tree, seed: jax.Array) -> Tree:
        # The seed's own key draws the weights at birth.
        start = self.functions.reset(parameters, jax.random.fold_in(birth_key(seed), 2**31))
        if not (isinstance(start, tuple) and len(start) == 3):
            raise InputError("a twin's reset must return (state, observation, info)")
        return parameters, *start

    @default_numerics()
    def tried(self) -> frozenset[str]:
        """Check it against the task's seen bodies. Returns the keys of its step's info."""
        task = self._make.task
        if reason := next(self._obstacles(), None):
            raise NotImplementedError(reason)
        bodies = [each for body in task.seen.values() for each in extremes(body)]
        examples = [self.parameters(task, body.kwargs) for body in bodies]
        shapes = [(jax.tree.structure(e), [*map(np.shape, jax.tree.leaves(e))]) for e in examples]
        if shapes.count(shapes[0]) < len(shapes):
            raise NotImplementedError("its parameters differ in shape between bodies")
        parameters, state, seen, _ = jax.eval_shape(
            self._reset_one, _row(_stack(examples), 0), np.uint32(0)
        )
        outputs = np.zeros((1, self._spaces.outputs), np.float32)
        action = jax.eval_shape(lambda y: decoder(self._spaces.action, jnp)(y)[0], outputs)
        lowered = self.step.lower(parameters, state, action)
        if _CALLBACK.search(lowered.as_text()):
            raise NotImplementedError("its step calls back into Python")
        self._check(state, seen, lowered.out_info)
        return frozenset(lowered.out_info[4])

    def _obstacles(self) -> Iterator[str]:
        task, kind = self._make.task, self._kind
        builder, registration = entry_point(self._make.factory)
        if _ATTRIBUTE not in vars(kind):
            yield f"{kind.__name__} only inherits it"
        if builder is not kind:
            yield "the env comes from a factory"
        if task.wrappers or (registration and registration.additional_wrappers):
            yield "the env has a wrapper"
        if task.physics != "exact":
            yield f'task.physics is "{task.physics}"'
        for name, body in task.seen.items():
            for edit in physical(body.edits):
                yield f'the body "{name}" has a "{edit.kind}" edit'
        if not isinstance(self._spaces.observation, gym.spaces.Box) or self._spaces.images:
            yield "the observation is an image, or is not a Box"

    def _check(self, state: Tree, first: Tree, result: Tree) -> None:
        if not (isinstance(result, tuple) and len(result) == 5 and isinstance(result[4], dict)):
            raise InputError("a twin's step must return (state, observation, reward, done, info)")
        before, after = (
            [(jax.tree_util.keystr(k), x.dtype.name, x.shape) for k, x in leaves]
            for leaves in map(jax.tree.leaves_with_path, (state, result[0]))
        )
        if before != after:
            raise InputError(f"a twin's step turns its state from {before} into {after}")
        wanted = self._spaces.observation.shape
        for name, value, shape in (
            ("first observation", first, wanted),
            ("observation", result[1], wanted),
            ("reward", result[2], ()),
            ("done", result[3], ()),
        ):
            if getattr(value, "shape", None) != shape:
                raise InputError(f"a twin's {name} must be an array of shape {shape}")


class _Arguments(dict[str, Any]):
    """As the key of a cache."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(repr(self))


def _named(function: Any) -> dict[str, inspect.Parameter]:
    found = inspect.signature(function, annotation_format=Format.STRING).parameters
    return {k: p for k, p in found.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def _stack(trees: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def _row(tree: Tree, index: int | np.ndarray) -> Tree:
    return jax.tree.map(lambda leaf: leaf[index], tree)
