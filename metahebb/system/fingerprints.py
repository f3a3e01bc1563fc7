"""Short summaries of files and of folders' listings, which change when they do."""

import functools
import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

type Fingerprints = dict[Path, str]

ABSENT = "absent"
ANY = "any"  # of a file whose content does not count, such as the env's own log
# As the last part of a path: the names of all the files under a folder. "*.csv" is those of a kind.
EVERYTHING = "**"
_MOST_TEXT_BYTES = 2**24
_CLOCK_TICK_NS = 2 * 10**9  # of the coarsest file system


def fingerprint(path: Path) -> str:
    if is_listing(path):
        names = sorted(
            os.fsencode(file.relative_to(path.parent).as_posix()) for file in listed(path)
        )
        return hashlib.sha256(b"\0".join(names)).hexdigest() if names else ABSENT
    if (state := stamp(path)) is None:
        return ABSENT
    settled = time.time_ns() - state[0] > _CLOCK_TICK_NS
    return (_digest if settled else _digest.__wrapped__)(path, state)


def stamp(path: Path) -> tuple[int, ...] | None:
    """What changes when a file is written."""
    if not path.is_file():
        return None
    state = path.stat()
    return state.st_mtime_ns, state.st_ctime_ns, state.st_size, state.st_ino


@functools.lru_cache(maxsize=2**16)
def _digest(path: Path, _stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        if path.stat().st_size > _MOST_TEXT_BYTES:
            return hashlib.file_digest(file, "sha256").hexdigest()
        content = file.read()
    # The line ends of a text do not count: Git changes them between systems.
    text = b"\0" not in content
    return hashlib.sha256(content.replace(b"\r\n", b"\n") if text else content).hexdigest()


def is_listing(path: Path) -> bool:
    return path.name.startswith("*")


def listed(listing: Path) -> Iterator[Path]:
    """The files of a listing, through links, without hidden ones, bytecode and metahebb's own."""
    seen = set[Path]()
    for folder, folders, files in os.walk(listing.parent, followlinks=True):
        real = Path(folder).resolve()
        if real in seen or "study.json" in files or {"meta.json", "metrics.csv"} <= set(files):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if not n.startswith((".", "__pycache__")))
        for name in files:
            wanted = listing.name in (EVERYTHING, f"*{Path(name).suffix}")
            if wanted and not name.startswith(".") and Path(folder, name).is_file():
                yield Path(folder, name)
        if listing.name != EVERYTHING:
            return
