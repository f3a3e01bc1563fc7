"""A run's `files.json`: the user's files that it depends on, and where they are now.

The user's code runs where it was written, so that it finds its data. The run's copy of that code
runs in its stead, so that editing it changes nothing. Only if the place is gone, or its data has
changed, does the run fall back on its folder of copies, and only if nothing is missing there.
"""

import itertools
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from metahebb.errors import InputError
from metahebb.system.files import partial_file, read_json, write_json
from metahebb.system.fingerprints import (
    ABSENT,
    ANY,
    EVERYTHING,
    Fingerprints,
    fingerprint,
    is_listing,
    listed,
)
from metahebb.system.places import is_code, origin, stand_ins, working_folders

FILE = "files.json"
COPIES = "files"


class FilesChanged(InputError):
    """A file that a run depends on is no longer what it was."""


@dataclass
class Manifest:
    """A key is a path from `home`, and from `place` or `copies` alike."""

    folder: Path  # the run's, resolved
    home: Path  # where the user's files were when the run began
    working: str  # the key of the working folder then
    places: list[Path]  # where they may be now, the best first
    place: Path  # where they are taken from
    fingerprints: dict[str, str] = field(default_factory=dict)
    named: dict[str, bool] = field(default_factory=dict)  # the settings' paths, and if each is kept

    @property
    def copies(self) -> Path:
        return self.folder / COPIES

    @classmethod
    def new(cls, folder: Path, home: Path, working: Path, *, copies_suffice: bool = False) -> Self:
        folder = folder.resolve()
        places = [folder / COPIES, home] if copies_suffice else [home]
        return cls(folder, home, _key(working, home), places, home)

    @classmethod
    def read(cls, folder: Path) -> Self:
        folder = folder.resolve()
        copies = folder / COPIES
        if not (folder / FILE).exists():  # the run has no such files, or is of format 1
            kept = {_key(file, copies): fingerprint(file) for file in listed(copies / EVERYTHING)}
            return replace(cls.new(folder, copies, Path.cwd()), fingerprints=kept)
        data = read_json(folder / FILE)
        try:
            home = _join(folder, data["home"])
            # The run may have moved with its project, or without it, or the project alone.
            here = _join(Path.cwd(), data["home_from_working_folder"])
            places = [_join(folder, data["home_from_run"]), home, here, copies]
            places = [copies, *places] if data["copies_suffice"] else places
            places = [copies] if home == copies else list(dict.fromkeys(places))
            files, named = dict(data["files"]), dict(data["named"])
            return cls(folder, home, str(data["working_folder"]), places, home, files, named)
        except KeyError, TypeError, ValueError:
            raise InputError(f"{folder / FILE} is damaged") from None

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Read it and take the best place, even if none is right: `require` says so."""
        manifest = cls.read(folder)
        scripts = [key for key in manifest.named if is_code(Path(key))]
        right = (place for place in manifest.places if not manifest.changes(place))
        usable = (p for p in manifest.places if all((p / key).exists() for key in scripts))
        manifest.place = next(itertools.chain(right, usable), manifest.home)
        manifest._direct_code()
        return manifest

    def _direct_code(self) -> None:
        """Tell the run's copies of code where their `__file__` and their working folder are."""
        stand_ins.pop(self.copies, None)
        working_folders.pop(self.copies, None)
        if self.place != self.copies:
            stand_ins[self.copies] = self.place
        data = [key for key in self.fingerprints if not is_code(Path(key))]
        if data and (self.folder / FILE).exists():
            whole = self.place != self.copies or all(map(_is_inside, data))
            working_folders[self.copies] = self.at(self.place if whole else self.home, self.working)

    def save(self) -> None:
        file = self.folder / FILE
        if not (self.fingerprints or self.named):
            return
        if file.exists():
            about = read_json(file)
        else:
            about = {
                "home": COPIES if self.home == self.copies else self.home.as_posix(),
                "home_from_run": _key(self.home, self.folder),
                "home_from_working_folder": _key(self.home, _join(self.home, self.working)),
                "working_folder": self.working,
                "copies_suffice": self.places[0] == self.copies,
                "named": self.named,
            }
        write_json(file, about | {"files": dict(sorted(self.fingerprints.items()))})

    def present(self) -> Fingerprints:
        """The files as the run now opens them."""
        return {self._source(self.place, key): value for key, value in self.fingerprints.items()}

    def key(self, path: Path) -> str:
        """Of a file in the present place, or of its copy."""
        if path.is_relative_to(self.copies):
            return _key(path, self.copies)
        return _key(origin(path), self.home if self.place == self.copies else self.place)

    def stored_key(self, stored: Path) -> str:
        """Of a path in the run's settings."""
        return _key(stored, self.copies if stored.is_relative_to(self.copies) else self.home)

    def located(self, stored: Path) -> Path:
        """Where a path in the run's settings is to be opened."""
        key = self.stored_key(stored)
        return self._source(self.place, key) if key in self.named else stored

    def stored(self, located: Path) -> Path:
        """The inverse of `located`, for any of the places."""
        for key, kept in self.named.items():
            if any(origin(located) == self.at(place, key) for place in self.places):
                return _join(self.copies if kept else self.home, key)
        return located

    def changes(self, place: Path, *, own_code: bool = True) -> list[Path]:
        """The files that would be wrong. With `own_code`, the run's copies replace the code."""
        wrong = []
        for key, expected in self.fingerprints.items():
            path = self._source(place, key) if own_code else self.at(place, key)
            # A package of the user's may be installed elsewhere on this machine.
            elsewhere = is_code(path) and not _is_inside(key) and not path.exists()
            if expected != ANY and not elsewhere and fingerprint(path) != expected:
                wrong.append(path)
        return wrong

    def require(self) -> None:
        if wrong := self.changes(self.place):
            raise self._refusal(wrong[0])

    def outdated(self) -> list[Path]:
        """The originals that have been edited since they were copied."""
        place = self.home if self.place == self.copies else self.place
        return [path for path in self.changes(place, own_code=False) if path.is_file()]

    def check(self, used: Mapping[Path, str]) -> Fingerprints:
        """Refuse files that the run has known otherwise. Returns those that are news."""
        news: Fingerprints = {}
        elsewhere: set[Path] = set()
        for path, found in used.items():
            # Code may name a file in full, or from the working folder, wherever it runs itself.
            from_here = _key(_join(self.home / self.working, _key(path, Path.cwd())), self.home)
            keys = [self.key(path), _key(path, self.home), from_here]
            key = next((key for key in keys if key in self.fingerprints), None)
            if key is None:
                if (
                    found == ABSENT
                    and path.is_relative_to(self.copies)
                    and self.home != self.copies
                ):
                    raise self._refusal(path)  # the original may well have been there
                if found != ANY:
                    news[path] = self.fingerprints[keys[0]] = found
            elif self.fingerprints[key] not in (found, ANY):
                if found != ANY:
                    raise self._refusal(path, from_here=key not in keys[:2])
                news[path] = self.fingerprints[key] = ANY
            elif key != keys[0] and found != ANY and path.as_posix().endswith(f"/{key}"):
                elsewhere.add(path.parents[len(Path(key).parts) - 1])
        # An env that takes one file from another place may later take any of the others from it.
        for place in elsewhere:
            for path in self.changes(place):
                if not is_code(path):
                    raise self._refusal(path, from_here=place != self.home)
        return news

    def keep(self, file: Path, mode: int = 0o777) -> bool:
        """Copy a file, with its own permissions as far as `mode` has them. Returns if it could."""
        key = self.key(file)
        if (
            self.place == self.copies
            or not _is_inside(key)
            or self.fingerprints.get(key, ANY) == ANY
        ):
            return False
        copy = self.copies / key
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with partial_file(copy) as partial:
                partial.touch(0o600)
                shutil.copyfile(file, partial)
                partial.chmod(file.stat().st_mode & mode | 0o200)
                if fingerprint(partial) != self.fingerprints.get(key):
                    raise self._refusal(file)
        return True

    def at(self, place: Path, key: str) -> Path:
        """What lies outside the project, or was left where it was, does not move with it."""
        path = _join(place, key)
        if not _is_inside(key):
            near = place != self.copies and (path.parent if is_listing(path) else path).exists()
            return path if near else _join(self.home, key)
        left = (name for name, kept in self.named.items() if not kept)
        if place == self.copies and any(map(Path(key).is_relative_to, left)) and not path.is_file():
            return _join(self.home, key)
        return path

    def _source(self, place: Path, key: str) -> Path:
        path, copy = self.at(place, key), self.copies / key
        replaced = is_code(path) and _is_inside(key) and path.is_file() and copy.is_file()
        return copy if replaced else path

    def _refusal(self, path: Path, *, from_here: bool = False) -> FilesChanged:
        if from_here:
            return FilesChanged(
                f"the env of {self.folder} opens {_key(path, Path.cwd())} from the working folder, "
                f"and here it is missing or differs; work in {_join(self.home, self.working)}"
            )
        if path.is_relative_to(self.copies) and not is_code(path) and not path.exists():
            path = self.home / path.relative_to(self.copies)  # it was never copied
        if is_listing(path):
            what = f"the list of files in {path.parent}, which has changed"
        elif fingerprint(path) == ABSENT:
            what = f"{path}, which is missing"
        else:
            what = f"{path}, which has changed"
        return FilesChanged(
            f"{self.folder} depends on {what}; put it back as it was, or go on with your files as "
            "they are now, by `train SPEC --from RUN` or `eval RUN --spec SPEC`"
        )


def _key(path: Path, base: Path) -> str:
    """A path on another drive stays absolute."""
    return Path(os.path.relpath(path, base) if path.drive == base.drive else path).as_posix()


def _join(base: Path, key: str) -> Path:
    return Path(os.path.normpath(base / key))


def _is_inside(key: str) -> bool:
    return not (Path(key).is_absolute() or ".." in Path(key).parts)
