"""Calls a traced program from JAX, through XLA's foreign function interface.

XLA passes a C structure, which its header xla/ffi/api/c_api.h defines. With no C compiler to hand,
the handler that unpacks it is written here in LLVM's language. Each of XLA's structures begins with
its own size, so the handler can check one before it reads it.
"""

import ctypes
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from metahebb.physics import cache
from metahebb.physics.compiler import KernelError, Library, Target, object_code
from metahebb.physics.program import Effect, Program
from metahebb.physics.tracing import Mask

LANES = 16

_ATTRIBUTES = 'noinline nounwind "min-legal-vector-width"="512" "probe-stack"="inline-asm"'
_ALIGNMENT = 64
_MARK = int.from_bytes(b"metahebb")

_HANDLER = """
%Version = type { i64, ptr, i32, i32 }
%Api = type { i64, ptr, %Version }
%List = type { i64, ptr, i64, ptr, ptr }
%Frame = type { i64, ptr, ptr, ptr, i32, %List, %List }
%Buffer = type { i64, ptr, i32, ptr, i64, ptr }
%Extension = type { i64, i32, ptr, ptr }
%Metadata = type { i64, %Version }

@scratch_bytes = constant i64 $SCRATCH

; The data of one buffer in a list, or null if the list or the buffer is not as expected.
define internal ptr @data(ptr %list, i64 %count, i64 %index, i64 %rank, ptr %last_dimension) {
  %fields = load %List, ptr %list
  %list_size = extractvalue %List %fields, 0
  %length = extractvalue %List %fields, 2
  %same_size = icmp eq i64 %list_size, 40
  %same_length = icmp eq i64 %length, %count
  %list_known = and i1 %same_size, %same_length
  br i1 %list_known, label %find, label %unknown
find:
  %buffers = extractvalue %List %fields, 4
  %entry = getelementptr ptr, ptr %buffers, i64 %index
  %address = load ptr, ptr %entry
  %size = load i64, ptr %address
  %complete = icmp uge i64 %size, 48
  br i1 %complete, label %check, label %unknown
check:
  %buffer = load %Buffer, ptr %address
  %own_rank = extractvalue %Buffer %buffer, 4
  %same_rank = icmp eq i64 %own_rank, %rank
  br i1 %same_rank, label %read, label %unknown
read:
  %dimensions = extractvalue %Buffer %buffer, 5
  %last = sub i64 %rank, 1
  %place = getelementptr i64, ptr %dimensions, i64 %last
  %dimension = load i64, ptr %place
  store i64 %dimension, ptr %last_dimension
  %data = extractvalue %Buffer %buffer, 3
  ret ptr %data
unknown:
  ret ptr null
}

; Does nothing with a frame that it does not recognise. Otherwise it marks the scratch buffer.
define ptr @handler(ptr %frame) {
  %dimension = alloca i64
  %frame_size = load i64, ptr %frame
  %complete = icmp uge i64 %frame_size, 120
  br i1 %complete, label %find_api, label %done
find_api:
  %api_field = getelementptr %Frame, ptr %frame, i32 0, i32 2
  %api = load ptr, ptr %api_field
  %no_api = icmp eq ptr %api, null
  br i1 %no_api, label %done, label %check_version
check_version:
  %version_field = getelementptr %Api, ptr %api, i32 0, i32 2
  %version = load %Version, ptr %version_field
  %major = extractvalue %Version %version, 2
  %compatible = icmp eq i32 %major, 0
  br i1 %compatible, label %dispatch, label %done
dispatch:
  %extension_field = getelementptr %Frame, ptr %frame, i32 0, i32 1
  %extension = load ptr, ptr %extension_field
  %plain = icmp eq ptr %extension, null
  br i1 %plain, label %unpack, label %check_extension
check_extension:
  %type_field = getelementptr %Extension, ptr %extension, i32 0, i32 1
  %type = load i32, ptr %type_field
  %asks_version = icmp eq i32 %type, 1
  br i1 %asks_version, label %answer, label %unpack
answer:
  %metadata_field = getelementptr %Extension, ptr %extension, i32 0, i32 3
  %metadata = load ptr, ptr %metadata_field
  %answer_field = getelementptr %Metadata, ptr %metadata, i32 0, i32 1
  store %Version %version, ptr %answer_field
  %traits = getelementptr %Metadata, ptr %metadata, i32 1
  store i32 0, ptr %traits
  br label %done
unpack:
  %arguments = getelementptr %Frame, ptr %frame, i32 0, i32 5
  %results = getelementptr %Frame, ptr %frame, i32 0, i32 6
$UNPACK
  %lanes = load i64, ptr %dimension
  %no_arguments = icmp eq ptr %live, null
  %no_results = icmp eq ptr %spare, null
  %unknown = or i1 %no_arguments, %no_results
  br i1 %unknown, label %done, label %start
start:
  %mark = add i64 %lanes, $MARK
  store i64 %mark, ptr %spare, align 1
  %past = getelementptr i8, ptr %spare, i64 $PAST
  %scratch = call ptr @llvm.ptrmask.p0.i64(ptr %past, i64 -$ALIGNMENT)
  br label %group
group:
  %lane = phi i64 [0, %start], [%next_lane, %next]
  %own_live = getelementptr i8, ptr %live, i64 %lane
  %flags = load i$BITS, ptr %own_live, align 1
  %any_live = icmp ne i$BITS %flags, 0
  br i1 %any_live, label %run, label %next
run:
  call void @step($POINTERS, ptr %scratch, i64 %lane, i64 %lanes)
  br label %next
next:
  %next_lane = add i64 %lane, $GROUP
  %more = icmp slt i64 %next_lane, %lanes
  br i1 %more, label %group, label %done
done:
  ret ptr null
}
"""

