import platform
import subprocess
import sys

import pytest

from metahebb.physics import KernelError, compiler
from metahebb.physics.compiler import CPU_VARIABLE, Library, Target, object_code
from metahebb.physics.tracing import sin_cos
from tests.physics.models import run_traced

x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="not an x86 machine")


@x86
@pytest.mark.parametrize("cpu", compiler._X86)
def test_code_for_each_named_cpu_runs_here(cpu, monkeypatch):
    monkeypatch.setenv(CPU_VARIABLE, cpu)
    assert Target.current().cpu == cpu
    result = run_traced(lambda _, x: sin_cos(x[0]), [[0] * 16], 2)
    assert result.tolist() == [[0] * 16, [1] * 16]


@x86
def test_a_named_cpu_loses_what_the_host_lacks(monkeypatch):
    monkeypatch.setattr(compiler.llvm, "get_host_cpu_name", lambda: "haswell")
    monkeypatch.setattr(compiler.llvm, "get_host_cpu_features", lambda: {"avx512f": False})
    monkeypatch.setenv(CPU_VARIABLE, "znver4")
    assert Target.current()[1:] == ("znver4", "-avx512f", 8)


def test_an_unknown_cpu_is_an_error(monkeypatch):
    monkeypatch.setenv(CPU_VARIABLE, "abacus")
    with pytest.raises(KernelError, match=r'"abacus" \(valid: '):
        Target.current()


def test_a_32_bit_python_is_an_error(monkeypatch):
    monkeypatch.setattr(compiler.struct, "calcsize", lambda _: 4)
    with pytest.raises(KernelError, match="64-bit"):
        Target.current()


def test_llvms_failures_are_errors():
    target = Target.current()
    with pytest.raises(KernelError, match="could not compile"):
        object_code("nonsense", target)
    unlinkable = "declare void @absent()\ndefine void @f() {\ncall void @absent()\nret void\n}"
    with pytest.raises(KernelError, match="could not load"):
        Library(object_code(unlinkable, target), target, ("f",))


SCATTERED = """
import ctypes, mmap
from metahebb.physics.compiler import Library, Target, object_code

target = Target.current()
code = object_code('''
@numbers = private constant [2 x float] [float 1.5, float 2.5]
define float @read(i64 %i) prefix [100000 x i8] zeroinitializer {
  %place = getelementptr float, ptr @numbers, i64 %i
  %number = load float, ptr %place
  ret float %number
}''', target)
# The constants fit in one of these gaps, and the code only on the far side of the wall.
pages = [mmap.mmap(-1, 4096) for _ in range(6000)]
wall = [mmap.mmap(-1, size, mmap.MAP_PRIVATE, prot=0) for size in [2**32] + [2**16] * 20000]
for page in pages[::2]:
    page.close()
library = Library(code, target, ("read",))
assert ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_int64)(library.address("read"))(1) == 2.5
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it relies on where Linux maps memory")
def test_code_links_in_a_process_whose_free_memory_is_scattered():
    subprocess.run([sys.executable, "-c", SCATTERED], check=True)
