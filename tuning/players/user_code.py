"""Naming Python that users wrote, and saying in one line where it went wrong."""

import inspect
import os
import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ck_engine import InputError
from ck_engine.players import short_hash

# mine.py:search, or mine.py:Bot.rate
FUNCTION_FORM = re.compile(r"\s*(.+\.py)\s*:\s*(\w+(?:\.\w+)*)\s*", re.IGNORECASE)


def name_of(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)  # of a partial
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def definition_of(function: Callable[..., Any]) -> tuple[str, int]:
    """The file and the first line of any callable."""
    function = inspect.unwrap(getattr(function, "func", function))
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (name_of(function), 0)


def source_of(function: Callable[..., Any]) -> str:
    """A hash of a function's text, where Python has that, and of the numbers bound to it."""
    inner, text = getattr(function, "func", function), ""
    bound = [*getattr(function, "args", ()), *getattr(function, "keywords", {}).values()]
    with suppress(OSError, TypeError, ValueError):
        bound += [*inspect.getclosurevars(inner).nonlocals.values(), *(inner.__defaults__ or ())]
        text = inspect.getsource(inner)
    return short_hash(text, [value for value in bound if isinstance(value, int | float | str)])


def failure(error: BaseException, file: str, line: int = 0) -> InputError:
    """One line for an error that came out of `file`, with the last line of it that was running."""
    if isinstance(error, SyntaxError) and error.filename == file:
        return InputError(f"{place(file, error.lineno or 0)}: SyntaxError: {error.msg}")
    # A library may wrap an error of ours in one of its own.
    inner = error.__cause__ if isinstance(error.__cause__, InputError) else error
    cause = str(inner) if isinstance(inner, InputError) else f"{type(error).__name__}: {error}"
    return InputError(f"{place_of(error, file, line)}: {' '.join(cause.split())[:500]}")


def place_of(error: BaseException, file: str, line: int = 0) -> str:
    """Where in `file` an error came from."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [number for frame, number in frames if frame.f_code.co_filename == file]
    return place(file, lines[-1] if lines else line)


def place(file: str, line: int) -> str:
    """Like "mine.py, line 7"."""
    file = file.removeprefix(os.getcwd() + os.sep)
    return f"{file}, line {line}" if line else file
