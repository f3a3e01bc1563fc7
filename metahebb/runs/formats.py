"""The versioned container that agents and checkpoints share."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from metahebb.errors import InputError
from metahebb.system.files import replacing

FORMAT_VERSION = 1


def save_container(path: Path, kind: str, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write an uncompressed .npz whose array `header` is the bytes of a JSON object."""
    text = json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **header}, default=str)
    with replacing(path) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def open_container(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """A container's header and arrays. Whatever is missing or misshapen in them is damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > path.stat().st_size:
                raise ValueError("it unpacks to more than its size")
        with np.load(path, allow_pickle=False) as container:
            arrays = dict(container)
        header = json.loads(arrays.pop("header").tobytes())
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {header['format_version']}, and this metahebb reads "
                f"up to {FORMAT_VERSION}; upgrade metahebb"
            )
        if header["kind"] != kind:
            raise ValueError(f"it is a {header['kind']!s:.20}")
        yield header, arrays
    except InputError, PermissionError:
        raise
    except Exception as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or is no metahebb {kind}: {reason}") from None
