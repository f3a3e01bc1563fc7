"""Arithmetic that records itself, so that equations for one robot become code for a vector of them.

A `Scalar` is either a plain number, known when tracing, or a `Value`, which has one float in each
lane. Numbers fold: a product with zero leaves no instruction behind, which is how the equations
exploit a robot's sparsity without mentioning it. Vectors and matrices are NumPy arrays of objects.
Given only numbers, the same equations simply compute.
"""

import math

import numpy as np
from numpy.typing import NDArray

from metahebb.physics.program import ADD, MULTIPLY, Operand, Program, float_literal

type Scalar = Value | float
type Condition = Mask | bool
# Of objects while tracing; of floats for a model's own numbers.
type Array = NDArray


class Mask:
    """One boolean in each lane."""

    __slots__ = ("position", "program")

    def __init__(self, program: Program, position: int) -> None:
        self.program, self.position = program, position

    def __and__(self, other: Condition) -> Condition:
        if not isinstance(other, Mask):
            return self if other else False
        return Mask(self.program, self.program.emit("and $M {}, {}", self.position, other.position))

    def __or__(self, other: Condition) -> Condition:
        if not isinstance(other, Mask):
            return True if other else self
        return Mask(self.program, self.program.emit("or $M {}, {}", self.position, other.position))

    def __xor__(self, other: Condition) -> Condition:
        if not isinstance(other, Mask) and not other:
            return self
        second = other.position if isinstance(other, Mask) else "splat (i1 true)"
        return Mask(self.program, self.program.emit("xor $M {}, {}", self.position, second))

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __bool__(self) -> bool:
        raise TypeError("a traced condition has no value yet; use where() or when()")


class Value:
    """One float in each lane. A negative `position` means minus that instruction's result."""

    __slots__ = ("position", "program")

    def __init__(self, program: Program, position: int) -> None:
        self.program, self.position = program, position

    def __neg__(self) -> Value:
        return Value(self.program, -self.position)

    def __add__(self, other: Scalar) -> Scalar:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if isinstance(other, Value):
            if other.position == -self.position:
                return 0.0
            if abs(other.position) < abs(self.position):
                return other + self
        elif other == 0:
            return self
        # One spelling for a - b and b - a lets the second reuse the first.
        return -(-self)._apply(ADD, -other) if self.position < 0 else self._apply(ADD, other)

    def __mul__(self, other: Scalar) -> Scalar:
        if isinstance(other, np.ndarray):
            return NotImplemented
        if isinstance(other, Value):
            first, second = sorted((abs(self.position), abs(other.position)))
            product = self.program.emit(MULTIPLY, first, second)
            negative = other.position < 0
        elif other == 0:
            return 0.0
        else:
            product, negative = abs(self.position), other < 0
            if abs(other) != 1:
                product = self.program.emit(MULTIPLY, product, operand(abs(other)))
        return Value(self.program, -product if negative != (self.position < 0) else product)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: float) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar) -> Scalar:
        if isinstance(other, Value):
            return self._apply("fdiv $F {}, {}", other)
        return self * (1 / other)

    def __rtruediv__(self, other: float) -> Scalar:
        if other == 0:
            return 0.0
        return Value(self.program, self.program.emit("fdiv $F {1}, {0}", *_operands(self, other)))

    def __abs__(self) -> Value:
        return Value(self.program, abs(self.position))._apply("call $F @llvm.fabs.v$Wf32($F {})")

    def __lt__(self, other: Scalar) -> Condition:
        return True if equals(other, math.inf) else self._compare("olt", other)

    def __gt__(self, other: Scalar) -> Condition:
        return False if equals(other, math.inf) else self._compare("ogt", other)

    def __le__(self, other: Scalar) -> Condition:
        return self._compare("ole", other)

    def __bool__(self) -> bool:
        raise TypeError("a traced value has no value yet; use equals() or where()")

    def _apply(self, template: str, *others: Scalar) -> Value:
        return Value(self.program, self.program.emit(template, *_operands(self, *others)))

    def _compare(self, predicate: str, other: Scalar) -> Mask:
        return Mask(self.program, self._apply(f"fcmp {predicate} $F {{}}, {{}}", other).position)


def operand(x: Scalar) -> Operand:
    return x.position if isinstance(x, Value) else f"splat (float {float_literal(x + 0.0)})"


def _operands(*scalars: Scalar) -> list[Operand]:
    return [operand(x) for x in scalars]


def equals(x: Scalar, number: float) -> bool:
    """Whether `x` is known, when tracing, to be this number."""
    return not isinstance(x, Value) and x == number


def nonzero(array: Array) -> NDArray[np.bool_]:
    """Which entries are not known to be zero."""
    return np.array([not equals(x, 0) for x in array.flat], bool).reshape(array.shape)


def vector(*entries: Scalar) -> Array:
    return np.array(entries, object)


def zeros(*shape: int) -> Array:
    return np.full(shape, 0.0, object)


def where(condition: Condition, yes: Scalar, no: Scalar) -> Scalar:
    if not isinstance(condition, Mask):
        return yes if condition else no
    if operand(yes) == operand(no):
        return yes
    program = condition.program
    select = program.emit("select $M {}, $F {}, $F {}", condition.position, *_operands(yes, no))
    return Value(program, select)


def select(condition: Condition, yes: Array, no: Array) -> Array:
    """`where`, for vectors."""
    return vector(*(where(condition, a, b) for a, b in zip(yes, no, strict=True)))


def at_least(x: Scalar, low: Scalar) -> Scalar:
    """Keeps a NaN, as does `clip`, so that a blow-up cannot hide."""
    return x if equals(low, -math.inf) else where(x < low, low, x)


def clip(x: Scalar, low: Scalar, high: Scalar) -> Scalar:
    x = at_least(x, low)
    return where(x > high, high, x)


def sqrt(x: Scalar) -> Scalar:
    return x._apply("call $F @llvm.sqrt.v$Wf32($F {})") if isinstance(x, Value) else math.sqrt(x)


def sin_cos(angle: Scalar) -> tuple[Scalar, Scalar]:
    """From Taylor series in half the angle, which are good to 6e-8 within a quarter turn."""
    if not isinstance(angle, Value):
        return math.sin(angle), math.cos(angle)
    turns = angle._apply(MULTIPLY, 0.5 / math.pi)._apply("call $F @llvm.rint.v$Wf32($F {})")
    half = 0.5 * angle - math.pi * turns
    square = half * half
    sin = half * polynomial(square, [(-1) ** k / math.factorial(2 * k + 1) for k in range(6)])
    cos = polynomial(square, [(-1) ** k / math.factorial(2 * k) for k in range(7)])
    return 2 * sin * cos, cos * cos - sin * sin


def polynomial(x: Scalar, coefficients: list[float]) -> Scalar:
    """The constant term comes first."""
    total: Scalar = 0.0
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
