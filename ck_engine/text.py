"""Reading and writing users' files, and the numbers that they type."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ck_engine.errors import InputError, quoted, writing

MEGABYTE = 1 << 20
TRUTH = dict.fromkeys(("on", "true", "yes", "1"), True)
TRUTH |= dict.fromkeys(("off", "false", "no", "0"), False)
_SECONDS_PER_UNIT = {"": 1.0, "ms": 0.001, "s": 1.0, "m": 60.0, "min": 60.0}
_LONGEST_TIME = 7 * 24 * 3600


def show_as_text(shown: object, printer: Any, is_cycle: bool) -> None:
    """As a class's `_repr_pretty_`, this makes notebooks show its `str`, also inside lists."""
    printer.text(str(shown))


def largest_values(values: Mapping[str, float], most: int = 20) -> str:
    """A line for each of the largest values by name. Zeros are left out."""
    names = sorted(filter(values.get, values), key=lambda name: -abs(values[name]))
    lines = [f"{values[name]:>+11.4g}  {name}" for name in names[:most]]
    if len(names) > most:
        lines.append(f"and {len(names) - most:,} more that are not zero")
    return "\n".join(lines) or "All are zero."


def command_line(words: Iterable[str], windows: bool = os.name == "nt") -> str:
    """A command that the user can paste into this system's shell."""
    if not windows:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"' for word in words)


def read_text(path: Path, megabytes: int, errors: str = "strict") -> str:
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            text = file.read(megabytes * MEGABYTE + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
    if len(text) > megabytes * MEGABYTE:
        raise InputError(f"{path}: larger than the limit of {megabytes} MB")
    return text


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that replaces `path` in one step, so a crash or a full disk leaves the old one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with writing(path):
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def checksum(content: bytes) -> str:
    """Users' files store these, so the function may never change."""
    return hashlib.sha256(content).hexdigest()[:16]


def line_of(text: str, pattern: str) -> str:
    """The words that give the line of the first match of `pattern`, to follow a file's name."""
    found = re.search(pattern, text, re.MULTILINE | re.IGNORECASE)
    return f", line {text.count(chr(10), 0, found.start()) + 1}" if found else ""


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=lowercase_keys)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}: " if "\n" in text else ""
        raise InputError(f"{line}not valid JSON ({error.msg})") from None
    except RecursionError:
        raise InputError("nested too deeply") from None
    except ValueError as error:
        raise InputError(str(error).split(";")[0]) from None


def lowercase_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keys ignore letter case and stray spaces, and none may silently replace another."""
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        key = key.strip().lower()
        if key in mapping:
            raise InputError(f"{quoted(key)} is given twice")
        mapping[key] = value
    return mapping


def split_options(text: str) -> list[tuple[str, str]]:
    """The keys and values in `depth=3, nodes=1,000`."""
    options = (option.partition("=") for option in re.split(r",(?![0-9]{3})", text))
    return [(key.strip(), value.strip()) for key, equals, value in options if key.strip() or equals]


def parse_count(text: str | int, what: str) -> int:
    """A whole number as people type it: 40000, 40_000, 40,000 or 40k."""
    found = re.fullmatch(
        r"([0-9]{1,18}|[0-9]{1,3}(?:[_, ][0-9]{3}){1,5}) ?([km]?)", str(text).strip().lower()
    )
    if not found:
        raise InputError(f"{what} must be a whole number, not {quoted(text)}")
    return int(re.sub("[_, ]", "", found[1])) * {"": 1, "k": 1000, "m": 1_000_000}[found[2]]


def parse_seconds(text: str | float) -> float:
    """A time in seconds, or with a unit: 0.5, 500ms, 2s, 3min."""
    found = re.fullmatch(
        r"([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)\s*(ms|s|min|m|)", str(text).strip().lower()
    )
    seconds = float(found[1]) * _SECONDS_PER_UNIT[found[2]] if found else 0.0
    if not 0.001 <= seconds <= _LONGEST_TIME:
        raise InputError(
            f"time must be from 1ms to a week, written like 2 or 500ms, not {quoted(text)}"
        )
    return seconds
