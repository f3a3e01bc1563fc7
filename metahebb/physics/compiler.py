"""From LLVM's language to machine code in this process, through llvmlite."""

import os
import struct
from typing import NamedTuple

import llvmlite.binding as llvm

CPU_VARIABLE = "METAHEBB_CPU"
# LLVM answers a name that it does not know by aborting the process, so only these are passed on.
_WITH_AVX512 = ("x86-64-v4", "skylake-avx512", "icelake-server", "znver4", "znver5")
_WITH_AVX2 = ("x86-64-v3", "haswell", "skylake", "znver2", "znver3")
_X86 = ("x86-64", "x86-64-v2", *_WITH_AVX2, *_WITH_AVX512)


class KernelError(Exception):
    """The kernel cannot be compiled or called on this platform."""


class Target(NamedTuple):
    triple: str
    cpu: str
    features: str
    width: int  # lanes in a vector

    @classmethod
    def current(cls) -> Target:
        """The host's CPU, or the one that METAHEBB_CPU names, less what the host cannot run."""
        if struct.calcsize("P") != 8:
            raise KernelError("the kernel needs a 64-bit Python")
        triple, host = llvm.get_process_triple(), llvm.get_host_cpu_name()
        try:
            features = dict(llvm.get_host_cpu_features())
        except RuntimeError:  # LLVM cannot list them on every system, and then goes by the name
            features = {}
        cpu, wide = os.environ.get(CPU_VARIABLE) or host, features.get("avx512f", False)
        if cpu != host:
            known = (*(_X86 if triple.startswith("x86_64") else ()), host)
            if cpu not in known:
                raise KernelError(f'{CPU_VARIABLE} is "{cpu}" (valid: {", ".join(known)})')
            features = {name: False for name, present in features.items() if not present}
            wide = wide and cpu in _WITH_AVX512
        flags = ",".join(f"{'+' if on else '-'}{name}" for name, on in sorted(features.items()))
        # Vectors wider than the registers would only spill, and wait longer for their slowest lane.
        return cls(triple, cpu, flags, 16 if wide else 8)

    def machine(self) -> llvm.TargetMachine:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        return llvm.Target.from_triple(self.triple).create_target_machine(
            self.cpu, self.features, opt=2, reloc="pic", codemodel="small", jit=True
        )


def object_code(source: str, target: Target) -> bytes:
    """The trace has already folded, shared and pruned, so no pass of LLVM's optimiser is run."""
    try:
        module = llvm.parse_assembly(source, llvm.create_context())
        module.triple = target.triple
        module.verify()
        return target.machine().emit_object(module)
    except RuntimeError as error:
        raise KernelError(f"LLVM could not compile the kernel: {error}") from error


class Library:
    """Object code, linked into this process for as long as this object lives."""

    def __init__(self, code: bytes, target: Target, symbols: tuple[str, ...]) -> None:
        try:
            # The older linker maps code and constants apart, and aborts if that is by over 2 GB.
            self._jit = llvm.create_lljit_compiler(
                target.machine(), use_jit_link=True, suppress_errors=True
            )
            builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
            for symbol in symbols:
                builder.export_symbol(symbol)
            self._linked = builder.link(self._jit, "kernel")
        except RuntimeError as error:
            raise KernelError(f"LLVM could not load the kernel: {error}") from error

    def address(self, symbol: str) -> int:
        return self._linked[symbol]
