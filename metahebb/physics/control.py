"""Branches, loops and memory in a traced program.

All lanes take a branch if any lane needs it. The code inside must therefore leave the other lanes
exactly as they were: it selects their old values, or adds zero to them.

A traced loop is written as a Python `for` loop, whose body runs once to record itself.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import jax
import numpy as np

from metahebb.physics.program import Effect, Operand, Program
from metahebb.physics.records import flatten, take
from metahebb.physics.tracing import Array, Condition, Mask, Scalar, Value, operand, vector


def _any_lane(program: Program, condition: Condition) -> Operand:
    if not isinstance(condition, Mask):
        return "true" if condition else "false"
    return program.emit(
        "icmp ne i$W {}, 0", program.emit("bitcast $M {} to i$W", condition.position)
    )


def _broadcast(program: Program, number: Operand) -> Value:
    first = program.emit("insertelement $F poison, float {}, i32 0", number)
    shuffle = "shufflevector $F {}, $F poison, <$W x i32> zeroinitializer"
    return Value(program, program.emit(shuffle, first))


@contextmanager
def when(program: Program, condition: Condition) -> Iterator[None]:
    """Runs its body if the condition holds in any lane."""
    end = program.label()
    program.leave_unless(_any_lane(program, condition), end)
    with program.scope():
        yield
    program.begin(end)


class _Counter:
    def __init__(self, program: Program) -> None:
        self._program, self._address = program, program.variable("i64")
        program.emit("store i64 0, ptr {}", self._address, effect=Effect.WRITES)

    def get(self) -> int:
        return self._program.emit("load i64, ptr {}", self._address, effect=Effect.READS)

    def increment(self) -> int:
        count = self._program.emit("add i64 {}, 1", self.get())
        self._program.emit("store i64 {}, ptr {}", count, self._address, effect=Effect.WRITES)
        return count


class Turn:
    """One turn of a loop. `count` is the number of earlier turns."""

    def __init__(self, program: Program, index: int, end: str) -> None:
        self.index, self._program, self._end = index, program, end
        self.count = _broadcast(program, program.emit("sitofp i64 {} to float", index))

    def stop_unless(self, condition: Condition) -> None:
        """Leaves the loop unless the condition holds in some lane."""
        self._program.leave_unless(_any_lane(self._program, condition), self._end)


def repeat(program: Program, times: Operand) -> Iterator[Turn]:
    """At least one turn, so the code after the loop can use the last turn's values."""
    turns, start, end = _Counter(program), program.label(), program.label()
    program.begin(start)
    with program.scope():
        yield Turn(program, turns.get(), end)
        program.leave_unless(program.emit("icmp sge i64 {}, {}", turns.increment(), times), start)
    program.begin(end)


class Cells:
    """Scalars in memory, which outlive a branch or a turn of a loop."""

    def __init__(
        self, program: Program, addresses: Iterable[Operand], aligned: bool = True
    ) -> None:
        self._program, self._addresses = program, list(addresses)
        self._suffix = "" if aligned else ", align 4"

    @classmethod
    def holding(cls, program: Program, values: Array | list[Scalar]) -> Cells:
        cells = cls(program, [program.variable("$F") for _ in values])
        cells.set(values)
        return cells

    @classmethod
    def argument(cls, program: Program, name: str, rows: int) -> Cells:
        """These lanes' part of an array of shape (rows, `%lanes`)."""
        offsets = [program.emit(f"mul i64 %lanes, {row}") for row in range(rows)]
        first = program.emit(f"getelementptr float, ptr %{name}, i64 %lane")
        addresses = [program.emit("getelementptr float, ptr {}, i64 {}", first, o) for o in offsets]
        return cls(program, addresses, aligned=False)

    def __getitem__(self, rows: slice) -> Cells:
        return Cells(self._program, self._addresses[rows], not self._suffix)

    def get(self) -> Array:
        return vector(*map(self._load, self._addresses))

    def set(self, values: Array | list[Scalar]) -> None:
        for address, value in zip(self._addresses, values, strict=True):
            self._store(address, value)

    def add(self, values: Array | list[Scalar]) -> None:
        for address, value in zip(self._addresses, values, strict=True):
            if isinstance(value, Value) or value != 0:
                self._store(address, self._load(address) + value)

    def _load(self, address: Operand) -> Value:
        load = f"load $F, ptr {{}}{self._suffix}"
        return Value(self._program, self._program.emit(load, address, effect=Effect.READS))

    def _store(self, address: Operand, value: Scalar) -> None:
        store = f"store $F {{}}, ptr {{}}{self._suffix}"
        self._program.emit(store, operand(value), address, effect=Effect.WRITES)


