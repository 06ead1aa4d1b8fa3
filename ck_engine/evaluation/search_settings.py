"""The numbers that steer a search with no depth limit. Weights carry those that are not the usual.

A *swing* is the typical difference between the scores of two sensible moves in one position.
Settings count scores in swings, and so carry over between weights of any size.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from ck_engine.errors import InputError, quoted, unknown
from ck_engine.game.rules import Game

# Without gravity, on boards with more squares than this, a search does not try every move.
SMALL_BOARD = 36

Settings = dict[str, float]


class Setting(NamedTuple):
    """The type of `plain`, the value in a search to a fixed depth, is the type of all values."""

    technique: str
    plain: float
    least: float
    most: float
    large_only: bool = False  # it applies only to large boards without gravity


# docs/games.md says what each one does.
SETTINGS = {
    "quiescence": Setting("quiescence", True, False, True),
    "reduction": Setting("reductions", 0.0, 0, 100),
    "lateness": Setting("late moves", 0.0, 0, 10),
    "razoring": Setting("razoring", 0.0, 0, 100),
    "moves": Setting("move count", 9, 1, 400, large_only=True),
    "growth": Setting("move count", 0.0, 0, 100, large_only=True),
    "defenses": Setting("defenses", False, False, True, large_only=True),
    "fours": Setting("fours", 1, 0, 20, large_only=True),
    "killer": Setting("ordering", 0, 0, 1000, large_only=True),
    "attack2": Setting("ordering", 80, 0, 200, large_only=True),
    "attack3": Setting("ordering", 15, 0, 200, large_only=True),
    "block2": Setting("ordering", 64, 0, 200, large_only=True),
    "block3": Setting("ordering", 12, 0, 200, large_only=True),
    "attack4": Setting("ordering", 0, 0, 200, large_only=True),
    "block4": Setting("ordering", 0, 0, 200, large_only=True),
    "steepness": Setting("reductions", 0.0, 0, 1),
    "window": Setting("aspiration", 0.0, 0, 100),
    "threes": Setting("threes", 0.0, 0, 20, large_only=True),
    "blocks": Setting("free blocks", False, False, True, large_only=True),
    "recall": Setting("recall", False, False, True, large_only=True),
    "doubt": Setting("doubt", 0.0, 0, 0.5, large_only=True),
    "history": Setting("history", 0, 0, 500, large_only=True),
}
PLAIN = {name: setting.plain for name, setting in SETTINGS.items()}

# The result of the study in experiments/studies/searcher/, rounded.
_WITH_GRAVITY = {"reduction": 3.0, "lateness": 0.31}
# The nine that the gomoku study in that folder tunes are its candidate, rounded. Their gain showed
# only in long searches, so judge a change with experiments/gomoku.py at 100 ms, and not by a few
# thousand nodes. The six weights of the ordering are the result of experiments/ordering.py.
_ON_LARGE_BOARDS = {
    "reduction": 1.54,
    "lateness": 0.058,
    "razoring": 1.2,
    "moves": 9,
    "growth": 1.93,
    "defenses": True,
    "fours": 10,
    "killer": 40,
    "attack2": 45,
    "attack3": 22,
    "attack4": 10,
    "block2": 42,
    "block3": 17,
    "block4": 5,
    "steepness": 0.058,
    "window": 0.8,
    "threes": 1.5,
    "blocks": True,
    "recall": True,
    "doubt": 0.32,
    "history": 114,
}


def is_large(game: Game) -> bool:
    return not game.gravity and game.area > SMALL_BOARD


def usual_settings(game: Game) -> Settings:
    return PLAIN | (_WITH_GRAVITY if game.gravity else _ON_LARGE_BOARDS if is_large(game) else {})


def checked_settings(given: Mapping[str, Any]) -> Settings:
    """The same settings, each of its own type, in the order of SETTINGS."""
    for name in given:
        if name not in SETTINGS:
            raise unknown("search setting", str(name), SETTINGS)
    return {name: _checked(name, given[name]) for name in SETTINGS if name in given}


def _checked(name: str, value: Any) -> float:
    _, plain, least, most, _ = SETTINGS[name]
    kind = type(plain)
    is_number = isinstance(value, Real) and (kind is bool or not isinstance(value, bool))
    if is_number and least <= value <= most and kind(value) == value:
        return kind(value)
    wanted = f"a {'whole ' * (kind is int)}number from {least} to {most}"
    raise InputError(
        f"{name} must be {'true or false' if kind is bool else wanted}, not {quoted(value)}"
    )
