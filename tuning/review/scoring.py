"""Putting positions to a player, and scoring its moves by perfect play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ck_engine import InputError, Move, Position, Solution
from ck_engine.players import Player
from ck_engine.text import show_as_text
from tuning.arena.progress import Progress
from tuning.arena.screening import screen
from tuning.data.record import Record, pons_score
from tuning.players.games import Ask, asking
from tuning.review.solving import Oracle

_OUTCOME_OF_SIGN = {1: "win", 0: "draw", -1: "loss"}


@dataclass(frozen=True)
class ScoredMove:
    """Margins are for the mover: 0 for a draw, and larger for a quicker win or a slower loss.

    For a mistake, `families` has those that favored the move played, and by how much. They are
    compared at the ends of the two lines that the player saw.
    """

    position: Position
    played: Move
    best: Move
    played_margin: float
    best_margin: float
    score: int | None  # the position's, on Pons's scale
    families: dict[str, float] = field(default_factory=dict)

    @property
    def outcome(self) -> str:
        """What `best` achieves with perfect play."""
        return _OUTCOME_OF_SIGN[_sign(self.best_margin)]

    @property
    def outcome_after(self) -> str:
        """What `played` achieves."""
        return _OUTCOME_OF_SIGN[_sign(self.played_margin)]

    @property
    def cost(self) -> tuple[int, float]:
        """The outcomes lost, which are 2 from a win to a loss, and then the margin lost."""
        best, played = self.best_margin, self.played_margin
        return _sign(best) - _sign(played), best - played

    def __str__(self) -> str:
        where = self.position.moves or self.position.board
        played, best = f"{self.played} ({self.outcome_after})", f"{self.best} ({self.outcome})"
        return f"After {where}: played {played}, and the best is {best}"

    _repr_pretty_ = show_as_text

    def to_dict(self) -> dict[str, Any]:
        return {
            "moves": self.position.moves,
            "board": self.position.board,
            "played": str(self.played),
            "best": str(self.best),
            "outcome": self.outcome,
            "outcome_after": self.outcome_after,
            "score": self.score,
            "families": self.families,
        }


@dataclass
class Scores:
    """`mistakes` give away a win or a draw. `disagreements` counts the file's refuted scores."""

    positions: int = 0
    perfect: int = 0
    unsolved: int = 0
    disagreements: int = 0
    mistakes: list[ScoredMove] = field(default_factory=list)

    def add(self, move: ScoredMove) -> None:
        self.positions += 1
        self.perfect += move.played_margin == move.best_margin
        if move.outcome != move.outcome_after:
            self.mistakes.append(move)


def score_moves(
    player: Player,
    records: Sequence[Record],
    file: object,
    solve_time: float | None,
    seed: int,
    progress: bool,
) -> Scores:
    """A game stands for each of its positions after the opening."""
    for record in records:
        if record.ending and not record.is_game:
            raise InputError(f"{file}, line {record.line}: the game is already over")
    game, unit = records[0].game, "games" if records[0].is_game else "positions"
    screen(player, game)
    oracle, scores = Oracle(game, solve_time), Scores()
    seen: set[Position] = set()
    with (
        asking(player, game, seed) as ask,
        Progress("Scoring", len(records), unit, progress) as bar,
    ):
        for record in records:
            if record.is_game:
                _score_game(record, ask, oracle, seen, scores)
            elif move := _score_position(record, ask, oracle):
                scores.add(move)
            else:
                scores.unsolved += 1
            bar.advance()
    oracle.warn(file)
    scores.disagreements = len(oracle.disagreements)
    return scores


def _score_position(record: Record, ask: Ask, oracle: Oracle) -> ScoredMove | None:
    position = record.position
    if record.move_scores and position.game.gravity and not position.game.neutral:
        margins = {move: record.move_scores[move.column] for move in position.legal_moves()}
        played, best = ask(position).move, max(margins, key=margins.__getitem__)
        return ScoredMove(position, played, best, margins[played], margins[best], record.score)
    solution = oracle.solve(position)
    oracle.compare(record, position, solution)
    return _scored(position, solution, ask, oracle.solve)


def _score_game(
    record: Record, ask: Ask, oracle: Oracle, seen: set[Position], scores: Scores
) -> None:
    """Backward, and only until a position takes too long, since earlier ones are harder."""
    history, solve = record.position.history[record.opening :], oracle.solve_in_game
    left = [position for position in history if not position.is_over and position not in seen]
    seen.update(left)
    while left and (move := _scored(left[-1], solve(left[-1]), ask, solve)):
        left.pop()
        scores.add(move)
    scores.unsolved += len(left)


def _scored(
    position: Position, solution: Solution, ask: Ask, solve: Callable[[Position], Solution]
) -> ScoredMove | None:
    if solution.move is None:
        return None
    played = ask(position).move
    played_margin = best_margin = _margin(position, solution)
    if played != solution.move:
        after = position.play(played)
        reply = solve(after)
        if reply.outcome == "unknown":
            return None
        played_margin = -_margin(after, reply)
    score = pons_score(position, solution)
    return ScoredMove(position, played, solution.move, played_margin, best_margin, score)


def _sign(margin: float) -> int:
    return (margin > 0) - (margin < 0)


def _margin(position: Position, solution: Solution) -> int:
    size = position.game.area + 1 - position.count - (solution.plies or 0)
    return {"win": size, "draw": 0, "loss": -size}[solution.outcome]
