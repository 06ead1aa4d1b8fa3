"""What a search finds."""

import math
from dataclasses import dataclass

from ck_engine.game.notation import Move
from ck_engine.text import show_as_text


@dataclass(frozen=True, order=True)
class Score:
    """A value for the side to move, in the units of the weights.

    When the search sees the game won or lost, `plies` counts the single moves to the end, and
    `value` lies beyond any evaluation that the same weights can give. The `value` is NaN if a
    player gave only its move.

    >>> str(Score(1.5)), str(Score(1e9, plies=3)), str(-Score(1e9, plies=3))
    ('+1.5', 'win in 3', 'loss in 3')
    """

    value: float
    plies: int | None = None

    @property
    def outcome(self) -> str | None:
        return None if self.plies is None else "win" if self.value > 0 else "loss"

    def __neg__(self) -> "Score":
        return Score(0.0 - self.value, self.plies)

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "no score"
        return f"{self.outcome} in {self.plies}" if self.outcome else f"{self.value:+.4g}"

    _repr_pretty_ = show_as_text


@dataclass(frozen=True)
class Iteration:
    """One finished depth. `nodes` counts from the start of the search."""

    depth: int
    score: Score
    nodes: int
    line: tuple[Move, ...]

    def __str__(self) -> str:
        line = " ".join(map(str, self.line))
        return f"{self.depth:>5}  {self.score!s:>11}  {self.nodes:>13,}  {line}"

    _repr_pretty_ = show_as_text


@dataclass(frozen=True)
class SearchResult:
    """The best move found. `depth` is that of the last finished iteration, or 0 if none finished.

    With no depth limit, the move, score and line may come from the iteration after that one.

    `values` has every legal move's exact score, best first, if the search was asked for them.

    >>> from ck_engine import Limit, Position, Searcher
    >>> result = Searcher("connect4").search(Position("connect4", "121212"), Limit(depth=4))
    >>> str(result.move), str(result.score)
    ('1', 'win in 1')
    """

    move: Move
    score: Score
    depth: int
    nodes: int
    seconds: float
    line: tuple[Move, ...]
    iterations: tuple[Iteration, ...]
    values: dict[Move, Score]

    def __str__(self) -> str:
        effort = f"{self.nodes:,} nodes in {self.seconds:.3f} s"
        parts = [f"Best move: {self.move} ({self.score}; {effort})"]
        return "\n\n".join(filter(None, [*parts, self.depths_text(), self.values_text()]))

    _repr_pretty_ = show_as_text

    def depths_text(self) -> str:
        heading = f"{'Depth':>5}  {'Score':>11}  {'Nodes':>13}  Line"
        return "\n".join([heading, *map(str, self.iterations)]) if self.iterations else ""

    def values_text(self) -> str:
        rows = [f"{move!s:>5}  {score!s:>11}" for move, score in self.values.items()]
        return "\n".join([f"Moves at depth {self.depth}", *rows]) if rows else ""


@dataclass(frozen=True)
class Solution:
    """`outcome` is win, draw or loss for the side to move, or unknown at a limit.

    `plies` counts the single moves to the end when the winner hurries and the loser resists. For
    a draw it is the number of empty squares.

    >>> from ck_engine import Position, Solver
    >>> Solver("tictactoe").solve(Position("tictactoe")).outcome
    'draw'
    """

    outcome: str
    plies: int | None
    move: Move | None
    nodes: int

    def __str__(self) -> str:
        outcome = (
            f"{self.outcome} in {self.plies}" if self.outcome in ("win", "loss") else self.outcome
        )
        best = f", by playing {self.move}" if self.move else ""
        return f"For the side to move: {outcome}{best} ({self.nodes:,} nodes)"

    _repr_pretty_ = show_as_text
