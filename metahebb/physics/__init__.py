"""MuJoCo's equations, traced for one robot and compiled to step many at once. See docs/kernel.md.

kernel.py, support.py       the interface, and the models that it accepts
approximation.py            a model that it accepts, near to one that it does not
integrators.py, outputs.py  a timestep, and what it reports
forward.py, robot.py        the stages in order, and what they read from a model
constraints.py, solver.py   MuJoCo's soft constraints
couplings.py                fixed tendons, and equalities between joints
bullet_kernel.py, bullet.py, impulses.py    the same for Bullet: its interface, timestep and solver
forces.py, fluid.py         springs, dampers, motors and drag
links.py, kinematics.py, dynamics.py, collision.py    rigid bodies, for any solver
spatial.py, linear.py       algebra
tracing.py, control.py, records.py, folding.py, program.py    from Python to LLVM's language
compiler.py, cache.py, foreign.py, layout.py          from there to a function for JAX
"""

from metahebb.physics.compiler import KernelError
from metahebb.physics.foreign import LANES
from metahebb.physics.kernel import Kernel, compile_kernel
from metahebb.physics.support import unsupported

__all__ = ["LANES", "Kernel", "KernelError", "compile_kernel", "unsupported"]
