"""How often a player finds good and perfect moves in solved positions."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ck_engine import Game, InputError, Move, Position
from tuning.data.reading import read_positions
from tuning.players.parsing import PlayerLike, game_for, make_player, one_limit
from tuning.review.scoring import score_moves
from tuning.table import Table


@dataclass(frozen=True)
class Accuracy:
    """`good` moves keep the win or the draw. `perfect` ones also win soonest or lose latest.

    `disagreements` counts the file's own scores that the solver contradicts.

    >>> print(Accuracy("tuned", 1000, 0.95, 0.8, 0, ()).describe(0.95))
    0.950 (95% interval 0.935 to 0.962)
    """

    player: str
    positions: int
    good: float
    perfect: float
    unsolved: int
    mistakes: tuple[tuple[Position, Move], ...]
    disagreements: int = 0

    def interval(self, share: float) -> tuple[float, float]:
        """Wilson's 95% interval. It takes the positions to be independent."""
        from scipy.stats import binomtest

        test = binomtest(round(share * self.positions), self.positions)
        low, high = test.proportion_ci(method="wilson")
        return float(low), float(high)

    def describe(self, share: float) -> str:
        low, high = self.interval(share)
        return f"{share:.3f} (95% interval {low:.3f} to {high:.3f})"

    def table(self) -> Table:
        rows = [
            (name, share, *self.interval(share))
            for name, share in (("Good", self.good), ("Perfect", self.perfect))
        ]
        table = pd.DataFrame(rows, columns=["moves", "share", "share_low", "share_high"])
        return Table.of(table, self._heading(), positions=self.positions)

    def __str__(self) -> str:
        return (
            f"{self._heading()}\n"
            f"Good moves:    {self.describe(self.good)}\n"
            f"Perfect moves: {self.describe(self.perfect)}"
        )

    def _repr_html_(self) -> str | None:
        return self.table()._repr_html_()

    def _heading(self) -> str:
        heading = f"{self.player} on {self.positions:,} positions"
        if self.unsolved:
            heading += f"; {self.unsolved:,} more could not be solved in time"
        return heading


def accuracy(
    file: str | Path,
    player: PlayerLike = "tuned",
    game: Game | str | None = None,
    *,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    solve_time: float | None = None,
    seed: int = 0,
    progress: bool = True,
    input_format: str | None = None,
) -> Accuracy:
    """Score a player on the positions in a file, or on those of its games.

    They are solved here, unless the file scores every move, as Kaggle's JSON lines do.

    >>> _ = Path("endings.txt").write_text("121212")
    >>> accuracy("endings.txt", "winpaths").perfect
    1.0
    """
    default = game_for(game, player)
    records = read_positions(file, game, input_format, default_game=default, trust_scores=False)
    game = records[0].game
    made = make_player(player, game, one_limit(game, depth, nodes, time, player))
    scores = score_moves(made, records, file, solve_time, seed, progress)
    if not scores.positions:
        raise InputError(f"{file}: no position could be solved in time; give a longer --solve-time")
    count = scores.positions
    mistakes = tuple((move.position, move.played) for move in scores.mistakes)
    good, perfect = (count - len(mistakes)) / count, scores.perfect / count
    return Accuracy(
        str(made), count, good, perfect, scores.unsolved, mistakes, scores.disagreements
    )
