"""Reading a controller's messages, and the one notice that referees look for."""

import re
from collections.abc import Iterator
from typing import TextIO

from ck_engine.errors import InputError, quoted

MAX_MESSAGE = 1 << 16
# Under every protocol, ck-engine writes this line to standard error once before each move that it
# makes without its search. Piskvork reads that stream too, and accepts a line that begins so.
FALLBACK_NOTICE = "MESSAGE ck-engine had to move before its search was loaded"


def read_lines(stream: TextIO) -> Iterator[str]:
    """Stripped lines that are not empty. One that is too long for any protocol is cut short."""
    while line := stream.readline(MAX_MESSAGE):
        rest = line
        while len(rest) == MAX_MESSAGE and not rest.endswith("\n"):
            rest = stream.readline(MAX_MESSAGE)
            line = line[:100] + "..."
        if line.strip():
            yield line.strip()


def parse_integers(words: list[str]) -> list[int]:
    for word in words:
        if not re.fullmatch(r"\s*[+-]?[0-9]{1,19}\s*", word):
            raise InputError(f"expected a whole number, not {quoted(word)}")
    return [int(word) for word in words]
