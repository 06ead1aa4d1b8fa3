"""The weights file: JSON that carries everything an engine needs, and no code."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ck_engine.errors import InputError, quoted, unknown
from ck_engine.evaluation.family import FamilyTable
from ck_engine.evaluation.views import Term
from ck_engine.evaluation.weights import Weights
from ck_engine.game.rules import Game
from ck_engine.text import line_of, parse_json, read_text, write_text

FORMAT = 1
FILE_NAME = "weights.json"
MAX_MEGABYTES = 64
_KEYS = ("format", "game", "other_games", "source", "weights", "custom")
_KINDS = {int: "a whole number", str: "text", list: "a list", dict: "an object in braces"}

T = TypeVar("T")


def read_weights(path: Path) -> Weights:
    if path.is_dir():
        path = path / FILE_NAME
    text = read_text(path, MAX_MEGABYTES)
    try:
        return from_document(parse_json(text))
    except InputError as error:
        # The JSON parser keeps no positions, so look for the key that the message quotes.
        key = re.search(r"'(.+?)'", str(error))
        line = line_of(text, rf'"\s*{re.escape(key[1])}\s*"\s*:') if key else ""
        raise InputError(f"{path}{line}: {error}") from None


def write_weights(weights: Weights, path: Path) -> None:
    document = to_document(weights)
    custom = document.pop("custom", None)
    text = json.dumps(document, indent=2, ensure_ascii=False)
    if custom:  # one line, since its long lists of numbers would bury the weights
        text = text.removesuffix("\n}") + f',\n  "custom": {json.dumps(custom)}\n}}'
    if len(text) > MAX_MEGABYTES << 20:
        raise InputError(f"{path}: the custom families exceed the limit of {MAX_MEGABYTES} MB")
    write_text(path, text + "\n")


def to_document(weights: Weights) -> dict[str, Any]:
    document = {"format": FORMAT, "game": str(weights.game), "source": weights.source}
    if len(weights.games) > 1:
        document["other_games"] = [str(game) for game in weights.games[1:]]
    document["weights"] = weights.nonzero()
    if weights.custom:
        document["custom"] = [_table_document(table) for table in weights.custom]
    return document


def from_document(document: Any) -> Weights:
    if not isinstance(document, dict):
        raise InputError("a weights file is a JSON object with format, game and weights")
    version = document.get("format", FORMAT)
    if isinstance(version, int) and version != FORMAT:
        raise InputError(
            f"format {quoted(version)} is not known to this release, which reads format {FORMAT}"
        )
    for key in document.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    _field(document, "format", int)
    games = [_field(document, "game", str), *map(str, _field(document, "other_games", list, []))]
    custom = [_table(entry) for entry in _field(document, "custom", list, [])]
    source = document.get("source") or {}
    source = source if isinstance(source, dict) else {"note": source}
    return Weights(games, _field(document, "weights", dict), custom, source)


def _field(document: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    value = document.get(key, default)
    if value is None:
        raise InputError(f"{key!r} is missing")
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"{key!r} must be {_KINDS[kind]}")
    return value


def _table_document(table: FamilyTable) -> dict[str, Any]:
    features = {
        term.name: {
            "meaning": term.meaning,
            "guess": term.guess,
            "states": term.states.tolist(),
            "values": term.values.tolist(),
        }
        for term in table.terms
    }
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
            )
            for name, term in entry["features"].items()
        )
        name, game = str(entry["family"]), str(entry["game"])
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise InputError("the 'custom' section is damaged") from None
    return FamilyTable(name, Game.parse(game), terms)
