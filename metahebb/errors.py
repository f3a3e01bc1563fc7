"""The two ways in which metahebb stops, and the wording they share."""

import difflib
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

# What a terminal would obey, what reorders the text around it, and what cannot be encoded.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class InputError(ValueError):
    """Something that the user gave cannot be used. The command line exits with status 2."""


class RunError(RuntimeError):
    """Work that had started cannot go on. The command line exits with status 1."""


def unknown(what: str, name: object, valid: Iterable[str], *, most: int = 40) -> InputError:
    """The error for a name that does not exist, with the nearest one that does.

    The valid names are listed too, unless there are more than `most`.
    """
    names = {option.lower(): option for option in valid}
    message = f'unknown {what} "{name}"'
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    if nearest:
        message += f'; did you mean "{names[nearest[0]]}"?'
    if 0 < len(names) <= most:
        message += f" (valid: {', '.join(names.values())})"
    return InputError(printable(message, keep=""))


def printable(text: str, keep: str = "\n\t") -> str:
    """The text with its control characters written as escapes, but for those in `keep`."""
    return _CONTROLS.sub(
        lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text
    )


@contextmanager
def users_code() -> Iterator[None]:
    """Turn an exception into a RunError that starts at the first frame outside metahebb.

    The text survives the trip from a worker, which the user's own exception class may not.
    """
    try:
        yield
    except InputError, RunError:
        raise
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        ours = [
            index
            for index, frame in enumerate(report.stack)
            if Path(frame.filename).is_relative_to(Path(__file__).parent)
        ]
        if ours[-1] + 1 < len(report.stack):
            del report.stack[: ours[-1] + 1]
        text = "".join(report.format()).rstrip()
        raise RunError(f"the env or rule raised an exception\n{text}") from None