# XLA keeps each handler's address for the life of the process, so its code must live as long.
_registered: dict[str, Foreign] = {}
_registering = threading.Lock()


class Signature(NamedTuple):
    """The name and rank of each array that a program can address.

    The first argument is changed in place, and is also the first result. The last is `live`, which
    has a boolean for each lane. The program runs for each group of lanes with a live one among
    them, and finds the first of the group in `%lane` and the number of all lanes in `%lanes`.
    """

    arguments: dict[str, int]
    results: dict[str, int]  # the others
    group: int
    width: int  # of the program's vectors


def live_lanes(program: Program) -> Mask:
    address = program.emit("getelementptr i8, ptr %live, i64 %lane")
    flags = program.emit("load <$W x i8>, ptr {}, align 1", address, effect=Effect.READS)
    return Mask(program, program.emit("icmp ne <$W x i8> {}, zeroinitializer", flags))


def _source(program: Program, signature: Signature) -> str:
    changed, *_ = signature.arguments.items()
    lists = {
        "results": [changed, *signature.results.items(), ("spare", 1)],
        "arguments": list(signature.arguments.items()),  # `live` comes last, and gives `%lanes`
    }
    unpack = [
        f"  %{name} = call ptr @data(ptr %{kind}, i64 {len(arrays)}, i64 {index}, i64 {rank}, "
        "ptr %dimension)"
        for kind, arrays in lists.items()
        for index, (name, rank) in enumerate(arrays)
        if (kind, index) != ("arguments", 0)
    ]
    pointers = ", ".join(f"ptr %{name}" for name in signature.arguments | signature.results)
    handler = _HANDLER
    for name, value in {
        "$UNPACK": "\n".join(unpack),
        "$POINTERS": pointers,
        "$SCRATCH": 4 * signature.width * program.scratch_vectors + 2 * _ALIGNMENT,
        "$PAST": 8 + _ALIGNMENT - 1,  # the handler's mark comes first
        "$ALIGNMENT": _ALIGNMENT,
        "$MARK": _MARK,
        "$BITS": 8 * signature.group,
        "$GROUP": signature.group,
    }.items():
        handler = handler.replace(name, str(value))
    head = f"define internal void @step({pointers}, ptr %scratch, i64 %lane, i64 %lanes)"
    return program.render(f"{head} {_ATTRIBUTES}", signature.width) + handler


