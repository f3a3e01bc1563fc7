"""One function in LLVM's language, built an instruction at a time.

The text is independent of the vector width: `$F` stands for a vector of floats, `$M` for one of
booleans and `$W` for the width, until `Program.render` fills them in.
"""

import enum
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

# An instruction's position, negative for minus its result; or literal text.
type Operand = int | str

ADD = "fadd nsz $F {}, {}"
MULTIPLY = "fmul nsz $F {}, {}"
_FUSED = "call nsz $F @llvm.fmuladd.v$Wf32($F {}, $F {}, $F {})"


class Effect(enum.Enum):
    NONE = enum.auto()  # an equal instruction in scope can stand in for it
    READS = enum.auto()  # dropped if nothing uses its result
    WRITES = enum.auto()  # a store, a label or a branch


class _Instruction(NamedTuple):
    template: str
    operands: tuple[Operand, ...]
    effect: Effect
    block: int


def float_literal(number: float) -> str:
    """LLVM spells a float as the bits of the equal double."""
    (single,) = struct.unpack("f", struct.pack("f", number))
    return f"0x{struct.pack('>d', single).hex()}"


def negated(operand: Operand) -> Operand:
    if isinstance(operand, int):
        return -operand
    sign = operand.index("0x") + 2
    return f"{operand[:sign]}{int(operand[sign], 16) ^ 8:x}{operand[sign + 1 :]}"


class Program:
    """All the state of one trace. Each traced value knows the program that it belongs to."""

    def __init__(self) -> None:
        self.scratch_vectors = 0
        self._instructions = [_Instruction("entry:", (), Effect.WRITES, 0)]
        self._scopes: list[dict[tuple[str, tuple[Operand, ...]], int]] = [{}]
        self._variables: list[str] = []
        self._constants: dict[tuple[float, ...], str] = {}
        self._block = 0

    def emit(self, template: str, *operands: Operand, effect: Effect = Effect.NONE) -> int:
        """Append an instruction, and return its position."""
        if effect is Effect.NONE:
            key = template, operands
            for scope in self._scopes:
                if key in scope:
                    return scope[key]
            self._scopes[-1][key] = len(self._instructions)
        self._instructions.append(_Instruction(template, operands, effect, self._block))
        return len(self._instructions) - 1

    def variable(self, kind: str) -> str:
        """The address of a new place on the stack."""
        name = f"%variable{len(self._variables)}"
        self._variables.append(f"{name} = alloca {kind}")
        return name

    def reserve(self, vectors: int) -> int:
        """The offset of this many new vectors in `%scratch`, for what is too large for a stack."""
        self.scratch_vectors += vectors
        return self.scratch_vectors - vectors

    def constants(self, numbers: tuple[float, ...]) -> str:
        """The address of a read-only array of floats."""
        return self._constants.setdefault(numbers, f"@constants{len(self._constants)}")

    def label(self) -> str:
        """A fresh name for a block."""
        self._block += 1
        return f"block{self._block}"

    def begin(self, label: str) -> None:
        """Fall through to the block of this name."""
        self.emit(f"br label %{label}\n{label}:", effect=Effect.WRITES)
        self._block += 1

    def leave_unless(self, condition: Operand, label: str) -> None:
        onward = self.label()
        branch = f"br i1 {{}}, label %{onward}, label %{label}\n{onward}:"
        self.emit(branch, condition, effect=Effect.WRITES)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """Around code that may not run, so that later code does not reuse its results."""
        self._scopes.append({})
        yield
        self._scopes.pop()

    def render(self, signature: str, width: int) -> str:
        """The function's text, without dead code, and with each sum of products fused."""
        uses = self._uses()
        inlined = {
            abs(operand)
            for position, (template, operands, _, block) in enumerate(self._instructions)
            if template == ADD and uses[position]
            for operand in operands
            if isinstance(operand, int)
            and uses[abs(operand)] == 1
            and self._instructions[abs(operand)].block == block
            and self._instructions[abs(operand)].template in (ADD, MULTIPLY)
        }
        lines = list(self._variables)

        def write(template: str, operands: tuple[Operand, ...], result: str | None) -> None:
            names = []
            for operand in operands:
                if isinstance(operand, int) and operand < 0:
                    names.append(f"%minus{len(lines)}")
                    lines.append(f"{names[-1]} = fneg nsz $F %v{-operand}")
                else:
                    names.append(f"%v{operand}" if isinstance(operand, int) else operand)
            text = template.format(*names)
            lines.append(f"{result} = {text}" if result else text)

        for position, (template, operands, effect, _) in enumerate(self._instructions[1:], 1):
            if effect is Effect.WRITES:
                write(template, operands, None)
            elif not uses[position] or position in inlined:
                continue
            elif template == ADD:
                first, *rest = self._terms(operands, inlined)
                total = first[0]
                if len(first) == 2:
                    write(MULTIPLY, first, total := f"%sum{len(lines)}")
                for count, term in enumerate(rest, 1):
                    result = f"%v{position}" if count == len(rest) else f"%sum{len(lines)}"
                    write(_FUSED if len(term) == 2 else ADD, (*term, total), result)
                    total = result
            else:
                write(template, operands, f"%v{position}")

        arrays = [
            f"{name} = private constant [{len(numbers)} x float] "
            f"[{', '.join(f'float {float_literal(number)}' for number in numbers)}]"
            for numbers, name in self._constants.items()
        ]
        text = "\n".join([*arrays, f"{signature} {{", *lines, "ret void", "}", ""])
        text = text.replace("$F", "<$W x float>").replace("$M", "<$W x i1>")
        return text.replace("$W", str(width))

    def _uses(self) -> Counter[int]:
        """How many live instructions use each result."""
        uses: Counter[int] = Counter()
        for position in reversed(range(len(self._instructions))):
            _, operands, effect, _ = self._instructions[position]
            if effect is Effect.WRITES or position in uses:
                for operand in operands:
                    if isinstance(operand, int):
                        uses[abs(operand)] += 1
        return uses

    def _terms(self, operands: tuple[Operand, ...], inlined: set[int]) -> list[tuple[Operand, ...]]:
        """The factors of each term of a sum. Products come last, so that every one is fused."""
        terms: list[tuple[Operand, ...]] = []
        pending = list(reversed(operands))
        while pending:
            operand = pending.pop()
            if isinstance(operand, str) or abs(operand) not in inlined:
                terms.append((operand,))
                continue
            template, (a, b), _, _ = self._instructions[abs(operand)]
            a = a if operand > 0 else negated(a)
            if template == MULTIPLY:
                terms.append((a, b))
            else:
                pending += [b if operand > 0 else negated(b), a]
        return sorted(terms, key=len)
