"""The versioned container that agents and checkpoints share."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from metahebb.config import Config
from metahebb.config.paths import anchor
from metahebb.config.stored import FORMAT_VERSION, require_readable, upgraded
from metahebb.config.tables import storable
from metahebb.config.validation import validate
from metahebb.errors import InputError
from metahebb.system.files import replacing

# Suffixes that promise a format which metahebb does not write.
OTHER_FORMATS = frozenset(
    {".onnx", ".pt", ".pth", ".h5", ".keras", ".pb", ".tflite", ".safetensors"}
    | {".pkl", ".pickle", ".json", ".npy", ".csv", ".toml", ".py"}
)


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
        require_readable(header["format_version"], path)
        if header["kind"] != kind:
            raise ValueError(f"it is a {header['kind']!s:.20}")
        yield header, arrays
    except InputError, PermissionError:
        raise
    except Exception as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or is no metahebb {kind}: {reason}") from None


def settings_in(header: dict[str, Any], path: Path) -> Config:
    """The config in the header of the agent file at `path`."""
    settings = upgraded(storable(header["config"], str(path)), header["format_version"], path)
    return validate(Config, anchor(settings, path.parent), str(path))
