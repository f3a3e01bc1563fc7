"""Find the MuJoCo model and data inside an env, however deep it keeps them."""

import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import mujoco

# dm_control, through shimmy, has them at `_env._physics._data`.
_MOST_DEPTH = 4
_USUAL = "model", "data"


class Simulation(NamedTuple):
    """Each is looked up anew, because an env may replace its model, or its holder, at a reset."""

    env: gym.Env
    path: tuple[str, ...]
    model_name: str
    data_name: str

    @property
    def holder(self) -> Any:
        found = self.env
        for name in self.path:
            found = getattr(found, name)
        return found

    @property
    def model(self) -> mujoco.MjModel:
        return _bare(getattr(self.holder, self.model_name))

    @property
    def data(self) -> mujoco.MjData:
        return _bare(getattr(self.holder, self.data_name))


def find_simulation(env: gym.Env) -> Simulation | None:
    """The nearest. If an inner env has the same one, as a maze's robot does, it is found there."""
    first = None
    for path, holder in _parts(env.unwrapped):
        named = {} if path else {name: getattr(holder, name, None) for name in _USUAL}
        named |= vars(holder)
        model, data = (
            next((name for name, value in named.items() if isinstance(_bare(value), kind)), None)
            for kind in (mujoco.MjModel, mujoco.MjData)
        )
        if model and data:
            found = Simulation(env.unwrapped, path, model, data)
            first = first or found
            if found.model is first.model and "fullpath" in vars(holder):
                return found
    return first


def _parts(env: gym.Env) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The env and the objects among its attributes, the nearest first."""
    queue, met = list[tuple[tuple[str, ...], Any]]([((), env)]), {id(env)}
    for path, holder in queue:
        yield path, holder
        for name, part in vars(holder).items() if len(path) < _MOST_DEPTH else ():
            code = inspect.ismodule(part) or inspect.isclass(part) or inspect.isroutine(part)
            if type(part).__dictoffset__ and not code and id(part) not in met:
                met.add(id(part))
                queue.append(((*path, name), part))


def _bare(value: Any) -> Any:
    """dm_control wraps both in classes of the same names."""
    return getattr(value, "ptr", value) if type(value).__name__ in ("MjModel", "MjData") else value
