"""An agent that lives on while its body is changed by hand. It knows nothing of windows."""

import math
from dataclasses import replace
from typing import Any

import mujoco

from metahebb.bodies.access import find_simulation
from metahebb.bodies.wiring import draw
from metahebb.config import FIRST_TRAINING_SEED, MOST_STEPS, Body, Edit, Probe
from metahebb.errors import InputError, printable
from metahebb.output.tables import number
from metahebb.scoring.scorer import Scorer

_SECONDS_BETWEEN_LIVES = 1.0


class LiveAgent:
    """A life has no time limit. When one ends another begins, with the damage still there.

    Each method that a key calls returns what it did, in words.
    """

    age: int
    _observation: Any
    _reward: float
    _ended: bool

    def __init__(self, scorer: Scorer, names: list[str], seed: int, *, asked: bool) -> None:
        self.agent, self._scorer, self._seed = scorer.agent, scorer, seed
        drawn = {name: scorer.body(name, seed, Probe()) for name in names}
        first = drawn[names[0]]
        self._bodies = [(name, body) for name, body in drawn.items() if body.kwargs == first.kwargs]
        if asked and len(self._bodies) < len(names):
            raise InputError("bodies that differ in the env's arguments cannot share a window")
        self.env = scorer.make_env(first, fresh=False)
        self._motors, self._dt = scorer.facts.motors, scorer.timing(first).dt
        self._body = self._motor = self._shuffles = 0
        self._damage: dict[Edit, str] = {}
        self._paused = False
        self._begin()
        if (simulation := find_simulation(self.env)) is None:
            self.close()
            raise InputError("view shows MuJoCo envs; `metahebb render` films any other")
        self._simulation, self.model, self.data = simulation, simulation.model, simulation.data

    def advance(self, seconds: float) -> float:
        """Live for about this long. Returns how long it was."""
        if self._paused:
            return seconds
        if self._ended:
            self.rebirth()
        dt = self._dt or self.model.opt.timestep
        for _ in range(steps := max(1, round(seconds / dt))):
            action = self.agent.act(self._observation, self._reward)
            self._observation, self._reward, *ends, _ = self.env.step(action)
            self.age, self._ended = self.age + 1, any(ends)
            if self._ended:
                return _SECONDS_BETWEEN_LIVES
        return steps * dt

    def status(self) -> dict[str, str]:
        totals = self.env.totals
        rows = {
            "body": self._bodies[self._body][0],
            "step": f"{self.age}" + (", paused" if self._paused else ", ended" * self._ended),
            "distance": f"{totals.distance:.1f} m" if math.isfinite(totals.distance) else "-",
            "return": number(totals.reward),
            "motor": self._name,
            "damage": ", ".join(self._damage.values()) or "none",
        }
        return {title: printable(text, keep="") for title, text in rows.items()}

    def next_motor(self) -> str:
        return self._choose_motor(1)

    def previous_motor(self) -> str:
        return self._choose_motor(-1)

    def next_body(self) -> str:
        return self._choose_body(1)

    def previous_body(self) -> str:
        return self._choose_body(-1)

    def kill(self) -> str:
        target = next(iter(self._motors[self._motor]), self._motor)
        return self._toggle(Edit("motor", target, 0.0), f"{self._name} dead")

    def reverse(self) -> str:
        return self._toggle(Edit("reverse", self._motor), f"{self._name} reversed")

    def rewire(self) -> str:
        """Each call gives another shuffle."""
        self._shuffles += 1
        self._damage = {edit: text for edit, text in self._damage.items() if edit.kind != "rewire"}
        return self._toggle(Edit("rewire", value=self._shuffles), f"rewired ({self._shuffles})")

    def heal(self) -> str:
        self._damage = {}
        self.env.become(self._damaged())
        return "healed"

    def pause(self) -> str:
        self._paused = not self._paused
        return "paused" if self._paused else "going on"

    def rebirth(self) -> str:
        self._seed = (self._seed + 1) % FIRST_TRAINING_SEED
        self._begin()
        if self._simulation.model is not self.model:
            raise InputError("the env loads another model at each reset, which view cannot follow")
        return f"born with the seed {self._seed}"

    def close(self) -> None:
        self.env.close()

    @property
    def link(self) -> int:
        """The one that the chosen motor turns; 0 if it is on no joint."""
        kind = mujoco.mjtObj.mjOBJ_JOINT
        joints = [mujoco.mj_name2id(self.model, kind, name) for name in self._motors[self._motor]]
        return next((int(self.model.jnt_bodyid[joint]) for joint in joints[::-1] if joint >= 0), 0)

    @property
    def _name(self) -> str:
        return next(iter(self._motors[self._motor]), f"motor {self._motor}")

    def _begin(self) -> None:
        self._observation, _ = self.env.begin(self._damaged(), self._seed, MOST_STEPS)
        self.agent.reset(self._seed)
        self.age, self._reward, self._ended = 0, 0.0, False

    def _damaged(self) -> Body:
        body = self._bodies[self._body][1]
        added = draw(Body(edits=tuple(self._damage)), 0, self._motors).edits
        return replace(body, edits=body.edits + added)

    def _choose_motor(self, move: int) -> str:
        self._motor = (self._motor + move) % len(self._motors)
        return f"{self._name} chosen"

    def _choose_body(self, move: int) -> str:
        self._body = (self._body + move) % len(self._bodies)
        self.env.become(self._damaged())
        return f"the body is {self._bodies[self._body][0]}"

    def _toggle(self, edit: Edit, text: str) -> str:
        if self._damage.pop(edit, None):
            text = f"{self._name} restored"
        else:
            self._damage[edit] = text
        try:
            self.env.become(self._damaged())
        except InputError as error:  # such as a shuffle of one motor
            self._damage.pop(edit, None)
            self.env.become(self._damaged())
            return str(error)
        return text
