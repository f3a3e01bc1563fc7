"""The files that make up a robot's model, which a simulator opens out of Python's sight."""

import html
import itertools
import os
import re
from pathlib import Path

_SUFFIXES = (".xml", ".mjcf", ".urdf")
_ATTRIBUTE = re.compile(r"""\b(file\w*|meshdir|texturedir|assetdir)\s*=\s*(["'])(.*?)\2""")


def is_model(path: Path) -> bool:
    return bool(re.search(r"<(mujoco|robot)\b", _markup(path)))


def model_files(model: Path) -> set[Path]:
    """An MJCF or URDF file with its includes and assets; nothing, for any other file.

    MuJoCo's own list misses an asset that lies beside the included file that names it.
    """
    found: set[Path] = set()
    folders, names = {""}, set[tuple[Path, str]]()
    fresh = {model} if is_model(model) else set()
    while fresh:
        found |= fresh
        for file in fresh:
            text = _markup(file)
            for key, _, value in _ATTRIBUTE.findall(text):
                name = html.unescape(value).replace("\\", "/").removeprefix("package://")
                if key.endswith("dir"):
                    folders.add(name)
                else:
                    names.add((file.parent, name))
                    if "strippath" in text or "<robot" in text:
                        names.add((file.parent, name.rpartition("/")[2]))
        places = {
            Path(os.path.normpath(base / folder / name))
            for (beside, name), folder in itertools.product(names, folders)
            for base in (model.parent, beside)
        }
        fresh = set(filter(Path.is_file, places - found))
    return found


def _markup(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES or not path.is_file():
        return ""
    return re.sub(r"<!--.*?-->", "", path.read_text("utf-8", "replace"), flags=re.DOTALL)
