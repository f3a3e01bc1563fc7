"""Log a run's metrics for TensorBoard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from metahebb.runs.folder import Row
from metahebb.system.extras import require


def require_tensorboard() -> ModuleType:
    return require("tensorboardX", "tensorboard = true", "tensorboard")


@contextmanager
def tensorboard_log(folder: Path, generations_done: int) -> Iterator[Callable[[Row], None]]:
    # The purge hides what a killed process logged after its last checkpoint.
    writer = require_tensorboard().SummaryWriter(str(folder), purge_step=generations_done + 1)

    def log(row: Row) -> None:
        for name, value in row.items():
            if name != "generation" and value is not None:
                writer.add_scalar(name, value, row["generation"])

    with writer:
        yield log
