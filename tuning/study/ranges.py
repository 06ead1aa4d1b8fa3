"""Choosing a heuristic's numbers, and a range for each, from what they do to its scores."""

import logging
import math
import operator
import statistics
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ck_engine import Game, InputError
from ck_engine.errors import located
from ck_engine.text import lowercase_keys
from tuning.arena.screening import names_side, screen
from tuning.heuristics.compiling import trials_within
from tuning.heuristics.literals import Literal
from tuning.optimizers.tunable import declared
from tuning.players.heuristic import HeuristicPlayer
from tuning.players.probes import probes
from tuning.players.user_code import place
from tuning.study.own_engine import value_text
from tuning.study.parameters import Tables, checked_tables

_POSITIONS = 40
_REACH = 4  # a range's half-width in units of its weight's size, or else its largest factor
_RARE_POSITIONS, _FEWEST_POSITIONS = 200, 10  # on which a literal is tried
_FRACTION = 0.09  # of a literal, by which it is nudged
_FACTOR = 8  # between a literal and each end of its range
_WHOLE_FROM = 20  # a whole literal of this size stays whole
_HUGE = 1000  # and so do all beside one of this size, which leaves tables no room for fractions
_NUDGE = 1e-6
_LARGEST = 1e14  # a larger default stands for infinity

log = logging.getLogger(__name__)


def with_guesses(player: HeuristicPlayer, game: Game, given: Tables) -> Tables:
    """A table for each numeric or boolean default, or else for each weight among its literals.

    The tables that are `given` win.
    """
    with located("parameters"):
        given = {name: lowercase_keys(list(table.items())) for name, table in given.items()}
        player.with_values(dict.fromkeys(given, 0))  # refuses a name that the function lacks
        keywords, literals = player.keywords, player.literals
        starts = {
            name: np.asarray(keyword.default).item()
            for name, keyword in keywords.items()
            if _is_number(keyword.default) or (name in given and isinstance(keyword.default, str))
        }
        for name, table in given.items():
            default = literals[name].value if name in literals else starts.get(name)
            starts[name] = _start(name, table, default)
    screen(player := player.with_values(starts), game)
    guesser, tables, notes = _Guesser(player, game), {}, []
    sides = [name for name in starts if name in keywords and guesser.is_side(name)]
    found = {} if starts.keys() - literals.keys() - {*sides} else _weights_among(player, game)
    starts = {name: one.value for name, one in found.items()} | starts
    if not starts.keys() - {*sides}:
        how = "list its numbers in [parameters]"
        how = (
            how if player.code.project else "name it as FILE.py:FUNCTION to tune those in its code"
        )
        raise InputError(
            f"heuristic: {player.name} has nothing to tune; give it keyword arguments with numbers "
            f"as their defaults, like evaluate(board, center=3), or {how}"
        )
    for name, start in starts.items():
        table = {"start": start} | given.get(name, {})
        if name not in given and name in sides:
            log.warning("%s names the side to score, so it is held at 1.", name)
            tables[name] = table | {"min": 1, "max": 1, "integer": True}
            continue
        if not (isinstance(start, bool | str) or "choices" in table):
            is_typed = name in keywords and keywords[name].annotation in (int, "int")
            if name in found and start:
                guess = _around(start, table, max(abs(one.value) for one in found.values()))
            elif table.get("integer", is_typed or guesser.is_count(name)):
                guess = guesser.count_range(name)
            else:
                guess = guesser.real_range(name)
            if table.keys() & {"min", "max"}:
                guess.pop("log", None)
            table = guess | table
        if name not in literals and not given.get(name, {}).keys() & {"min", "max", "choices"}:
            notes.append(_describe(name, table))
        tables[name] = table
    with located("parameters"):
        checked = checked_tables(tables)
    if notes:
        log.warning(
            "Guessed ranges, which a study file's [parameters] can override: %s.", "; ".join(notes)
        )
    assert isinstance(checked, dict)
    if rows := [_row(name, literals[name], checked[name]) for name in checked if name in literals]:
        title = "Tuning these numbers. A study file's [parameters] can add, drop or bound any:"
        log.warning("%s", "\n".join([title, *rows]))
    return checked


def within(player: HeuristicPlayer, tables: Tables) -> HeuristicPlayer:
    """The player, whose one compilation then serves all values in these ranges."""
    start = {one.name: one.start for one in declared(tables)}
    return replace(player, trials=[start, *trials_within(tables)])


def _weights_among(player: HeuristicPlayer, game: Game) -> dict[str, Literal]:
    """The literals that move some scores more than others, and further the more they are nudged.

    A size breaks the function instead, and a piece's code changes the scores all at once.
    """
    boards, player = probes(game, _RARE_POSITIONS)[::2], replace(player, values={})
    scores = list(player.scores(game, boards))

    def changes(name: str, value: float) -> Iterator[float]:
        return map(operator.sub, player.with_values({name: value}).scores(game, boards), scores)

    def is_weight(name: str, value: float) -> bool:
        with suppress(InputError):
            small: list[float] = []
            for change in changes(name, value * (1 + _FRACTION)):
                small.append(change)
                if len(small) >= _FEWEST_POSITIONS and not math.isclose(max(small), min(small)):
                    large = islice(changes(name, value * (1 + 2 * _FRACTION)), len(small))
                    return sum(map(abs, large)) > 1.3 * sum(map(abs, small))
        return False

    likely = {name: one for name, one in player.literals.items() if one.is_likely}
    return {name: one for name, one in likely.items() if is_weight(name, one.value)}


