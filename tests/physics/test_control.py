import numpy as np

from metahebb.physics.control import Buffer, Cells, Table, repeat, when
from metahebb.physics.tracing import equals, vector, where
from tests.physics.models import run_traced

X = np.arange(16.0)


def test_a_loop_runs_until_no_lane_needs_it_or_its_turns_are_spent():
    def halve(program, inputs):
        cells = Cells.holding(program, [inputs[0], 0.0])
        for turn in repeat(program, "3"):
            x, _ = cells.get()
            turn.stop_unless(x > 1)
            cells.set([where(x > 1, x / 2, x), turn.count + 1])
        return cells.get()

    values, turns = run_traced(halve, [[2] * 16 + [1, 64] * 8], 2)
    assert values.tolist() == [1] * 16 + [1, 8] * 8
    assert turns.tolist() == [1] * 16 + [3] * 16


def test_what_a_branch_computes_is_not_reused_after_it():
    def square(program, inputs):
        cells = Cells.holding(program, [0.0])
        with when(program, inputs[0] < 0):
            cells.set([inputs[0] * inputs[0]])
        return [*cells.get(), inputs[0] * inputs[0]]

    np.testing.assert_array_equal(run_traced(square, [X], 2), [0 * X, X * X])


def test_tables_and_buffers_keep_their_records_and_their_known_zeros():
    def gather(program, inputs):
        (x,) = inputs
        table = Table(program, (vector(x, 2.0, -x), np.array([1.0, -1.0, 3.0]), np.zeros(3)))
        buffer, total = Buffer(program, 3), Cells.holding(program, [0.0])
        for traced, constant, zero in table:
            with when(program, constant > 0):
                buffer.append((traced, -traced, constant, zero), notes=1)
        for _, notes in buffer:
            notes.add([1.0])
        for (traced, negated, constant, zero), notes in buffer:
            assert equals(zero, 0)
            total.add([traced * constant + 10 * negated * negated + notes.get()[0]])
        return [*total.get(), table[x * 0][0], table[where(x < 99, 2.0, 0.0)][0]]

    np.testing.assert_array_equal(run_traced(gather, [X], 3), [20 * X * X - 2 * X + 2, X, -X])
