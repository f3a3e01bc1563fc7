"""The task that any robot in MJCF gets: walk along x. See docs/robots.md.

env.py, terms.py    the env, and its observation, reward and health as pure functions
robot.py            reads a file, by way of root.py, scene.py, stance.py and controls.py
timesteps.py        how coarse `fast` physics can be
summary.py          what was read, for `check`
"""
