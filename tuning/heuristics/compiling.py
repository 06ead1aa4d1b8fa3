"""Turning a function that scores boards into `Weights` that give exactly the same scores.

1. Solve for a model's unknowns from the function's scores, and verify them on fresh boards.
2. Do so at a few other values of the function's numbers. Unknowns that are equal or opposite at
   all those values are tied into one feature of a custom family.
3. A few boards now settle the weights at any values. If the weights are linear in the values, as
   they usually are, not even those boards need to be scored.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import linalg

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import MAX_EVALUATION, SECTION_PREFIX, Floats, Tables, base_names
from tuning.heuristics.boards import Boards, played_boards, random_boards, recolorings
from tuning.heuristics.models import Model, models, settling

Values = Mapping[str, Any]
Ask = Callable[[Values, Boards], Floats]

_NO_SUM = "its score is not exactly a sum over lines and squares"
_FIRST_BOARDS, _FRESH_BOARDS, _SPARE_BOARDS = 40, 600, 12
_SOLVED_TRIALS = 2  # the others only verify
_NOISE = 1e-9  # of floats, as a share of the largest score
_MOST_TUPLE_UNITS = 32_000
_FINEST = 0.01  # the unit for values that are not round, as a share of the author's least score
# The numbers of units to a point of score that may make the scores whole numbers.
_SCALES = np.outer([1, 2, 3, 4, 6, 8, 12, 16, 24, 840, 1024], 10.0 ** np.arange(-9, 10)).ravel()


class Inexact(InputError):
    """The message says why a function cannot play as tables."""


class Compiled:
    """A function's tables at the values `start`, and at any that are like the `trials`."""

    def __init__(
        self, game: Game, ask: Ask, start: Values, trials: Sequence[Values], sees_view: bool
    ) -> None:
        fours = ask(start, recolorings(game, 10)).reshape(-1, 4)
        if not _same(fours[:, 0] + fours[:, 3], fours[:, 1] + fours[:, 2]):
            raise Inexact(_NO_SUM)
        self._start, self._trials = start, trials
        model, solutions = _solved(game, ask, [start, *trials[:_SOLVED_TRIALS]], sees_view)
        groups, self._at_start = _tied(solutions)
        if not groups.size:
            raise Inexact("it scores every board as zero")
        self._set_family(model, groups)

        counts = model.counts(model.boards) @ groups
        rows, spare = settling(counts), random_boards(game, _SPARE_BOARDS, seed=2)
        self._boards = Boards(
            *map(np.concatenate, zip(model.boards.part(rows), spare, strict=True))
        )
        self._counts = np.vstack([counts[rows], model.counts(spare) @ groups])
        self._factors = linalg.lu_factor(counts[rows])
        self._slopes: dict[str, Floats] | None = None
        measured = [self._measured(ask, values) for values in trials]
        with suppress(InputError):  # then each candidate is measured
            self._slopes = self._linear(ask, measured)
        for values in (start, *trials[:1]):
            self.weights(ask, values)

    def weights(self, ask: Ask, values: Values) -> Weights:
        if values == self._start:
            return self._as_weights(self._at_start)
        predicted = self._slopes and self._predicted(self._slopes, values)
        return self._as_weights(predicted[0] if predicted else self._measured(ask, values))

    def _measured(self, ask: Ask, values: Values) -> Floats:
        scores = ask(values, self._boards)
        tied = linalg.lu_solve(self._factors, scores[:-_SPARE_BOARDS])
        if not _same(self._counts @ tied, scores):
            raise Inexact(f"at other values, {_NO_SUM}")
        return tied

    def _linear(self, ask: Ask, measured: list[Floats]) -> dict[str, Floats] | None:
        """What a step of 1 in each number adds to the weights, if that explains all trials."""
        slopes = {}
        for name, start in self._start.items():
            if others := {values[name] for values in self._trials} - {start}:
                if isinstance(start, str):
                    return None
                moved = self._measured(ask, {**self._start, name: max(others)})
                slopes[name] = (moved - self._at_start) / (max(others) - start)
        for values, tied in zip(self._trials, measured, strict=True):
            if not _same(self._predicted(slopes, values)[0], tied):
                return None
        return slopes

    def _predicted(self, slopes: dict[str, Floats], values: Values) -> list[Floats]:
        """The weights, or an empty list for values beyond those that were tried."""
        tied = self._at_start
        for name in values.keys() | self._start.keys():
            tried: list[Any] = [one.get(name) for one in (self._start, *self._trials)]
            if name in slopes and name in values and min(tried) <= values[name] <= max(tried):
                continue
            if values.get(name) != tried[0]:
                return []
        return [tied + sum(slopes[name] * (values[name] - self._start[name]) for name in slopes)]

    def _set_family(self, model: Model, groups: Floats) -> None:
        family = model.family(groups)
        self._blank = Weights(model.game, custom=[family])
        names = base_names(self._blank)
        self._places = np.array([names.index(f"{family.name}.{one.name}") for one in family.terms])
        self._group_of = np.array([int(term.name.split("_")[0]) for term in family.terms])
        self._is_tuple = np.array([one.section.startswith(SECTION_PREFIX) for one in family.terms])
        self._base = len(names)

    def _as_weights(self, tied: Floats) -> Weights:
        """Each weight is a whole number of the tables' units, so that equal scores stay equal."""
        values = tied[self._group_of]
        tables = Tables(self._with(values), self._blank.game)
        in_states, in_tuples = (
            np.abs(values[mask]).max(initial=0) for mask in (~self._is_tuple, self._is_tuple)
        )
        taken = 2 * tables.states.per_position * in_states
        most = 0.9 / max(
            (taken + tables.tuple_bound) / MAX_EVALUATION, in_tuples / _MOST_TUPLE_UNITS, 1e-100
        )
        scales = _SCALES[most >= _SCALES]
        units = np.outer(scales, tied)
        is_whole = (np.abs(units - np.rint(units)) <= _NOISE * np.abs(units).max(1)[:, None]).all(1)
        least = np.abs(self._at_start[self._at_start != 0]).min(initial=np.inf)
        if not is_whole.any() and 1 / most > _FINEST * least:
            raise Inexact("its scores differ too much in size for the tables' whole numbers")
        scale = scales[is_whole].max() if is_whole.any() else most
        weights = self._with(np.rint(values * scale) / scale)
        taken = 2 * tables.states.per_position * np.rint(in_states * scale) / scale
        weights.headroom = MAX_EVALUATION / (scale * (1 + 1e-12)) - taken  # the tables round down
        return weights

    def _with(self, values: Floats) -> Weights:
        """The defensive weights cancel the opponent's view, which a family usually subtracts."""
        base = np.zeros(self._base)
        base[self._places] = values
        return self._blank.with_array(np.concatenate([base, -base, -base]))


