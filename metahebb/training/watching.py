"""Learn from the workers which of the user's files they read, for as long as a run lasts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from metahebb.config import Config
from metahebb.parallel.workers import Workers
from metahebb.runs.user_files import is_self_contained, named_paths, record
from metahebb.system.fingerprints import Fingerprints, fingerprint
from metahebb.system.manifest import Manifest
from metahebb.system.model_files import model_files
from metahebb.system.reads import watching


def watched(workers: Workers, manifest: Manifest, config: Config) -> Workers:
    """Gymnasium's own code on the run's own copies needs no watching."""
    safe = is_self_contained(config) and not (
        manifest.fingerprints and manifest.place != manifest.copies
    )
    return workers if safe else _WatchedWorkers(workers, manifest, config)


class _WatchedWorkers(Workers):
    """Raises FilesChanged rather than return a result that a changed file had a part in."""

    def __init__(self, workers: Workers, manifest: Manifest, config: Config) -> None:
        self.count, self.remote = workers.count, workers.remote
        self._workers, self._manifest, self._named = workers, manifest, named_paths(config)
        # However the env opens these, they count. A cluster was sent its own.
        files = [] if self.remote else filter(Path.is_file, self._named)
        self._polled = {part for file in files for part in (file, *model_files(file))}

    def start(self) -> None:
        self._workers.start()

    def share[T](self, value: T) -> T:
        return self._workers.share(value)

    def map[T](self, function: Callable[..., T], calls: Sequence[tuple[Any, ...]]) -> list[T]:
        answers = self._workers.map(_watched, [(self._named, function, *each) for each in calls])
        for _, used in answers:
            record(self._manifest, used)
        record(self._manifest, {file: fingerprint(file) for file in self._polled})
        return [result for result, _ in answers]

    def close(self) -> None:
        self._workers.close()


def _watched[T](
    named: list[Path], function: Callable[..., T], *arguments: Any
) -> tuple[T, Fingerprints]:
    with watching(named, again=True) as used:
        result = function(*arguments)
    return result, used
