"""Which of the user's files a run must not copy unless it is asked to.

A wrong guess here never changes a result: the run then needs the file where it is.
"""

import re
from pathlib import Path

_WORDS = r"secret|private|token|credential|passw|api.?key|access.?key"
_NAME = re.compile(rf"^\.|{_WORDS}|^(id_rsa|auth|creds|keys?)\b|\.(pem|key|env|p12)$", re.I)
_CONTENT = re.compile(
    rf"""({_WORDS})\w{{0,40}}["']?\s*[:=]\s*(["'][^"'\s]{{4,}}["']|[\w+/=-]{{4,}}\s*$)"""
    r"|PRIVATE KEY-----|://[^/\s:]+:[^/\s@]+@",
    re.I | re.M,
)
_MOST_SEARCHED_BYTES = 2**16


def seems_private(file: Path, project: Path) -> bool:
    """By its name or its folders', here or at the end of a link, or by a password in its text."""
    names = [name for path in (file, file.resolve()) for name in _own_parts(path, project)]
    if any(map(_NAME.search, names)):
        return True
    with file.open("rb") as opened:
        return bool(_CONTENT.search(opened.read(_MOST_SEARCHED_BYTES).decode(errors="replace")))


def _own_parts(path: Path, project: Path) -> tuple[str, ...]:
    shared = next((folder for folder in path.parents if project.is_relative_to(folder)), None)
    return path.relative_to(shared).parts if shared else path.parts