def _solved(game: Game, ask: Ask, values: list[Values], sees_view: bool) -> tuple[Model, Floats]:
    """The first model that is exact at all these values, and its [unknown, values]."""
    for model in models(game, sees_view):
        solutions = []
        for one in values:
            solutions.append(model.solve(ask(one, model.boards)))
            count = _FRESH_BOARDS // len(solutions) ** 2
            fresh, played = random_boards(game, count, seed=1), played_boards(game, _FRESH_BOARDS)
            parts = [fresh.part(slice(_FIRST_BOARDS)), fresh.part(slice(_FIRST_BOARDS, None))]
            parts.append(played.part(slice(count)))
            if not all(_same(model.counts(part) @ solutions[-1], ask(one, part)) for part in parts):
                break
        else:
            return model, np.transpose(solutions)
    raise Inexact(_NO_SUM)


def _tied(solutions: Floats) -> tuple[Floats, Floats]:
    """[unknown, group], which holds each unknown's sign in its group, and the groups' values."""
    noise = _NOISE * np.abs(solutions).max(axis=0)
    solutions = np.where(np.abs(solutions) > noise, solutions, 0)
    left, groups, values = solutions.any(axis=1), [], []
    while left.any():
        first = solutions[left.argmax()]
        equal, opposite = ((np.abs(solutions - one) <= noise).all(1) for one in (first, -first))
        groups.append(left * np.where(equal, 1.0, -1.0 * opposite))
        values.append(first[0])
        left &= ~(equal | opposite)
    return np.transpose(groups), np.array(values)


def _same(ones: Floats, others: Floats) -> bool:
    return bool((np.abs(ones - others) <= _NOISE * np.abs(others).max(initial=0)).all())


def trials_within(tables: Mapping[str, Mapping[str, Any]]) -> list[Values]:
    """Values from all over a study's `[parameters]`: six at random, the lowest and the highest."""
    shares = [*np.random.default_rng(0).random((6, len(tables))), *np.indices((2, len(tables)))[0]]
    return [dict(zip(tables, map(_value_at, tables.values(), row), strict=True)) for row in shares]


def _value_at(table: Mapping[str, Any], share: float) -> Any:
    if "choices" in table:
        return table["choices"][round(share * (len(table["choices"]) - 1))]
    if table.get("step") == 0:
        value = table["start"]
    elif table.get("log") and 0 < share < 1:
        value = table["min"] * (table["max"] / table["min"]) ** share
    else:
        value = table["min"] * (1 - share) + table["max"] * share
    return round(value) if table.get("integer") else float(value)
