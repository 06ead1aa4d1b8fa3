"""An engine's parameters as users declare them: in tables, or in an SPSA list."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ck_engine import InputError
from ck_engine.errors import located, quoted, unknown
from ck_engine.text import lowercase_keys, read_text

MAX_PARAMETERS = 1000
NAME = r"[^\W\d][\w.\[\]-]{0,99}"
_NUMBERS = ("start", "min", "max", "step", "rate")
_SWITCHES = ("integer", "log")
_LARGEST = 1e15
_MOST_CHOICES = 32

Tables = dict[str, dict[str, Any]]


def checked_tables(given: Any) -> Tables | str | None:
    """A study's `parameters`. A path is left to be read later."""
    if given is None or isinstance(given, str | Path):
        return None if given is None else str(given).strip()
    if not isinstance(given, Mapping):
        raise InputError("must be a table of parameters, or the path of an SPSA list")
    if len(given) > MAX_PARAMETERS:
        raise InputError(f"more than the limit of {MAX_PARAMETERS:,}")
    tables = {
        str(name).strip(): _checked(str(name).strip(), table) for name, table in given.items()
    }
    if len(tables) < len(given):
        raise InputError("a name is given twice")
    return tables


def read_spsa_list(path: Path) -> Tables:
    """Read fishtest's `name,start,min,max,c_end,r_end`, or OpenBench's, which adds a type."""
    tables: Tables = {}
    if (text := read_text(path, megabytes=1)).lstrip().startswith(("{", "[")):
        raise InputError(
            f"{path}: JSON and TOML are not read here, only the lists of fishtest and OpenBench, "
            "with lines like name,start,min,max,c_end,r_end; or write [parameters] in the study"
        )
    for number, line in enumerate(text.splitlines(), start=1):
        fields = re.findall(r"""[^\s,;"']+""", line.partition("#")[0])
        is_title = not tables and not any(map(_is_number, fields))
        if not fields or is_title:
            continue
        with located(f"{path}, line {number}"):
            if _is_total(fields, tables):
                continue
            name, table = _spsa_line(fields)
            if name in tables:
                raise InputError(f"{quoted(name)} is given twice")
            tables[name] = _checked(name, table)
    if not tables:
        raise InputError(f"{path}: lists no parameters")
    return tables


def _is_total(fields: list[str], tables: Tables) -> bool:
    """Whether a line is a spreadsheet's row of sums. Only a parameter's line has a type."""
    words = " ".join(field for field in fields if not _is_number(field)).lower().rstrip(":")
    if not (tables and re.fullmatch(r"(grand |sub)?(totals?|sums?|average|mean)", words)):
        return False
    numbers = [float(field) for field in fields if _is_number(field)]
    starts = sum(table["start"] for table in tables.values())
    starts /= len(tables) if words in ("average", "mean") else 1
    if len(numbers) == len(_NUMBERS) and abs(numbers[0] - starts) > len(tables) / 2:
        raise InputError(
            f"{quoted(fields[0])} could be a row of sums or averages; delete the line, or write "
            "int or float after the name if it is a parameter"
        )
    return True


def _spsa_line(fields: list[str]) -> tuple[str, dict[str, Any]]:
    name, *rest = fields
    kind = rest.pop(0).lower() if rest and rest[0].lower() in ("int", "float") else None
    form = "a line is a one-word name, perhaps int or float, then start, min, max, c_end, r_end"
    for field in rest:
        if not _is_number(field):
            raise InputError(f"{quoted(field)} is not a number; {form}")
    if len(rest) != len(_NUMBERS):
        raise InputError(f"has {len(rest)} numbers (a comma always separates two); {form}")
    table: dict[str, Any] = dict(zip(_NUMBERS, map(float, rest), strict=True))
    # fishtest sends integers, even where a list from an earlier tune has fractions.
    table["integer"] = kind != "float"
    if kind is None and table["start"] % 1 and table["max"] - table["min"] < 2:
        raise InputError(f"fishtest's parameters are integers; write float after {quoted(name)}")
    if table["integer"] and all(map(math.isfinite, table.values())):
        table["min"], table["max"] = math.ceil(table["min"]), math.floor(table["max"])
        table["start"] = math.floor(table["start"] + 0.5)
    return name, table


def _checked(name: str, given: Any) -> dict[str, Any]:
    with located(quoted(name)):
        if not re.fullmatch(NAME, name):
            raise InputError("a name begins with a letter, and has letters, digits and _ . - [ ]")
        if not isinstance(given, Mapping):
            raise InputError("must be a table, like { start = 1, min = 0, max = 10 }")
        table = lowercase_keys(list(given.items()))
        if "choices" in table or isinstance(table.get("start"), bool):
            return _checked_choice(table)
        for key, value in table.items():
            if key in _NUMBERS:
                table[key] = _number(key, value)
            elif key not in _SWITCHES:
                raise unknown("key", key, (*_NUMBERS, *_SWITCHES))
            elif not isinstance(value, bool):
                raise InputError(f"{key} must be true or false, not {quoted(value)}")
        _check_range(table)
    return table


def _checked_choice(table: dict[str, Any]) -> dict[str, Any]:
    for key in table.keys() - {"start", "choices"}:
        raise InputError(f"is a choice, so it takes only start and choices, not {quoted(key)}")
    choices = table.get("choices", [False, True])
    is_list = isinstance(choices, list | tuple) and 1 <= len(choices) <= _MOST_CHOICES
    if not (is_list and all(map(_is_plain, choices)) and len(set(choices)) == len(choices)):
        raise InputError(f"its choices must be 1 to {_MOST_CHOICES} different words or numbers")
    if table.get("start") not in choices:
        raise InputError(f"needs a start that is among its choices, {quoted(list(choices))}")
    return {"start": choices[choices.index(table["start"])], "choices": list(choices)}


def _is_plain(choice: Any) -> bool:
    if isinstance(choice, str):
        return choice.isprintable()
    return isinstance(choice, int | float) and abs(choice) <= _LARGEST


def _check_range(table: dict[str, Any]) -> None:
    for key in ("start", "min", "max"):
        if key not in table:
            raise InputError(f"needs a {key}")
        if table.get("integer") and table[key] % 1:
            raise InputError(f"is an integer, but its {key} is {table[key]:g}")
    start, low, high = table["start"], table["min"], table["max"]
    if not low <= start <= high:
        raise InputError(f"starts at {start:g}, outside its range from {low:g} to {high:g}")
    if table.get("log") and low <= 0:
        raise InputError("is on a log scale, so its min must be above zero")
    for key in ("step", "rate"):
        if table.get(key, 0) < 0:
            raise InputError(f"its {key} cannot be negative")


def _number(key: str, value: Any) -> float:
    if not (_is_number(str(value)) and abs(float(value)) <= _LARGEST):
        raise InputError(f"{key} must be a number up to {_LARGEST:g}, not {quoted(value)}")
    return float(value)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
