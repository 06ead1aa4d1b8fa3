"""Which weights may move, and coordinates in which a step means the same for each of them."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import located
from ck_engine.evaluation import Floats, base_name, base_of, matrix_of, preset, select
from ck_engine.game import NO_MOVE
from ck_engine.players import SearchPlayer
from ck_engine.search import Stop, quiet_features
from tuning.arena.duel import Duel
from tuning.arena.openings import TUNING, Moves, book

# A unit step changes a defensive factor by this much.
DEFENSE_STEP = 0.1
_SURVEY_GAMES = 200
_SURVEY_POSITIONS = 20
# A rare feature is stepped as if it varied at least this much, relative to its size.
_LEAST_SPREAD = 0.1


class Space:
    """A point has a coordinate for each free weight, then one for each seat's defensive factor.

    Zero is `origin`. A standard normal point changes the score about as much as the score itself
    varies between positions, with each weight scaled by the spread of its feature.
    """

    def __init__(
        self,
        start: Weights,
        families: Sequence[str],
        frozen: Sequence[str],
        bounds: Mapping[str, tuple[float, float]],
    ) -> None:
        names, size = start.names, len(base_of(start))
        used = set(select(names, families))
        kept = np.array([name in used and base_name(name) in used for name in names])
        self.low, self.high = _limits(names, bounds)
        fixed = ~kept | np.isin(names, select(names, frozen))
        values = start.array * kept
        values = np.where(fixed, values, np.clip(values, self.low, self.high))
        self.low[fixed] = self.high[fixed] = values[fixed]
        self.start = self.origin = start.with_array(values)
        self.free = np.flatnonzero((self.low < self.high)[:size])
        self.tunes_defense = bool((self.low < self.high)[size:].any())
        if not len(self.free) and not self.tunes_defense:
            raise InputError("every weight is frozen, so there is nothing to tune")
        # Scaling all weights changes no move, so the scale is held fixed unless frozen ones set it.
        self.is_anchored = bool(np.delete(values[:size], self.free).any())
        typical = survey(start)
        self.covariance = np.cov(typical, rowvar=False)
        self.density = np.count_nonzero(typical) / len(typical)  # features present in a position
        winpaths = Weights(
            start.games,
            {name: 1 for game in start.games for name in preset("winpaths", game).nonzero()},
        )
        self.path_unit = self.spread(winpaths.array) or 1.0
        self.unit = self.spread(values) or self.path_unit
        self.magnitudes = _magnitudes(start)
        self._steps = self._step_sizes()

    @property
    def size(self) -> int:
        return len(self.free) + 2 * self.tunes_defense

    def spread(self, array: Floats) -> float:
        """The standard deviation of the score that these weights give, defense aside."""
        base = array[: len(self.covariance)]
        return max(float(base @ self.covariance @ base), 0.0) ** 0.5

    def around(self, origin: Weights) -> "Space":
        moved = copy.copy(self)
        moved.origin = origin
        return moved

    def size_at(self, point: Floats) -> float:
        """The factor that `weights` divides out at `point`, to hold the scale fixed."""
        return 1.0 if self.is_anchored else self.spread(self._base(point)) / self.unit or 1.0

    def weights(self, point: Floats, size: float | None = None) -> Weights:
        """The weights at `point`. Nearby points can share a `size`, which is slow to compute."""
        size = size or self.size_at(point)
        extra = point[-2:] * DEFENSE_STEP if self.tunes_defense else np.zeros(2)
        return self.with_base(self._base(point) / size, extra / size)

    def with_base(self, base: Floats, extra_defense: Floats | float = 0.0) -> Weights:
        """Other base weights within the bounds, with the origin's defensive factors applied."""
        size = len(base)
        base = np.clip(base, self.low[:size], self.high[:size])
        old = self.origin.array.reshape(3, size)
        factors = np.array(self.origin.defense)[:, None] - 1
        defense = old[1:] + factors * (base - old[0]) + np.reshape(extra_defense, (-1, 1)) * base
        return self.origin.with_array(np.clip(np.append(base, defense), self.low, self.high))

    def _base(self, point: Floats) -> Floats:
        base = self.origin.array[: len(self.covariance)].copy()
        base[self.free] += self._steps * point[: len(self.free)]
        return base

    def _step_sizes(self) -> Floats:
        spreads = np.sqrt(np.diag(self.covariance))[self.free]
        steps = 1 / np.hypot(spreads, _LEAST_SPREAD * self.magnitudes[self.free])
        return steps * self.unit / (np.linalg.norm(steps * spreads) or np.sqrt(len(steps)) or 1.0)


def features_of_games(
    weights: Weights, game: Game, moves: Moves, wanted: np.ndarray
) -> tuple[Floats, np.ndarray]:
    """`quiet_features`, with columns in the order of the base features of `weights`."""
    features = weights.feature_set(game)
    rows, taken = quiet_features(features, moves, wanted)
    if len(weights.games) == 1:
        return rows, taken
    places = {name: place for place, name in enumerate(weights.names)}
    spread_out = np.zeros((len(rows), len(base_of(weights))))
    spread_out[:, [places[feature.name] for feature in features.base]] = rows
    return spread_out, taken


def sample_plies(moves: Moves, per_game: float, random: np.random.Generator) -> np.ndarray:
    """Choose about `per_game` positions a game, each with the same chance."""
    played = moves != NO_MOVE
    return played & (random.random(moves.shape) < per_game * len(moves) / played.sum())


def survey(weights: Weights) -> Floats:
    """Base features of typical positions, from quick games that are the same in every study."""
    rows = []
    for game in weights.games:
        player = SearchPlayer("winpaths", Limit(depth=2), preset("winpaths", game))
        openings = book(game, TUNING, _SURVEY_GAMES, 0).moves
        moves = Duel(game, player, player, openings, 0, paired=False).play(Stop()).moves
        wanted = sample_plies(
            moves, _SURVEY_POSITIONS / len(weights.games), np.random.default_rng(0)
        )
        rows.append(features_of_games(weights, game, moves, wanted)[0])
    return np.concatenate(rows)


def _magnitudes(weights: Weights) -> Floats:
    """The typical size of each base feature in a state where it is not zero."""
    places = {name: place for place, name in enumerate(weights.names)}
    magnitudes = np.ones(len(base_of(weights)))
    for game in weights.games:
        features = weights.feature_set(game)
        matrix = matrix_of(features)
        count = len(features.base)
        mean = np.bincount(matrix.features, np.abs(matrix.values), count) / np.bincount(
            matrix.features, minlength=count
        )
        magnitudes[[places[feature.name] for feature in features.base]] = mean
    return magnitudes


def _limits(
    names: tuple[str, ...], bounds: Mapping[str, tuple[float, float]]
) -> tuple[Floats, Floats]:
    low, high = np.full(len(names), -np.inf), np.full(len(names), np.inf)
    for prefix in sorted(bounds, key=len):  # the more specific bound wins
        with located("bounds"):
            chosen = np.isin(names, select(names, [prefix]))
        low[chosen], high[chosen] = bounds[prefix]
    return low, high