class View:
    """An array that a program was passed, or a part of one. `shape` leaves out its first axis."""

    def __init__(self, program: Program, address: Operand, *shape: int) -> None:
        self._program, self._address, self._shape = program, address, shape

    def __getitem__(self, index: Operand) -> View:
        step = f"getelementptr [{math.prod(self._shape)} x float], ptr {{}}, i64 {{}}"
        return View(self._program, self._program.emit(step, self._address, index), *self._shape[1:])

    def number(self) -> Value:
        """The float here, throughout a vector."""
        return _broadcast(self._program, self._load("float"))

    def index(self) -> Operand:
        """The int32 here."""
        return self._program.emit("sext i32 {} to i64", self._load("i32"))

    def vectors(self, count: int) -> Cells:
        """The floats from here on."""
        step = "getelementptr [$W x float], ptr {}, i64 {}"
        addresses = [self._program.emit(step, self._address, str(k)) for k in range(count)]
        return Cells(self._program, addresses, aligned=False)

    def _load(self, kind: str) -> int:
        return self._program.emit(f"load {kind}, ptr {{}}", self._address, effect=Effect.READS)


class _Rows:
    """A matrix of vectors in scratch memory."""

    def __init__(self, program: Program, rows: int, columns: int) -> None:
        self._program, self._columns = program, columns
        self._start = program.reserve(rows * columns)

    def __getitem__(self, index: Operand) -> Cells:
        emit = self._program.emit
        row = emit(f"getelementptr [{self._columns} x $F], ptr %scratch, i64 {{}}", index)
        offset = "getelementptr $F, ptr {}, i64 {}"
        columns = range(self._start, self._start + self._columns)
        return Cells(self._program, [emit(offset, row, str(column)) for column in columns])


class Table[R]:
    """Records that a loop can look up, so that its code need not be repeated for each of them."""

    def __init__(self, program: Program, columns: R) -> None:
        self._program, self._length = program, len(jax.tree.leaves(columns)[0])
        _, self._rebuild = flatten(take(columns, 0))
        fields = [np.reshape(field, (self._length, -1)) for field in jax.tree.leaves(columns)]
        self._columns = np.hstack(fields, dtype=object).T
        self._same = [len(set(map(operand, column))) == 1 for column in self._columns]
        self._traced = [
            k
            for k, column in enumerate(self._columns)
            if not self._same[k] and any(isinstance(entry, Value) for entry in column)
        ]
        self._rows = _Rows(program, self._length, len(self._traced))
        for index, row in enumerate(self._columns[self._traced].T):
            self._rows[str(index)].set(row)

    def __iter__(self) -> Iterator[R]:
        for turn in repeat(self._program, str(self._length)):
            yield self._read(turn.index)

    def __getitem__(self, index: Scalar) -> R:
        """The index must be the same in all lanes."""
        if not isinstance(index, Value):
            return self._rebuild(self._columns[:, int(index)])
        first = self._program.emit("extractelement $F {}, i32 0", index.position)
        return self._read(self._program.emit("fptosi float {} to i64", first))

    def _read(self, index: Operand) -> R:
        program, row = self._program, self._columns[:, 0].copy()
        row[self._traced] = self._rows[index].get()
        for k, column in enumerate(self._columns):
            if not self._same[k] and k not in self._traced:
                array = program.constants(tuple(column))
                address = program.emit("getelementptr float, ptr {}, i64 {}", array, index)
                row[k] = _broadcast(program, program.emit("load float, ptr {}", address))
        return self._rebuild(row)


class Buffer[R]:
    """Records gathered as the program runs. One place in the trace appends them all.

    Only distinct traced values are stored, so a record comes back with its zeros still known.
    """

    sample: R
    _rebuild: Callable[[Array], R]

    def __init__(self, program: Program, capacity: int) -> None:
        self._program, self._capacity, self._length = program, capacity, _Counter(program)

    def append(self, record: R, notes: int) -> None:
        """Store the record, with this many cells, at zero, that its readers may change."""
        self.sample = record
        self._flat, self._rebuild = flatten(record)
        self._stored = sorted({abs(x.position) for x in self._flat if isinstance(x, Value)})
        self._rows = _Rows(self._program, self._capacity, len(self._stored) + notes)
        values: list[Scalar] = [Value(self._program, position) for position in self._stored]
        self._rows[self._length.get()].set(values + [0.0] * notes)
        self._length.increment()

    def __iter__(self) -> Iterator[tuple[R, Cells]]:
        program, length, end = self._program, self._length.get(), self._program.label()
        program.leave_unless(program.emit("icmp sgt i64 {}, 0", length), end)
        with program.scope():
            for turn in repeat(program, length):
                row, size = self._rows[turn.index], len(self._stored)
                loaded = dict(zip(self._stored, row[:size].get(), strict=True))
                loaded |= {-position: -value for position, value in loaded.items()}
                flat = [loaded[x.position] if isinstance(x, Value) else x for x in self._flat]
                yield self._rebuild(vector(*flat)), row[size:]
        program.begin(end)
