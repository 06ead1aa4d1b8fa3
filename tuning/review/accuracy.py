"""How often a player finds good and perfect moves in solved positions."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ck_engine import Game, InputError, Move, Position, Solution, Solver
from tuning.arena.players import PlayerLike, game_for, make_player, one_limit
from tuning.arena.referee import ForfeitError
from tuning.data.reading import read_positions
from tuning.progress import Progress
from tuning.stats.elo import Z


@dataclass(frozen=True)
class Accuracy:
    """`good` moves keep the win or the draw. `perfect` ones also win soonest or lose latest.

    >>> print(Accuracy("tuned", 1000, 0.95, 0.8, 0, ()).describe(0.95))
    0.950 (95% interval 0.935 to 0.962)
    """

    player: str
    positions: int
    good: float
    perfect: float
    unsolved: int
    mistakes: tuple[tuple[Position, Move], ...]

    def describe(self, share: float) -> str:
        """With its Wilson interval."""
        pull = Z**2 / self.positions
        margin = math.sqrt(pull * (share * (1 - share) + pull / 4))
        low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
        return f"{share:.3f} (95% interval {low:.3f} to {high:.3f})"

    def __str__(self) -> str:
        skipped = f"; {self.unsolved:,} more could not be solved in time" * bool(self.unsolved)
        return (
            f"{self.player} on {self.positions:,} positions{skipped}\n"
            f"Good moves:    {self.describe(self.good)}\nPerfect moves: "
            f"{self.describe(self.perfect)}"
        )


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
) -> Accuracy:
    """Score a player on Kaggle's JSON lines, or on a positions file, which is solved here.

    >>> _ = Path("endings.txt").write_text("121212")
    >>> accuracy("endings.txt", "winpaths").perfect
    1.0
    """
    game = game_for(game, player)
    made = make_player(player, game, one_limit(game, depth, nodes, time))
    cases = list(_cases(Path(file), game))
    solver = Solver(game) if cases[0][1] is None else None
    judged = []
    with (
        made.start(game, seed) as mover,
        Progress("Scoring", len(cases), "positions", progress) as bar,
    ):
        for position, scores in cases:
            try:
                move = mover(position, None, threading.Event()).move
            except ForfeitError as error:
                raise InputError(f"{made.name} {error}") from None
            if scores is not None:
                judged.append((position, move, scores[move], max(scores.values())))
            elif solver and (margins := _solved_margins(solver, position, move, solve_time)):
                judged.append((position, move, *margins))
            bar.advance()
    if not judged:
        raise InputError(f"{file}: no position could be solved in time")
    mistakes = tuple(
        (position, move) for position, move, got, best in judged if _sign(got) != _sign(best)
    )
    perfect = sum(got == best for _, _, got, best in judged)
    good = len(judged) - len(mistakes)
    return Accuracy(
        str(made),
        len(judged),
        good / len(judged),
        perfect / len(judged),
        len(cases) - len(judged),
        mistakes,
    )


def _sign(score: float) -> int:
    return (score > 0) - (score < 0)


def _solved_margins(
    solver: Solver, position: Position, move: Move, seconds: float | None
) -> tuple[int, int] | None:
    """What the move is worth, and what the best move is: higher for quicker wins."""

    def margin(solution: Solution, pieces: int) -> int:
        sign = {"win": 1, "draw": 0, "loss": -1}[solution.outcome]
        return sign * (position.game.area + 1 - pieces - (solution.plies or 0))

    best = solver.solve(position, seconds)
    if (
        best.outcome == "unknown"
        or (after := solver.solve(position.play(move), seconds)).outcome == "unknown"
    ):
        return None
    return -margin(after, position.count + 1), margin(best, position.count)


def _cases(path: Path, game: Game) -> Iterator[tuple[Position, dict[Move, float] | None]]:
    for listed in read_positions(path, game, trust_scores=False):
        position, scores = listed.position, listed.move_scores
        if position.is_over:
            raise InputError(f"{path}, line {listed.line}: the game is already over")
        yield position, {it: scores[it.column] for it in position.legal_moves()} if scores else None
