import uuid

import jax
import numpy as np
import pytest

from metahebb.physics import LANES, KernelError, foreign
from metahebb.physics.control import Cells
from metahebb.physics.foreign import ForeignStep, live_lanes
from metahebb.physics.tracing import where

ZEROS, EVEN = np.zeros((1, LANES), np.float32), np.arange(LANES) % 2 == 0


def mark_live(program):
    Cells.argument(program, "state", 1).set([where(live_lanes(program), 1.0, 0.0)])


def test_a_program_is_registered_once_even_inside_a_jit():
    identity = uuid.uuid4()
    marks = jax.jit(lambda x: ForeignStep.of(mark_live, identity)(x, x, x, EVEN))(ZEROS)
    np.testing.assert_array_equal(marks[0], EVEN)
    assert ForeignStep.of(None, identity)._foreign is ForeignStep.of(None, identity)._foreign


def test_a_call_that_the_handler_does_not_recognise_changes_nothing():
    step = ForeignStep.of(mark_live, uuid.uuid4())
    assert not step._foreign(ZEROS, ZEROS, EVEN)[0].any()
    assert not step(ZEROS, ZEROS, ZEROS, EVEN[None]).any()


@pytest.mark.parametrize(
    ("check", "changed"),
    [("%frame_size, 120", "%frame_size, 9999"), ("%list_size, 40", "%list_size, 48"),
     ("%size, 48", "%size, 9999"), ("%major, 0", "%major, 1")],
)  # fmt: skip
def test_another_layout_is_an_error_each_time(check, changed, monkeypatch):
    assert check in foreign._HANDLER
    monkeypatch.setattr(foreign, "_HANDLER", foreign._HANDLER.replace(check, changed))
    identity = uuid.uuid4()
    for _ in range(2):
        with pytest.raises(KernelError, match="JAX"):
            ForeignStep.of(mark_live, identity)
