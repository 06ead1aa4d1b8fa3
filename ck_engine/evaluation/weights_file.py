"""The weights file: JSON that carries everything an engine needs, and no code."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ck_engine.errors import InputError, quoted, unknown
from ck_engine.evaluation.family import FamilyTable
from ck_engine.evaluation.states.kind import SHARED, Term
from ck_engine.game.rules import Game
from ck_engine.text import line_of, parse_json, read_text

FORMATS = (1, 2, 3)  # format 2 adds tuples, and 3 search settings
FILE_NAME = "weights.json"
MAX_MEGABYTES = 64
_KEYS = ("format", "game", "other_games", "source", "searcher", "weights", "custom", "tuples")
_KINDS = {int: "a whole number", str: "text", list: "a list", dict: "an object in braces"}

T = TypeVar("T")


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A file's document. Errors in using it get the file's name and line."""
    if path.is_dir():
        path = path / FILE_NAME
    text = read_text(path, MAX_MEGABYTES)
    try:
        yield parse_json(text)
    except InputError as error:
        # The JSON parser keeps no positions, so look for the key that the message quotes.
        key = re.search(r"'(.+?)'", str(error))
        line = line_of(text, rf'"\s*{re.escape(key[1])}\s*"\s*:') if key else ""
        raise InputError(f"{path}{line}: {error}") from None


def text_of(document: dict[str, Any]) -> str:
    # These get one line each, since their long lists of numbers would bury the weights.
    bulky = [key for key in ("custom", "tuples") if key in document]
    head = {key: value for key, value in document.items() if key not in bulky}
    text = json.dumps(head, indent=2, ensure_ascii=False).removesuffix("\n}")
    for key in bulky:
        text += f',\n  "{key}": {json.dumps(document[key], separators=(",", ":"))}'
    if len(text) > MAX_MEGABYTES << 20:
        raise InputError(f"the weights exceed the limit of {MAX_MEGABYTES} MB")
    return text + "\n}\n"


def document_of(
    games: list[str],
    values: dict[str, float],
    custom: Sequence[FamilyTable],
    source: dict[str, Any],
    tuples: dict[str, Any],
    searcher: dict[str, float],
) -> dict[str, Any]:
    """`tuples` has each shape's weights, in the order of their names."""
    # A file without search settings stays readable to the releases that know none.
    document: dict[str, Any] = {"format": 3 if searcher else 2, "game": games[0], "source": source}
    if games[1:]:
        document["other_games"] = games[1:]
    if searcher:
        document["searcher"] = searcher
    document["weights"] = values
    if custom:
        document["custom"] = [_table_document(table) for table in custom]
    if tuples:
        document["tuples"] = {
            shape: [int(value) if value.is_integer() else value for value in array.tolist()]
            for shape, array in tuples.items()
        }
    return document


def contents_of(document: Any) -> tuple[Any, ...]:
    """What a file holds, in the order that `Weights` and `document_of` take it."""
    if not isinstance(document, dict):
        raise InputError("a weights file is a JSON object with format, game and weights")
    version = document.get("format", 1)
    if isinstance(version, int) and version not in FORMATS:
        raise InputError(
            f"format {quoted(version)} is not known to this release, which reads formats up to "
            f"{FORMATS[-1]}"
        )
    for key in document.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    _field(document, "format", int)
    games = [_field(document, "game", str), *map(str, _field(document, "other_games", list, []))]
    custom = [_table(entry) for entry in _field(document, "custom", list, [])]
    source = document.get("source") or {}
    source = source if isinstance(source, dict) else {"note": source}
    tuples, searcher = (_field(document, key, dict, {}) for key in ("tuples", "searcher"))
    return games, _field(document, "weights", dict), custom, source, tuples, searcher


def _field(document: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    value = document.get(key, default)
    if value is None:
        raise InputError(f"{key!r} is missing")
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"{key!r} must be {_KINDS[kind]}")
    return value


def _table_document(table: FamilyTable) -> dict[str, Any]:
    features = {}
    for term in table.terms:
        features[term.name] = {
            "meaning": term.meaning,
            "guess": term.guess,
            "states": term.states.tolist(),
            "values": term.values.tolist(),
        }
        if term.section != SHARED:
            features[term.name]["section"] = term.section
    return {"family": table.name, "game": str(table.game), "features": features}


def _table(entry: Any) -> FamilyTable:
    try:
        terms = tuple(
            Term(
                name,
                str(term["meaning"]),
                float(term["guess"]),
                np.array(term["states"])
                .astype(np.int64, casting="safe")
                .reshape(len(term["states"])),
                np.array(term["values"], float).reshape(len(term["values"])),
                str(term.get("section", SHARED)),
            )
            for name, term in entry["features"].items()
        )
        name, game = str(entry["family"]), str(entry["game"])
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise InputError("the 'custom' section is damaged") from None
    return FamilyTable(name, Game.parse(game), terms)
