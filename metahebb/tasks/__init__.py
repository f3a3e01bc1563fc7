"""Envs, and the terms of the locomotion tasks. Importing this registers the task for any robot."""

import gymnasium as gym

from metahebb.config.task import WALK

gym.register(WALK, f"{__name__}.walking.env:WalkEnv", max_episode_steps=1000)