def _around(start: float, table: Mapping[str, Any], largest: float) -> dict[str, Any]:
    """An author's weights may span powers of ten, so each keeps its sign and its own size."""
    are_whole = not any(isinstance(value, float) and value % 1 for value in table.values())
    is_whole = table.get("integer", are_whole and (abs(start) >= _WHOLE_FROM or largest >= _HUGE))
    factors = (1 / _FACTOR, _FACTOR) if start > 0 else (_FACTOR / 2, 1 / _FACTOR)
    low, high = (_rounded(start * factor) for factor in factors)
    if is_whole:
        return {"min": math.ceil(low), "max": math.floor(high), "integer": True, "log": start > 0}
    return {"min": low, "max": high, "log": start > 0}


def _row(name: str, literal: Literal, table: Mapping[str, Any]) -> str:
    is_held = table.get("step") == 0 or table.get("min", 0) == table.get("max", 1)
    span = "held" if is_held else _describe("", table).strip()
    where = place(str(literal.file), literal.node.lineno)
    return f"  {where}: {name} = {value_text(table['start'])}, {span}"


def _start(name: str, table: Mapping[str, Any], default: Any) -> Any:
    start = table.get("start", default)
    if not (_is_number(start) or (isinstance(start, str) and "choices" in table)):
        raise InputError(f"{name!r} needs a number as its start, or else choices")
    # A run's own study file has every start as a float, and a count must not be given one.
    return int(start) if isinstance(start, float) and table.get("integer") else start


class _Guesser:
    """Tries other values on some positions from random games."""

    def __init__(self, player: HeuristicPlayer, game: Game) -> None:
        self._player, self._game = player, game
        self._positions = probes(game, _POSITIONS)[::2]
        self._starts: dict[str, Any] = dict(player.values)
        self._scores = np.array(list(player.scores(game, self._positions)))
        sizes = [abs(start) for start in self._starts.values() if type(start) in (int, float)]
        self._usual_size = statistics.median_low([size for size in sizes if size] or [1])

    def is_side(self, name: str) -> bool:
        """Such an argument is compared with the pieces, or else turns the whole score around."""
        if type(self._starts[name]) is not int or self._starts[name] != 1:
            return False
        is_sign = len(self._starts) > 1 and self._are_near_start(-self._scores_with(name, -1))
        return (is_sign or self.is_count(name)) and names_side(self._player, self._game, name)

    def is_count(self, name: str) -> bool:
        """Whether it is an int that breaks when nudged, as in `range(n)` or `pieces == n`."""
        start = self._starts[name]
        nudged = (self._scores_with(name, start + sign * _NUDGE) for sign in (-1, 1))
        return isinstance(start, int) and not all(map(self._are_near_start, nudged))

    def count_range(self, name: str) -> dict[str, Any]:
        start, ends = int(self._starts[name]), []
        reach = max(abs(start), 2)
        for end in (1 if start > 0 else start - reach, start + reach):
            while end != start and np.isnan(self._scores_with(name, end)).any():
                end = start + int((end - start) * 2 / 3)
            ends.append(end)
        return {"min": ends[0], "max": ends[1], "integer": True}

    def real_range(self, name: str) -> dict[str, Any]:
        """A weight may have the wrong sign, or be far too small. Other numbers keep their sign."""
        start = self._starts[name]
        reach = _REACH * max(abs(start), self._usual_size)
        low, high = _rounded(start - reach), _rounded(start + reach)
        share = (start - low) / (high - low)
        with np.errstate(all="ignore"):
            line = (1 - share) * self._scores_with(name, low) + share * self._scores_with(
                name, high
            )
        if self._are_near_start(line):
            return {"min": low, "max": high}
        low, high = sorted(map(_rounded, (start / _REACH, start * _REACH) if start else (-1, 1)))
        return {"min": low, "max": high} | ({"log": True} if start > 0 else {})

    def _scores_with(self, name: str, value: float) -> np.ndarray:
        """NaN if the function fails with that value."""
        try:
            player = self._player.with_values({name: value})
            return np.array(list(player.scores(self._game, self._positions)))
        except InputError:
            return np.full(len(self._positions), math.nan)

    def _are_near_start(self, scores: np.ndarray) -> bool:
        return np.allclose(scores, self._scores, rtol=1e-4, atol=1e-3)


def _is_number(value: Any) -> bool:
    is_real = isinstance(value, int | float | np.integer | np.floating | np.bool_)
    return is_real and -_LARGEST < value < _LARGEST


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _describe(name: str, table: Mapping[str, Any]) -> str:
    if "min" not in table:
        return f"{name} {' or '.join(map(value_text, table.get('choices', (True, False))))}"
    kind = " in whole numbers" if table.get("integer") else ""
    return f"{name} from {value_text(table['min'])} to {value_text(table['max'])}{kind}"
