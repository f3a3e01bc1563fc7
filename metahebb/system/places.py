"""Tell the user's files from libraries, and a run's copy of code from the place it stands for."""

import functools
import os
import sysconfig
from collections.abc import Iterable
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
# A folder of copies, and the folder as whose files they run: `__file__` points into the second.
stand_ins: dict[Path, Path] = {}
# A folder of copies, and the working folder of their code, if that has data to find.
working_folders: dict[Path, Path] = {}


def working_folder(files: Iterable[Path]) -> Path | None:
    """The folder in which these files of code are to run; None for the present one."""
    for file in filter(is_code, files):
        for copies, folder in working_folders.items():
            if file.is_relative_to(copies) and folder.is_dir() and not folder.samefile(os.curdir):
                return folder
    return None


def working_in(folder: Path | None) -> AbstractContextManager[None]:
    return chdir(folder) if folder else nullcontext()


def origin(file: Path) -> Path:
    """The file of code that this one stands in for, or else itself."""
    for copies, place in stand_ins.items():
        if is_code(file) and file.is_relative_to(copies):
            return place / file.relative_to(copies)
    return file


@functools.lru_cache(maxsize=2**14)
def is_library(file: str) -> bool:
    path = Path(file)
    return is_installed(path) or any(map(path.is_relative_to, (STANDARD_LIBRARY, PACKAGE)))


def is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def is_code(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def import_root(script: Path) -> Path:
    """The folder from which a file is imported: its own, or the one that holds its package."""
    return next(folder for folder in script.parents if not (folder / "__init__.py").exists())
