"""Calls a traced program from JAX, through XLA's foreign function interface.

XLA passes a C structure, which its header xla/ffi/api/c_api.h defines. With no C compiler to hand,
the handler that unpacks it is written here in LLVM's language. Each of XLA's structures begins with
its own size, so the handler can check one before it reads it.
"""

import ctypes
import threading
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from metahebb.physics import cache
from metahebb.physics.compiler import KernelError, Library, Target, object_code
from metahebb.physics.program import Effect, Program
from metahebb.physics.tracing import Mask

LANES = 16

_STEP = (
    "define internal void @step(ptr %state, ptr %ctrl, ptr %parameters, ptr %live, ptr %scratch, "
    'i64 %lanes) noinline nounwind "min-legal-vector-width"="512" "probe-stack"="inline-asm"'
)
_ALIGNMENT = 64
_SIGNATURE = int.from_bytes(b"metahebb")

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

; Does nothing with a frame that it does not recognise. Otherwise it signs the scratch buffer.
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
  %ctrl = call ptr @data(ptr %arguments, i64 4, i64 1, i64 2, ptr %dimension)
  %parameters = call ptr @data(ptr %arguments, i64 4, i64 2, i64 2, ptr %dimension)
  %live = call ptr @data(ptr %arguments, i64 4, i64 3, i64 1, ptr %dimension)
  %spare = call ptr @data(ptr %results, i64 2, i64 1, i64 1, ptr %dimension)
  %state = call ptr @data(ptr %results, i64 2, i64 0, i64 2, ptr %dimension)
  %lanes = load i64, ptr %dimension
  %no_arguments = icmp eq ptr %live, null
  %no_results = icmp eq ptr %state, null
  %unknown = or i1 %no_arguments, %no_results
  br i1 %unknown, label %done, label %start
start:
  %signature = add i64 %lanes, $SIGNATURE
  store i64 %signature, ptr %spare, align 1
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
  %own_state = getelementptr float, ptr %state, i64 %lane
  %own_ctrl = getelementptr float, ptr %ctrl, i64 %lane
  %own_parameters = getelementptr float, ptr %parameters, i64 %lane
  call void @step(
    ptr %own_state, ptr %own_ctrl, ptr %own_parameters, ptr %own_live, ptr %scratch, i64 %lanes)
  br label %next
next:
  %next_lane = add i64 %lane, $WIDTH
  %more = icmp slt i64 %next_lane, %lanes
  br i1 %more, label %group, label %done
done:
  ret ptr null
}
"""

# XLA keeps each handler's address for the life of the process, so its code must live as long.
_registered: dict[str, ForeignStep] = {}
_registering = threading.Lock()


def live_lanes(program: Program) -> Mask:
    flags = program.emit("load <$W x i8>, ptr %live, align 1", effect=Effect.READS)
    return Mask(program, program.emit("icmp ne <$W x i8> {}, zeroinitializer", flags))


def _source(program: Program, width: int) -> str:
    handler = _HANDLER
    for name, value in {
        "$SCRATCH": 4 * width * program.scratch_vectors + 2 * _ALIGNMENT,
        "$PAST": 8 + _ALIGNMENT - 1,  # the signature comes first
        "$ALIGNMENT": _ALIGNMENT,
        "$SIGNATURE": _SIGNATURE,
        "$BITS": 8 * width,
        "$WIDTH": width,
    }.items():
        handler = handler.replace(name, str(value))
    return program.render(_STEP, width) + handler


class ForeignStep:
    """A compiled program, which changes `%state` in place given `%ctrl` and `%parameters`."""

    def __init__(self, name: str, library: Library) -> None:
        self.name, self._library = f"metahebb_{name}", library
        self._scratch_bytes = ctypes.c_int64.from_address(library.address("scratch_bytes")).value
        self._failure = self._register()

    @classmethod
    def of(cls, trace: Callable[[Program], None], *identity: object) -> ForeignStep:
        """`identity` must determine what `trace` records, for it is only called on a cache miss."""
        target = Target.current()
        name = cache.key(target, *identity)

        def build() -> bytes:
            trace(program := Program())
            return object_code(_source(program, target.width), target)

        with _registering:
            if name not in _registered:
                library = Library(cache.cached(name, build), target, ("handler", "scratch_bytes"))
                _registered[name] = cls(name, library)
        if failure := _registered[name]._failure:
            raise KernelError(failure)
        return _registered[name]

    def _register(self) -> str | None:
        """Register the handler, and try it with no live lane. Returns what went wrong."""
        handler = ctypes.CFUNCTYPE(None)(self._library.address("handler"))
        nothing, dead = np.zeros((1, LANES), np.float32), np.zeros(LANES, bool)
        try:
            # A backend that has not started defers registration, and then fails to start with it.
            cpu = jax.devices("cpu")[0]
            jax.ffi.register_ffi_target(self.name, jax.ffi.pycapsule(handler), platform="cpu")
            with jax.ensure_compile_time_eval(), jax.default_device(cpu):
                scratch = np.asarray(self._call(nothing, nothing, nothing, dead)[1])
        except (RuntimeError, ValueError) as error:
            return f"JAX could not call the kernel: {error}"
        signed = scratch[:8].view(np.int64)[0] == _SIGNATURE + LANES
        return None if signed else "this version of JAX passes its arguments in an unknown way"

    def __call__(
        self, state: ArrayLike, ctrl: ArrayLike, parameters: ArrayLike, live: ArrayLike
    ) -> jax.Array:
        """The caller answers for the shapes and types, which compiled code cannot check."""
        return self._call(state, ctrl, parameters, live)[0]

    def _call(self, state: ArrayLike, *others: ArrayLike) -> Sequence[jax.Array]:
        # Scratch memory is a second result, so that calls on different threads never share it.
        results = [
            jax.ShapeDtypeStruct(np.shape(state), jnp.float32),
            jax.ShapeDtypeStruct((self._scratch_bytes,), jnp.uint8),
        ]
        call = jax.ffi.ffi_call(
            self.name, results, input_output_aliases={0: 0}, vmap_method="sequential"
        )
        return call(state, *others)
