"""Scores as chances of winning, by a fit to a player's games against itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from ck_engine import Game, Limit, Searcher
from ck_engine.game import replay
from ck_engine.players import SearchPlayer
from ck_engine.search import Stop
from tuning.data.sample import Sample
from tuning.fit.logistic import fit_columns
from tuning.fit.positions import self_play
from tuning.players.parsing import default_limit
from tuning.review.judging import JudgedMove, Value

_GAMES, _POSITIONS_A_GAME = 500, 4


@dataclass(frozen=True)
class Chances:
    """For each seat, the log-odds of winning are a slope times the score, plus an offset.

    The seats differ because defensive weights do, and because the first player often leads.
    """

    slopes: tuple[float, ...]
    offsets: tuple[float, ...]
    description: str

    def of(self, value: Value, seat: int, shift: float = 0) -> float:
        """The expected points of the player in `seat`, whose value it is."""
        if value.outcome:
            return (value.rank + 1) / 2
        # 0 and 1 are kept for proofs.
        return float(np.clip(expit(self._log_odds(value, seat) + shift), 0.01, 0.99))

    def describe(self, value: Value, seat: int, shift: float = 0) -> str:
        return f"{self.of(value, seat, shift):.0%}" + (f", {value}" if value.outcome else "")

    def shifts(self, moves: Sequence[JudgedMove]) -> list[float]:
        """For each move of a game, the log-odds that take its player's view halfway to the other's.

        A search favors one side, by where it stops and by its defensive weights. The two sides'
        views of a position err opposite ways, so their mean is steady from move to move.
        """
        shifts, latest = [], [0.0, 0.0]
        for move, reply in zip(moves, [*moves[1:], None], strict=False):
            seat = move.position.turn
            if reply and not (move.value.outcome or reply.best_value.outcome):
                views = self._log_odds(move.value, seat), self._log_odds(reply.best_value, 1 - seat)
                latest[seat] = -sum(views) / 2
            shifts.append(latest[seat])
        return shifts

    def _log_odds(self, value: Value, seat: int) -> float:
        return self.slopes[seat] * value.score + self.offsets[seat]


def fit_chances(player: SearchPlayer, game: Game) -> Chances:
    """No deeper than a match, so that it takes seconds whatever the player's limit."""
    usual = default_limit(game).depth or 1
    depth = player.limit.depth or usual
    # An odd depth gives the mover one move more and so higher scores. The fit keeps the parity.
    limit = Limit(depth=min(depth, usual - (depth - usual) % 2))
    weights = player.weights.for_game(game)
    played = self_play(weights, limit, _GAMES, 0).play(Stop())
    searcher, random = Searcher(game, weights), np.random.default_rng(0)
    rows = []
    for moves, points in zip(played.moves, played.points.tolist(), strict=True):
        positions = replay(game, moves).history[:-1]
        for place in random.permutation(len(positions))[:_POSITIONS_A_GAME]:
            position = positions[place]
            score = searcher.search(position, limit).score
            if not score.outcome:
                rows.append(
                    (position.turn, score.value, (1 - points) if position.turn else points - 1)
                )
    seats, scores, labels = np.array(rows).reshape(-1, 3).T
    slopes, offsets = zip(
        *(_logistic(scores[seats == seat], labels[seats == seat]) for seat in (0, 1)), strict=True
    )
    formulas = " and ".join(
        f"{slope:.3g} * score {offset:+.2f} for {side}"
        for slope, offset, side in zip(slopes, offsets, "xo", strict=True)
    )
    description = (
        "A chance is the expected share of the points, so a draw counts half. Only proven results "
        f"are 0% or 100%. Others are from a logistic fit to {len(rows):,} positions of "
        f"{len(played.points):,} games that {player.name} played against itself at {limit}. "
        f"The log-odds are {formulas}."
    )
    return Chances(slopes, offsets, description)


def _logistic(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The slope and the offset. The ridge keeps them finite when the scores never err."""
    if not scores.any():
        return 0.0, 0.0
    ones = np.ones(len(scores))
    features = sparse.csr_array(np.column_stack([scores, ones]))
    unused = np.zeros(len(scores), np.uint64)
    sample = Sample(("score", "offset"), features, labels, ones, unused, unused.astype(np.int64))
    slope, offset = fit_columns(sample, np.array([np.mean(scores**2), 1]), [0, 1])
    return max(float(slope), 0.0), float(offset)
