"""Compiled kernels on disk. Nothing that goes wrong here is an error: it only costs a compile."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import llvmlite
import platformdirs

from metahebb.system.files import replacing

CACHE_VARIABLE = "METAHEBB_CACHE"
MOST_BYTES = 64 * 2**20


def folder() -> Path:
    return (
        Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("metahebb")) / "kernels"
    )


@functools.cache
def _source_digest() -> bytes:
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def key(*parts: object) -> str:
    """A name for what this package and this llvmlite compile from these parts.

    Each part's repr must be complete, and the same in every process.
    """
    described = repr((llvmlite.__version__, parts)).encode()
    return hashlib.sha256(_source_digest() + described).hexdigest()[:32]


def cached(name: str, build: Callable[[], bytes]) -> bytes:
    path = folder() / f"{name}.kernel"
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored == _sealed(name, stored[32:]):
            with contextlib.suppress(OSError):
                os.utime(path)  # the least recently used go first
            return stored[32:]
    code = build()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(_sealed(name, code))
        _trim(path.parent)
    return code


def _sealed(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest() + code


def _trim(place: Path) -> None:
    files = {path: path.stat() for path in place.glob("*.kernel")}
    total = 0
    for path in sorted(files, key=lambda path: -files[path].st_mtime):
        total += files[path].st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)
