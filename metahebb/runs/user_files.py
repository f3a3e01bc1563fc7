"""The user's files that a run depends on: find them, keep copies, and notice when they change."""

import os
import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import gymnasium as gym

from metahebb.config import Config
from metahebb.config.paths import paths_in
from metahebb.errors import InputError
from metahebb.system.fingerprints import ANY, EVERYTHING, Fingerprints, fingerprint, listed
from metahebb.system.manifest import FILE, Manifest
from metahebb.system.model_files import is_model, model_files
from metahebb.system.places import import_root, is_code, origin, working_folder
from metahebb.system.privacy import seems_private
from metahebb.system.reads import watching
from metahebb.tasks.isolation import STOCK

MOST_COPIED_BYTES = 2**30


def named_paths(config: Config) -> list[Path]:
    """The files and folders that the settings name for the env and the rule."""
    return paths_in(replace(config, start=None))


def is_self_contained(config: Config) -> bool:
    """Whether it runs only stock code, which reads nothing but the models it is given."""
    task, spec = config.task, gym.registry.get(config.task.env)
    return (
        spec is not None
        and str(spec.entry_point).startswith(STOCK)
        and not (config.policy.rule or task.files or any(":" in w.name for w in task.wrappers))
        and all(map(is_model, named_paths(config)))
    )


@contextmanager
def dependencies(config: Config) -> Iterator[Fingerprints]:
    """Fill a dict with the files that the settings name, and those that are read meanwhile."""
    named = named_paths(config)
    with nullcontext[Fingerprints]({}) if is_self_contained(config) else watching(named) as found:
        yield found
    for path in named:
        if not path.exists():
            raise InputError(f"{path} does not exist")
    listings = [Path(name, EVERYTHING) for name in config.task.files if Path(name).is_dir()]
    for path in {*_with_parts(named), *_asked(config), *listings} - found.keys():
        found[path] = fingerprint(path)
    if sum(file.stat().st_size for file in _asked(config)) > MOST_COPIED_BYTES:
        raise InputError("task.files holds more than the 1 GB that a run folder may copy")


@contextmanager
def unchanged(manifest: Manifest, config: Config) -> Iterator[None]:
    """Refuse a run whose files have changed, or whose env meanwhile finds others in their stead."""
    manifest.require()
    if edited := manifest.outdated():
        warnings.warn(
            f"{edited[0]} has changed since {manifest.folder.name} began, which uses its own copy",
            stacklevel=1,
        )
    used: Fingerprints = {}
    try:
        with dependencies(config) as used:
            yield
    finally:
        manifest.check(used)  # this may be why the env failed


@contextmanager
def finding_the_same(manifest: Manifest) -> Iterator[None]:
    """Refuse only those changed files that are read meanwhile."""
    with watching(()) as used:
        yield
    manifest.check(used)


def keep_files(folder: Path, config: Config, files: Mapping[Path, str]) -> Manifest:
    """Give a new run its manifest, and its copies."""
    named, asked = named_paths(config), _asked(config)
    anchors = [
        import_root(origin(file)) if is_code(file) else file.parent
        for file in (*sorted(_with_parts(named)), *map(Path, config.task.files))
    ] or [Path.cwd()]
    home = Path(os.path.commonpath([each for each in anchors if each.drive == anchors[0].drive]))
    manifest = Manifest.new(
        folder, home, working_folder(named) or Path.cwd(), copies_suffice=is_self_contained(config)
    )
    # What a creation that was cut short has left must not stand in for today's files.
    shutil.rmtree(manifest.copies, ignore_errors=True)
    (folder / FILE).unlink(missing_ok=True)
    manifest.check(files)
    for file in asked:
        manifest.keep(file)
    for path in named:
        small = path.is_file() and path.stat().st_size <= MOST_COPIED_BYTES
        whole = str(path) in config.task.files and (manifest.copies / manifest.key(path)).exists()
        manifest.named[manifest.key(path)] = whole or (
            small and _is_shared(path, manifest) and manifest.keep(path)
        )
    _keep_copies(manifest, files)
    return manifest


def record(manifest: Manifest, used: Mapping[Path, str]) -> None:
    """Refuse files that have changed, and note those that a run reads for the first time."""
    if news := manifest.check(used):
        _keep_copies(manifest, news)


def outdated_files(manifest: Manifest, stored: Config, wanted: Config) -> list[str]:
    """The names of the files that a run of `wanted` would find other than a stored run did."""
    wrong, compared, place = list[Path](), set[str](), None
    pairs = list(zip(named_paths(stored), named_paths(wanted), strict=True))
    for old, new in sorted(pairs, key=lambda pair: not is_code(pair[0])):
        key = manifest.stored_key(old)
        if place is None and ".." not in (parts := Path(key).parts):
            place = Path(*origin(new).parts[: -len(parts) or None])
        if new.is_dir():
            same = new == manifest.at(place or manifest.place, key)
        else:
            known = set(manifest.fingerprints.values())
            same = manifest.fingerprints.get(key) in (ANY, fingerprint(new))
            wrong += [part for part in model_files(new) if fingerprint(part) not in known]
        wrong += [] if same else [new]
        compared.add(key)
    if stored.start and wanted.start:
        compared.add(manifest.stored_key(Path(stored.start)))
        if fingerprint(Path(stored.start)) != fingerprint(Path(wanted.start)):
            wrong.append(Path("start"))
    rest = {key: value for key, value in manifest.fingerprints.items() if key not in compared}
    wrong += replace(manifest, fingerprints=rest).changes(place or manifest.place, own_code=False)
    names = (f"{f.parent.name} folder" if f.name.startswith("*") else f.name for f in wrong)
    return list(dict.fromkeys(names))


def _keep_copies(manifest: Manifest, files: Iterable[Path]) -> None:
    """Copy what the env has read, unless it seems private or lies in a folder that is to stay."""
    if any(manifest.named.values()):  # otherwise no setting could lead to the copies
        files = sorted(filter(Path.is_file, files))
        sources = {*filter(is_code, files), *_with_parts(filter(is_model, files))}
        left = [key for key, kept in manifest.named.items() if not kept]
        room = MOST_COPIED_BYTES - sum(
            f.stat().st_size for f in listed(manifest.copies / EVERYTHING)
        )
        for file in files:
            if not _is_shared(file, manifest) or seems_private(file, manifest.place):
                continue
            if file in sources:
                manifest.keep(file)
            elif not any(map(Path(manifest.key(file)).is_relative_to, left)):
                size = file.stat().st_size
                if size <= room and manifest.keep(file, 0o700):  # nobody asked to publish it
                    room -= size
    manifest.save()


def _is_shared(file: Path, manifest: Manifest) -> bool:
    """Whether all who can read the run can read the file."""
    return not (manifest.folder / "meta.json").stat().st_mode & 0o044 & ~file.stat().st_mode


def _with_parts(paths: Iterable[Path]) -> set[Path]:
    return {file for path in paths if path.is_file() for file in (path, *model_files(path))}


def _asked(config: Config) -> set[Path]:
    paths = list(map(Path, config.task.files))
    return _with_parts([*paths, *(f for p in paths if p.is_dir() for f in listed(p / EVERYTHING))])
