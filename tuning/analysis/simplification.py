"""Small evaluations that play as nearly as they can like a large one."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import Floats, base_names, family_of, text_of, to_document
from tuning.analysis.groups import named_groups
from tuning.analysis.measuring import (
    Experiment,
    analysis_of,
)
from tuning.analysis.source import SourceLike, Subject, open_source
from tuning.arena.batch import Batch, Played
from tuning.arena.openings import SELECTION, book
from tuning.fit.least_squares import LeastSquares
from tuning.fit.logistic import log_odds_per_unit
from tuning.fit.positions import Flags, column_weights, sample, self_play
from tuning.ownership import check_replaceable, write_files
from tuning.study.settings import MIN_GAMES
from tuning.table import Table

SIZES = (5, 10, 20, 50)
GAMES, MAX_GAMES, MAX_SIZE = 24_000, 1_000_000, 500
_ROUNDS = 6
_FITTING_SHARE = 0.25  # of the games; the rest choose among the candidates
_PLIES_APART = 4
# A candidate is fitted to the game up to one of these shares of a full board.
_HORIZONS = (0.55, 0.7)
_POSITIONS_PER_GAME = 40
_RIDGE = 1e-4
_LARGEST_WEIGHTS = (9, 20, 50, 99, 200, 500, 999)
_ROUNDING_LOSS = 0.004  # of the variance that is fitted


def simplify(
    source: SourceLike,
    sizes: Iterable[int] | int | None = None,
    out: str | Path | None = None,
    *,
    families: Sequence[str] | str | None = None,
    games: int = GAMES,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    force: bool = False,
    **options: Any,
) -> Table:
    """The best evaluation found with each number of weights, and its Elo against `source`.

    The `weights` column holds them, as small whole numbers. With `out`, each is also saved in that
    folder, and `force` is as in `write_table`. `families` limits the choice to those families,
    features or prefixes. `games` is the budget for each size, and `options` are those of `ablate`.

    >>> table = simplify("untuned", [3], games=300, pairs=50, depth=1)
    >>> len(table.weights[0].nonzero())
    3
    """
    opened = open_source(source, game, depth, nodes, time)
    allowed = allowed_features(opened.game_weights, families)
    sizes = sizes_for(sizes, allowed)
    if not MIN_GAMES <= games <= MAX_GAMES:
        raise InputError(f"games must be from {MIN_GAMES} to {MAX_GAMES:,}, not {games:,}")
    if not opened.game_weights.array.any():
        raise InputError(f"{opened.name} has no weights to simplify")

    with analysis_of(opened.name, opened.run, **options) as analysis:
        analysis.book(opened.game)  # refuses bad openings now, rather than after the search
        if out is not None:
            for size in sizes:
                check_replaceable(file_of(Path(out), size), force)
            Path(out).mkdir(parents=True, exist_ok=True)
        rows, full = [], opened.player(opened.weights, "full")
        for size in sizes:
            small = _Simplifier(analysis, opened, allowed, size, games).best()
            batch = analysis.batch(opened.game, opened.player(small), full)
            (match,) = analysis.measure(f"Measuring {size} weights", [batch], 1)
            small.source = {
                "simplified_from": opened.name,
                "games": games,
                "seed": analysis.seed,
                "limit": str(opened.limit),
                "verdict": f"{match.estimate} against {opened.name}.",
            }
            if out is not None:
                write_files({file_of(Path(out), size): text_of(to_document(small))}, force)
            rows.append({"size": size, **match.row(), "weights": small})
        title = f"Few weights, against all of {opened.name}"
        note = "Elo is logistic, and intervals (95%) are for these very weights."
        chosen = list(named_groups(opened.game_weights, families)) if families else None
        caption = "Each row compares the best few weights that were found with all of them."
        conditions = {"games_to_find_each": games, "candidates": chosen}
        return analysis.table(rows, title, caption, [note], **conditions)


def allowed_features(weights: Weights, families: Sequence[str] | str | None) -> Flags:
    """Which of the base features a small evaluation may use."""
    names = base_names(weights)
    if not families:
        return np.ones(len(names), bool)
    groups = named_groups(weights, families)
    for group, members in groups.items():
        if members.isdisjoint(names):
            raise InputError(f"a small evaluation cannot use {group}")
    return np.isin(names, list(frozenset().union(*groups.values())))


def sizes_for(sizes: Iterable[int] | int | None, allowed: Flags) -> list[int]:
    """In order. The usual sizes stop at the number of features that there are."""
    most = min(MAX_SIZE, int(allowed.sum()))
    if sizes is None:
        sizes = [min(size, most) for size in SIZES]
    sizes = sorted({int(size) for size in (sizes if isinstance(sizes, Iterable) else [sizes])})
    if not (sizes and sizes[0] >= 1 and sizes[-1] <= most):
        raise InputError(f"a size is from 1 to {most} weights")
    return sizes


def file_of(folder: Path, size: int) -> Path:
    return folder / f"weights-{size}.json"


class _Simplifier:
    """Candidates imitate how the full score changes over a few moves, and then play off.

    A search compares nearby positions, so changes matter and levels do not. Each round adds the
    games of the latest candidate, which steer toward whatever it overrates.
    """

    def __init__(
        self, analysis: Experiment, source: Subject, allowed: Flags, size: int, games: int
    ) -> None:
        self._source, self._full = source, source.game_weights
        self._allowed, self._size, self._games = allowed, size, games
        self._arena, self._seed = analysis.arena, analysis.seed
        self._random = np.random.default_rng([analysis.seed, size])
        self._worth = 0.0

    def best(self) -> Weights:
        with self._arena.progress(f"Choosing {self._size} weights", self._games):
            return self._play_off(self._candidates())

    def _candidates(self) -> list[Weights]:
        count = max(round(_FITTING_SHARE * self._games / _ROUNDS), 10)
        found: dict[str, Weights] = {}
        player, problems = self._full, list[LeastSquares]()
        for number in range(_ROUNDS):
            seed = int(self._random.integers(2**31))
            (played,) = self._arena.play([self_play(player, self._source.limit, count, seed)])
            latest = self._changes(played, seed)
            if number > 1:  # the full weights' own games, in round 0, only start things off
                latest = [old + new for old, new in zip(problems, latest, strict=True)]
            problems = latest
            fitted = [self._fitted(problem) for problem in problems]
            found |= {repr(weights.nonzero()): weights for weights in fitted}
            player = fitted[number % len(fitted)]
        return list(found.values())

    def _changes(self, played: Played, seed: int) -> list[LeastSquares]:
        """For each horizon: the changes of the features, against those of the full score."""
        examples = sample(self._full, played.moves, played.points, _POSITIONS_PER_GAME, seed)
        scores, area = examples.features @ column_weights(self._full), self._full.game.area
        self._worth = self._worth or log_odds_per_unit(examples, scores)
        places = examples.groups.astype(int) * 2 * area + examples.plies
        _, later, earlier = np.intersect1d(places, places + _PLIES_APART, return_indices=True)
        # An error matters as far as the game still hangs in the balance.
        chances = expit(self._worth * (scores[later] + scores[earlier]) / 2)
        rows = (examples.features[later] - examples.features[earlier])[:, :-1]
        changes = scores[later] - scores[earlier]
        balance, plies = chances * (1 - chances), examples.plies[earlier]
        return [
            LeastSquares.of(rows, changes, np.where(plies < horizon * area, balance, balance / 50))
            for horizon in _HORIZONS
        ]

    def _fitted(self, problem: LeastSquares) -> Weights:
        spreads = problem.gram.diagonal()
        varying = np.flatnonzero((spreads > 0) & self._allowed)
        if not problem.moments[varying].any():
            raise InputError("the score or the features hardly change, so there is nothing to fit")
        problem = problem.with_ridge(_RIDGE * (spreads + 10 * np.median(spreads[varying])))
        columns = problem.best_subset(min(self._size, len(varying)), varying.tolist(), self._random)
        whole, names = _whole_numbers(problem, columns), base_names(self._full)
        values = {names[at]: float(whole[at]) for at in np.flatnonzero(whole)}
        families = set(map(family_of, values))
        custom = [table for table in self._full.custom if table.name in families]
        return Weights(self._full.game, values, custom).with_searcher(self._full.searcher)

    def _play_off(self, candidates: list[Weights]) -> Weights:
        """Successive halving against the full weights, on selection openings."""
        game, stages = self._full.game, (len(candidates) - 1).bit_length()
        pairs = (1 - _FITTING_SHARE) * self._games / 2 / max(stages, 1)  # in each stage
        count, shows_progress = max(round(pairs), 1), self._arena.shows_progress
        openings = book(game, SELECTION, count, self._seed, progress=shows_progress)
        *players, full = map(self._source.player, [*candidates, self._full])
        points, alive, used = np.zeros(len(candidates)), list(range(len(candidates))), 0
        while len(alive) > 1:
            fresh = np.arange(used, used + max(round(pairs / len(alive)), 1)) % len(openings)
            batches = [Batch(game, players[at], full, openings[fresh], self._seed) for at in alive]
            points[alive] += [played.points.sum() for played in self._arena.play(batches)]
            alive = sorted(alive, key=lambda at: -points[at])[: (len(alive) + 1) // 2]
            used += len(fresh)
        return candidates[alive[0]]


def _whole_numbers(problem: LeastSquares, columns: list[int]) -> Floats:
    """The fit in the smallest whole numbers that lose next to nothing. Scale changes no move."""
    exact = problem.solve(columns)

    def loss(whole: Floats) -> float:
        fitted = (problem.moments @ whole) ** 2 / (whole @ problem.gram @ whole)
        return float(1 - fitted / (problem.moments @ exact))

    for largest in _LARGEST_WEIGHTS:
        tops = range(largest // 2, largest + 1, largest // 100 + 1)
        best = min((np.rint(exact * top / np.abs(exact).max()) for top in tops), key=loss)
        if loss(best) <= _ROUNDING_LOSS:
            break
    return best / np.gcd.reduce(best.astype(int))
