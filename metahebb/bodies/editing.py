"""Apply a body's edits to the MuJoCo model of a live env, and keep them through its resets."""

import functools
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np

from metahebb.bodies import floor
from metahebb.bodies.access import Simulation, find_simulation
from metahebb.bodies.arrays import Arrays, editable, snapshot
from metahebb.bodies.changes import change
from metahebb.bodies.limbs import Limbs
from metahebb.bodies.links import Skin
from metahebb.bodies.schedule import Edits, physical
from metahebb.errors import InputError


class BodyEditor:
    """Edits models in place, so that the env keeps its state and its own changes to the model."""

    def __init__(self) -> None:
        self._limbs = Limbs()

    def apply(self, env: gym.Env, edits: Edits) -> None:
        """Undo the env's earlier edits, then make these. They hold through `env.reset`."""
        edits = physical(edits)
        if edits or _EDITED in vars(env.unwrapped):
            self.edited(env, edits).switch_to(edits)

    def edited(self, env: gym.Env, edits: Edits) -> EditedEnv:
        if _EDITED not in vars(env.unwrapped):
            if (simulation := find_simulation(env)) is None:
                raise InputError(
                    f'a "{edits[0].kind}" edit needs a MuJoCo env, with an MjModel and an MjData '
                    "among its attributes; give this env's bodies kwargs instead"
                )
            setattr(env.unwrapped, _EDITED, EditedEnv(env, simulation, self._limbs))
        return getattr(env.unwrapped, _EDITED)


_EDITED = "_metahebb_edited"


def edited_env(env: gym.Env) -> EditedEnv | None:
    """None if the env has never been edited."""
    return vars(env.unwrapped).get(_EDITED)


class EditedEnv:
    """Takes the place of one env's `reset` and `set_state`.

    Most envs leave their model alone, and are reset with the edits on. One that writes to it, or
    replaces it, is reset with them off, so that they scale whatever it wrote.
    """

    def __init__(self, env: Any, simulation: Simulation, limbs: Limbs) -> None:
        self._env, self.simulation, self._limbs = env, simulation, limbs
        self._model = self.simulation.model
        self.arrays: Arrays = editable(self._model)
        self.edits: Edits = ()
        self.skins: dict[int, Skin] = {}
        # The arrays as the env had them and as the edits left them. Empty while the edits are off.
        self._own: dict[str, bytes] = {}
        self._edited: dict[str, bytes] = {}
        self._writes_model = self._resetting = False
        self._own_reset, env.reset = env.reset, self._reset
        if hasattr(holder := simulation.holder, "set_state"):
            self._own_set_state, holder.set_state = holder.set_state, self._set_state

    def switch_to(self, edits: Edits) -> None:
        if edits == self.edits:
            return
        # A limb that grows or heals in mid-life must not end up in the floor either.
        allowed = self._depths() if _has_limbs(edits + self.edits) else None
        self._take_off()
        self.edits = edits
        self._put_on()
        if allowed is not None:
            floor.lift(self._model, self.simulation.data, self._scratch, allowed)

    def unedited(self, name: str) -> np.ndarray:
        """One of the model's arrays, as it was before the edits that are on."""
        return self._values(self._own, name)

    def overwritten(self) -> list[str]:
        """The arrays in which the env has since replaced a value that the edits had set."""
        return [
            name
            for name, edited in self._edited.items()
            if edited != self._own[name]
            and (
                (self._values(self._edited, name) != self._values(self._own, name))
                & (self._values(self._edited, name) != self.arrays[name])
            ).any()
        ]

    def _reset(self, **arguments: Any) -> Any:
        if not self.edits:
            return self._own_reset(**arguments)
        self._resetting = True
        try:
            if not (self._writes_model or self._disturbed()):
                owners = [*_layers(self._env), self.simulation.holder]
                layers = [(vars(layer), vars(layer).copy()) for layer in owners]
                start = self._own_reset(**arguments)
                if not self._disturbed():
                    self._stand()
                    return start
                # What it wrote may have come from edited values: forget that this reset happened.
                for attributes, before in layers:
                    attributes.clear()
                    attributes.update(before)
                self._restore()
            self._writes_model = True
            self._take_off()
            start = self._own_reset(**arguments)
            self._put_on()
            self._stand()
            mujoco.mj_forward(self._model, self.simulation.data)
            return start
        finally:
            self._resetting = False

    def _set_state(self, *state: Any, **named: Any) -> None:
        """At a reset the env goes on to observe this state, so it must be the edited body's."""
        briefly = self._resetting and not self._edited
        if briefly:
            self._put_on()
        self._own_set_state(*state, **named)
        if self._resetting and not self._disturbed():
            self._stand()
        if briefly:
            self._take_off()

    def _stand(self) -> None:
        """Lift a robot that its limbs put deeper in the floor than the env's own would be."""
        if not (_has_limbs(self.edits) and (depths := self._depths())):
            return
        self._write(self._own)
        allowed = self._depths()
        self._write(self._edited)
        data = self.simulation.data
        if not floor.lift(self._model, data, self._scratch, allowed):
            raise InputError(
                f"its limbs start {max(depths.values()):.2g} m inside the floor, and the robot "
                "has no joint by which to lift it clear"
            )
        if depths != self._depths():
            mujoco.mj_forward(self._model, data)

    def _put_on(self) -> None:
        self._follow_model()
        if not self.edits:
            return
        self._own, path = snapshot(self.arrays), getattr(self.simulation.holder, "fullpath", None)
        try:
            self.skins = change(self._model, self.edits, self._limbs, path, self._scratch)
        except InputError:
            self._restore()
            self.edits = ()
            raise
        self._edited = snapshot(self.arrays)

    def _take_off(self) -> None:
        """What the env has written since stays."""
        for name, edited in self._edited.items():
            if edited != self._own[name]:
                array = self.arrays[name]
                untouched = array == self._values(self._edited, name)
                np.copyto(array, self._values(self._own, name), where=untouched)
        self._own, self._edited, self.skins = {}, {}, {}

    def _restore(self) -> None:
        self._write(self._own)
        self._own, self._edited, self.skins = {}, {}, {}

    def _write(self, saved: dict[str, bytes]) -> None:
        for name, array in self.arrays.items():
            if array.tobytes() != saved[name]:
                array[...] = self._values(saved, name)

    def _values(self, saved: dict[str, bytes], name: str) -> np.ndarray:
        return np.frombuffer(saved[name], self.arrays[name].dtype).reshape(self.arrays[name].shape)

    def _disturbed(self) -> bool:
        return self.simulation.model is not self._model or snapshot(self.arrays) != self._edited

    def _follow_model(self) -> None:
        if self.simulation.model is not self._model:
            self._take_off()
            self._model, self.arrays = self.simulation.model, editable(self.simulation.model)
            vars(self).pop("_scratch", None)

    def _depths(self) -> dict[int, float]:
        self._follow_model()
        return floor.depths(self._model, self.simulation.data, self._scratch)

    @functools.cached_property
    def _scratch(self) -> mujoco.MjData:
        return mujoco.MjData(self._model)


def _has_limbs(edits: Edits) -> bool:
    return any(edit.kind == "limb" for edit in edits)


def _layers(env: gym.Env) -> list[gym.Env]:
    return [env, *_layers(env.env)] if isinstance(env, gym.Wrapper) else [env]