class Foreign:
    """A compiled program."""

    def __init__(self, name: str, signature: Signature, library: Library) -> None:
        self.name, self._signature, self._library = f"metahebb_{name}", signature, library
        self._scratch_bytes = ctypes.c_int64.from_address(library.address("scratch_bytes")).value
        self._failure = self._register()

    @classmethod
    def of(
        cls, signature: Signature, trace: Callable[[Program], None], *identity: object
    ) -> Foreign:
        """`identity` must determine what `trace` records, for it is only called on a cache miss."""
        target = Target.current()
        name = cache.key(target, signature, *identity)

        def build() -> bytes:
            trace(program := Program())
            return object_code(_source(program, signature), target)

        with _registering:
            if name not in _registered:
                library = Library(cache.cached(name, build), target, ("handler", "scratch_bytes"))
                _registered[name] = cls(name, signature, library)
        if failure := _registered[name]._failure:
            raise KernelError(failure)
        return _registered[name]

    def _register(self) -> str | None:
        """Register the handler, and try it with no live lane. Returns what went wrong."""
        handler = ctypes.CFUNCTYPE(None)(self._library.address("handler"))
        *ranks, _ = self._signature.arguments.values()
        nothing = [np.zeros((1,) * rank, np.float32) for rank in ranks]
        shapes = [(1,) * rank for rank in self._signature.results.values()]
        try:
            # A backend that has not started defers registration, and then fails to start with it.
            cpu = jax.devices("cpu")[0]
            jax.ffi.register_ffi_target(self.name, jax.ffi.pycapsule(handler), platform="cpu")
            with jax.ensure_compile_time_eval(), jax.default_device(cpu):
                scratch = np.asarray(self._call([*nothing, np.zeros(LANES, bool)], shapes)[-1])
        except (RuntimeError, ValueError) as error:
            return f"JAX could not call the kernel: {error}"
        marked = scratch[:8].view(np.int64)[0] == _MARK + LANES
        return None if marked else "this version of JAX passes its arguments in an unknown way"

    def __call__(
        self, *arguments: ArrayLike, shapes: Sequence[tuple[int, ...]] = ()
    ) -> Sequence[jax.Array]:
        """The first argument as changed, then the other results, which have these shapes.

        The caller answers for the shapes and types, which compiled code cannot check.
        """
        return self._call(arguments, shapes)[:-1]

    def _call(
        self, arguments: Sequence[ArrayLike], shapes: Sequence[tuple[int, ...]]
    ) -> Sequence[jax.Array]:
        # Scratch memory is one more result, so that calls on different threads never share it.
        results = [
            *(
                jax.ShapeDtypeStruct(each, jnp.float32)
                for each in (np.shape(arguments[0]), *shapes)
            ),
            jax.ShapeDtypeStruct((self._scratch_bytes,), jnp.uint8),
        ]
        call = jax.ffi.ffi_call(
            self.name, results, input_output_aliases={0: 0}, vmap_method="sequential"
        )
        return call(*arguments)


class ForeignStep:
    """A program that changes `%state` given `%ctrl` and `%parameters`, a vector at a time."""

    def __init__(self, foreign: Foreign) -> None:
        self._foreign = foreign

    @classmethod
    def of(cls, trace: Callable[[Program], None], *identity: object) -> ForeignStep:
        arrays, width = {"state": 2, "ctrl": 2, "parameters": 2, "live": 1}, Target.current().width
        return cls(Foreign.of(Signature(arrays, {}, width, width), trace, *identity))

    def __call__(
        self, state: ArrayLike, ctrl: ArrayLike, parameters: ArrayLike, live: ArrayLike
    ) -> jax.Array:
        return self._foreign(state, ctrl, parameters, live)[0]
