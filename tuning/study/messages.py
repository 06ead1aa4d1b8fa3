"""Wording an error in a study's settings, with the line of the file that it is about."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from ck_engine import InputError
from ck_engine.errors import quoted
from ck_engine.text import line_of, read_text

MAX_MEGABYTES = 1  # of a study file


def one_line(error: ValidationError) -> InputError:
    problem = error.errors()[-1 if error.errors()[0]["loc"][:1] == ("start",) else 0]
    key = f"{problem['loc'][0]}: " if problem["loc"] else ""
    if "error" in problem.get("ctx", {}):
        return InputError(f"{key}{problem['ctx']['error']}")
    if key == "bounds: ":
        return InputError("bounds: each must be a name with two numbers, like gap = [0, 10]")
    message = (
        problem["msg"]
        .replace("Input should", "must")
        .replace("valid tuple", "list")
        .replace("Tuple should", "must")
    )
    hint = ""
    if key == "games: " and isinstance(problem["input"], list):
        hint = " (games is the budget; several boards go in game)"
    return InputError(f"{key}{message}, not {quoted(problem['input'])}{hint}")


def line_of_key(text: str, message: str) -> str:
    """Where the key that a message is about stands. The TOML parser keeps no positions."""
    key = re.match(r"unknown key '(.*?)'|(\w+):", message)
    return (
        line_of(text, rf"""^[ \t\["']*{re.escape(key[1] or key[2])}["' \t]*[=\].]""") if key else ""
    )


@contextmanager
def from_file(path: Path | None) -> Iterator[None]:
    """Name the study file and the line in errors that are about one of its keys."""
    try:
        yield
    except InputError as error:
        if path and (line := line_of_key(read_text(path, MAX_MEGABYTES), str(error))):
            raise InputError(f"{path}{line}: {error}") from None
        raise
