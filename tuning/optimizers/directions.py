"""Weights in the order in which games can teach them: along what moves the score most, first."""

from typing import Any

import numpy as np
from scipy import linalg

from ck_engine.evaluation import Floats, base_names, base_of, family_of
from tuning.optimizers.space import Space
from tuning.optimizers.tunable import Coordinates, Parameter, Tunable

# The prior on how the best weights differ from the start. It knows only the features' names.
CROWDING = 0.3  # a weight's spread falls with this power of the size of its family
KINSHIP = 0.3  # the variance that a family's weights share for each word that their names share
_LEAST_SPREAD = 0.03  # of a feature that typical positions never show, relative to its size

_FIRST_DIRECTIONS = 10
# A start that sets most of its weights is refined, as if it had come from this many games.
_COLD_STEP, _WARM_STEP, _WARM_GAMES = 0.8, 0.4, 7000
_OTHER_WIDTH = 0.6  # of the defensive factors and search settings
REACH = 2.5


class Directions(Coordinates):
    """The principal components of the score under the prior, and then the space's other axes.

    A standard normal point is a draw from the prior, and changes the score by its own spread.
    `games` decides how many directions there are: `reach` times as many as those games can teach.
    """

    def __init__(self, space: Space, games: int, reach: float = REACH) -> None:
        self._space, free = space, space.free
        is_warm = np.count_nonzero(base_of(space.origin)[free]) > len(free) / 2
        self.step, self.head_start = (_WARM_STEP, _WARM_GAMES) if is_warm else (_COLD_STEP, 0)
        root = _prior_root([base_names(space.origin)[place] for place in free])
        floor = np.diag((_LEAST_SPREAD * space.magnitudes[free]) ** 2)
        moves = space.steps[:, None] * root / space.unit
        covariance = moves.T @ (space.covariance[np.ix_(free, free)] + floor) @ moves
        variances, vectors = np.linalg.eigh(covariance)
        count = min(round(reach * self._teachable(games)), len(free))
        variances, vectors = variances[::-1][:count], vectors[:, ::-1][:, :count]
        self.variances = variances / variances.sum()
        # [direction, coordinate of the space]
        self.basis = linalg.block_diag(
            (root @ vectors).T / np.sqrt(variances.sum()), np.eye(space.size - len(free))
        )
        named = [Parameter(f"direction.{number + 1}", 0.0, step=0.5) for number in range(count)]
        super().__init__([*named, *space.axes[len(free) :]])

    def at(self, point: Floats) -> Any:
        return self._space.at(point @ self.basis)

    def scale_at(self, point: Floats) -> float:
        return self._space.scale_at(point @ self.basis)

    def each(self, points: Floats, scale: float) -> list[Any]:
        return self._space.each(points @ self.basis, scale)

    def widths(self, games: int) -> Floats:
        """They fade beyond what the games can teach, and the settled first directions make room."""
        variances, edge = self.variances, self._teachable(games)
        fading = 1 + (np.arange(len(variances)) / edge) ** 4
        settled = 1 + variances / variances[int(0.3 * min(edge, len(variances)))]
        squares = 1 / (fading * np.sqrt(settled))
        others = np.full(self.size - len(variances), _OTHER_WIDTH)
        return np.append(np.sqrt(squares / (squares @ variances)), others)

    def _teachable(self, games: int) -> float:
        """About how many directions that many games can tell from noise."""
        return _FIRST_DIRECTIONS + (self.head_start + games) ** 0.5


def coordinates_of(tunable: Tunable, games: int, reach: float = REACH) -> Coordinates:
    """What to search in, given that many games. Only features have directions."""
    if isinstance(tunable, Space) and len(tunable.free):
        return Directions(tunable, games, reach)
    return tunable


def _prior_root(names: list[str]) -> Floats:
    """A root of the prior's covariance, in the space's coordinates."""
    families = np.array([family_of(name) for name in names])
    words = [{(family_of(name), word) for word in name.split(".")[1:]} for name in names]
    columns = {word: place for place, word in enumerate(sorted(set().union(*words)))}
    has = np.zeros((len(names), len(columns)))
    for row, own in zip(has, words, strict=True):
        row[[columns[word] for word in own]] = 1
    _, places, sizes = np.unique(families, return_inverse=True, return_counts=True)
    kinship = np.eye(len(names)) + KINSHIP * has @ has.T
    return sizes[places, None] ** -CROWDING * np.linalg.cholesky(kinship)
