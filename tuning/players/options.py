"""The options that follow the last `@` in an outside player's string."""

import difflib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ck_engine import InputError, Limit
from ck_engine.errors import located, quoted, unknown
from ck_engine.text import lowercase_keys, parse_seconds
from tuning.players.clock import TimeControl
from tuning.players.commands import split_command

_TIMES = ("time", "clock", "increment", "margin", "startup")
_KEYS = ("name", "dir", "newline", *_TIMES, "option.NAME")
_KEY = rf"\s*(?:name|dir|newline|{'|'.join(_TIMES)}|option\.[^=,]+?)\s*="

Pairs = tuple[tuple[str, str], ...]


def split_off_options(text: str) -> tuple[str, str]:
    """The command, and what follows the last @ that begins options of ours."""
    for at in reversed([found.start() for found in re.finditer("@", text)]):
        command, options = text[:at].rstrip(), text[at + 1 :]
        if _splits(text) and not _splits(command):  # the @ stands within quotes
            continue
        if re.match(_KEY, options, re.IGNORECASE):
            # In `ck-engine --player tuned@time=1` the option is the command's own.
            keys = {key.lower() for key in re.findall(rf"(?i)(?:^|,)({_KEY})", options)}
            if keys == {"time="} and re.search(r"--player[= ][^ @]*$", command):
                break
            return command, options
        key = re.match(r"\s*([a-z]+)\s*=", options.lower())
        if key and difflib.get_close_matches(key[1], _KEYS, cutoff=0.75):
            raise unknown("key", key[1], _KEYS)
    return text, ""


def _splits(command: str) -> bool:
    try:
        split_command(command, None)
    except InputError:
        return False
    return True


def parse_options(text: str) -> tuple[dict[str, str], Pairs]:
    """Our own settings by key, and the engine's `option.NAME` values, whose names keep case."""
    if not text.isprintable():
        raise InputError("options must be printable text on one line")
    # A comma ends a value only where another key follows it.
    items = re.split(r",(?=[^,=]+=)", text.rstrip(", ")) if text else []
    pairs = [
        (key.strip(), value.strip()) for key, _, value in (item.partition("=") for item in items)
    ]
    given = lowercase_keys(pairs)
    options = []
    for key, value in pairs:
        prefix, _, name = key.partition(".")
        if prefix.lower() == "option" and name:
            options.append((name, value))
            del given[key.lower()]
        elif key.lower() not in _KEYS:
            raise unknown("key", key, _KEYS)
    if given.get("newline", "lf").lower() != "lf":
        raise InputError("newline can only be lf; without it, lines end as the protocol says")
    return given, tuple(options)


def parse_times(given: dict[str, str]) -> dict[str, float]:
    return {key: _seconds(key, given[key]) for key in _TIMES if key in given}


def _seconds(key: str, text: str) -> float:
    if key in ("increment", "margin") and re.fullmatch(r"0+\.?0*\s*(ms|s)?", text.lower()):
        return 0.0
    with located(key):
        return parse_seconds(text)


def time_control(usual: TimeControl, times: dict[str, float], limit: Limit) -> TimeControl:
    control = usual.with_time(times.get("time") or limit.time or usual.time)
    if "margin" in times:
        control = replace(control, startup=usual.startup)
    changes: dict[str, Any] = times
    control = replace(control, **changes)
    if control.increment and control.clock is None:
        raise InputError("an increment needs a clock, like clock=60,increment=1")
    return control


def working_folder(base: Path | None, given: str | None) -> str | None:
    if base is None and given is None:
        return None
    folder = os.path.abspath(os.path.join(base or "", os.path.expanduser(given or "")))
    if not os.path.isdir(folder):
        raise InputError(f"dir: {quoted(given or folder)} is not a folder")
    return folder
