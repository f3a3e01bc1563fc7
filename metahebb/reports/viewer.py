"""Show an agent live in MuJoCo's viewer, with keys that damage and rewire it."""

import queue
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import glfw
import mujoco
import numpy as np

from metahebb.config import Probe
from metahebb.config.specs import Spec
from metahebb.errors import InputError
from metahebb.output.display import say
from metahebb.policy.plasticity import Rule
from metahebb.reports.camera import COSTLY_EFFECTS, aim
from metahebb.reports.live import LiveAgent
from metahebb.reports.video import heat_map
from metahebb.runs.agent import AgentLike
from metahebb.scoring.requests import Bodies, make_scorer
from metahebb.tasks.guards import simulating

# The viewer keeps the letters and the digits up to 5 for itself.
_KEYS = {
    glfw.KEY_UP: LiveAgent.previous_motor,
    glfw.KEY_DOWN: LiveAgent.next_motor,
    glfw.KEY_LEFT: LiveAgent.previous_body,
    glfw.KEY_RIGHT: LiveAgent.next_body,
    glfw.KEY_6: LiveAgent.kill,
    glfw.KEY_7: LiveAgent.reverse,
    glfw.KEY_8: LiveAgent.rewire,
    glfw.KEY_9: LiveAgent.heal,
    glfw.KEY_ENTER: LiveAgent.rebirth,
    glfw.KEY_SPACE: LiveAgent.pause,
}
_HELP = {
    "Left, Right": "change the body",
    "Up, Down": "choose a motor",
    "6": "kill it",
    "7": "reverse it",
    "8": "rewire all motors",
    "9": "heal the motors",
    "Enter": "new life",
    "Space": "pause",
}
_FRAME_SECONDS = 1 / 60
_MOST_LAG = 0.25  # seconds; a machine that is slower than this falls behind real time


def view(
    agent: AgentLike,
    bodies: Bodies | None = None,
    *,
    seed: int = 0,
    test: bool = False,
    env: Spec | None = None,
    rule: Rule | None = None,
) -> None:
    """Open a window, in real time, until it is closed. The agent begins in the first body."""
    _require_display()
    scorer, names = make_scorer(agent, bodies, test=test, probe=Probe(), env=env, rule=rule)
    keys: queue.SimpleQueue[int] = queue.SimpleQueue()
    with (
        simulating(None),
        closing(LiveAgent(scorer, names, seed, asked=bool(bodies))) as live,
        _window(live, keys) as window,
    ):
        say(_lines(_HELP))
        clock, limits = time.monotonic(), np.zeros(1)  # the clock says how far the agent has lived
        while window.is_running():
            clock = max(clock, time.monotonic() - _MOST_LAG)
            with window.lock():
                while not keys.empty():
                    if action := _KEYS.get(keys.get()):
                        say(f"step {live.age}: {action(live)}")
                        window.perturb.select = live.link
                clock += live.advance(max(_FRAME_SECONDS, time.monotonic() - clock))
            limits = _overlay(window, live, limits)
            window.sync()
            time.sleep(max(0, clock - time.monotonic()))


def _require_display() -> None:
    """Without one, MuJoCo's viewer waits for ever or ends the process."""
    if sys.platform == "darwin":  # there only mjpython's own thread may open a window
        return
    with warnings.catch_warnings(action="ignore"):
        if glfw.init():
            glfw.window_hint(glfw.VISIBLE, False)
            trial = glfw.create_window(8, 8, "", None, None)
            glfw.terminate()
            if trial:
                return
    raise InputError("view needs a display with OpenGL; `metahebb render` films without one")


@contextmanager
def _window(live: LiveAgent, keys: queue.SimpleQueue[int]) -> Iterator[Any]:
    import mujoco.viewer

    _extend_floor(live.model)
    others = set(threading.enumerate())
    try:
        window = mujoco.viewer.launch_passive(
            live.model, live.data, key_callback=keys.put, show_left_ui=False, show_right_ui=False
        )
    except RuntimeError:
        raise InputError("on macOS the viewer needs: mjpython -m metahebb view ...") from None
    threads = set(threading.enumerate()) - others
    try:
        with window.lock():
            window.cam.trackbodyid = aim(window.cam, live.env.unwrapped, live.model, live.data)
            window.cam.type = mujoco.mjtCamera.mjCAMERA_TRACKING
            window.cam.distance *= 1.5
            for effect in COSTLY_EFFECTS:
                window.user_scn.flags[effect] = False
        yield window
    finally:
        window.close()
        for thread in threads:  # a process that ends while they draw would crash
            thread.join(10)


def _extend_floor(model: mujoco.MjModel) -> None:
    """A plane collides everywhere but is drawn finite, unless its size is zero."""
    for geom in np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE):
        size, material = model.geom_size[geom, :2], model.geom_matid[geom]
        if size.all() and material >= 0 and not model.mat_texuniform[material]:
            model.mat_texrepeat[material] /= size
        size[:] = 0


def _overlay(window: Any, live: LiveAgent, limits: np.ndarray) -> np.ndarray:
    """Text on the left and the weights on the right. Returns each layer's largest so far."""
    font, grid = mujoco.mjtFontScale.mjFONTSCALE_100, mujoco.mjtGridPos
    texts = {grid.mjGRID_TOPLEFT: live.status(), grid.mjGRID_BOTTOMLEFT: _HELP}
    window.set_texts([(font, place, _lines(rows), "") for place, rows in texts.items()])
    weights, area = live.agent.weights, window.viewport
    limits = np.maximum(limits, [np.abs(np.nan_to_num(matrix)).max() for matrix in weights])
    if area is None:  # the window has just closed
        return limits
    width, height, tiles = area.width // 8 + 1, area.height // 2 // len(weights) + 1, []
    for row, (matrix, limit) in enumerate(zip(weights, limits, strict=True), 1):
        corner = area.left + area.width - width, area.bottom + area.height - row * (height + 2)
        tile = heat_map(matrix, limit).resize((width, height), 0)
        tiles.append((mujoco.MjrRect(*corner, width, height), np.asarray(tile)))
    window.set_images(tiles)
    return limits


def _lines(rows: dict[str, str]) -> str:
    return "\n".join(f"{title}:  {text}" for title, text in rows.items())
