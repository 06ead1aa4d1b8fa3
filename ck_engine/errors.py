"""The one error that bad input raises, and help with wording it."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user wrote cannot be used. The message is one line and names the cause.

    >>> raise InputError("column 9 is off the board")
    Traceback (most recent call last):
    ck_engine.errors.InputError: column 9 is off the board
    """


def quoted(text: object, longest: int = 60) -> str:
    """Users' text as it may stand in a one-line message."""
    text = str(text)
    return repr(text if len(text) <= longest else text[:longest] + "...")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    choices = list(known)
    message = f"unknown {kind} {quoted(name)}"
    if close := difflib.get_close_matches(str(name)[:200].lower(), choices, n=1):
        return InputError(f"{message}; did you mean {close[0]!r}?")
    if len(choices) <= 16:
        return InputError(f"{message}; choose from {', '.join(choices)}")
    return InputError(message)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Prefix any input error raised inside with where it was found, like "games.txt, line 3: "."""
    try:
        yield
    except InputError as error:
        joint = "," if re.match(r"line \d", str(error)) else ":"
        raise InputError(f"{place}{joint} {error}") from None


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Name `path` in any system error raised inside. A full disk names no file by itself."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
