"""Let a run's env open its relative paths from the run's own working folder."""

from contextlib import chdir
from pathlib import Path
from typing import Any

import gymnasium as gym


class InFolder(gym.Wrapper):
    """The process is back in its own folder between calls, for the sake of the user's program."""

    def __init__(self, env: gym.Env, folder: Path) -> None:
        super().__init__(env)
        self._folder = folder

    def reset(self, **arguments: Any) -> Any:
        with chdir(self._folder):
            return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        with chdir(self._folder):
            return self.env.step(action)

    def render(self) -> Any:
        with chdir(self._folder):
            return self.env.render()

    def close(self) -> None:
        with chdir(self._folder):
            self.env.close()
