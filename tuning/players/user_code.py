"""Running Python that users wrote, and saying in one line where it went wrong."""

import inspect
import os
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType
from typing import Any

from ck_engine import InputError
from ck_engine.errors import quoted, unknown
from ck_engine.text import read_text

FUNCTION_FORM = re.compile(r"\s*(.+\.py)\s*:\s*(\w+)\s*", re.IGNORECASE)  # mine.py:search


def run_file(path: Path) -> dict[str, Any]:
    """What a file defines. As when it is run as a script, it can import the modules beside it."""
    read_text(path, megabytes=1)
    folder = str(path.absolute().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        return runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise failure(error, str(path)) from None


def load_function(text: str) -> Callable[..., Any]:
    """The function that text like `mine.py:search` names."""
    if not (found := FUNCTION_FORM.fullmatch(text)):
        raise InputError(f"name a file and a function, like mine.py:search, not {quoted(text)}")
    path, name = Path(found[1]).expanduser(), found[2]
    functions = {key: value for key, value in run_file(path).items() if callable(value)}
    if name not in functions:
        raise InputError(f"{path}: {unknown('function', name, functions)}")
    return functions[name]


def name_of(function: Callable[..., Any]) -> str:
    function = getattr(function, "func", function)  # of a partial
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def definition_of(function: Callable[..., Any]) -> tuple[str, int]:
    """The file and the first line of any callable."""
    function = inspect.unwrap(getattr(function, "func", function))
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else (name_of(function), 0)


def failure(error: BaseException, file: str, line: int = 0) -> InputError:
    """One line for an error that came out of `file`, with the last line of it that was running."""
    if isinstance(error, SyntaxError) and error.filename == file:
        return InputError(f"{place(file, error.lineno or 0)}: SyntaxError: {error.msg}")
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    line = _last_line(traceback.walk_tb(error.__traceback__), file) or line
    return InputError(f"{place(file, line)}: {' '.join(cause.split())[:500]}")


def running_at(frame: FrameType | None, file: str, line: int = 0) -> str:
    """Where in `file` a thread is, given its innermost frame."""
    frames = list(traceback.walk_stack(frame))[::-1] if frame else []
    return place(file, _last_line(frames, file) or line)


def place(file: str, line: int) -> str:
    """Like "mine.py, line 7"."""
    return f"{file.removeprefix(os.getcwd() + os.sep)}, line {line}" if line else file


def _last_line(frames: Iterable[tuple[FrameType, int]], file: str) -> int:
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    return lines[-1] if lines else 0
