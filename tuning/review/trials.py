"""Putting positions to a player, and judging its moves by perfect play."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ck_engine import InputError, Move, Position, Solution, Solver
from ck_engine.players import Mover, Player
from tuning.data.record import Record, pons_score
from tuning.players.referee import ForfeitError
from tuning.progress import Progress
from tuning.review.claims import Claims
from tuning.review.effort import solve_in_game

OUTCOME_OF_SIGN = {1: "win", 0: "draw", -1: "loss"}


class Trial(NamedTuple):
    """Margins are for the mover: 0 for a draw, and larger for a quicker win or a slower loss."""

    position: Position
    played: Move
    best: Move
    played_margin: float
    best_margin: float
    score: int | None  # the position's, on Pons's scale

    @property
    def outcomes_lost(self) -> int:
        """1 from a win to a draw or from a draw to a loss, and 2 from a win to a loss."""
        return sign(self.best_margin) - sign(self.played_margin)


class Examiner:
    """Goes through records once. A game stands for each of its positions after the opening."""

    def __init__(
        self, source: str | Path, records: Sequence[Record], solve_time: float | None
    ) -> None:
        self._source, self._records, self._solve_time = source, records, solve_time
        self.claims = Claims(source)
        self.unsolved = 0

    def trials(self, player: Player, seed: int, progress: bool) -> Iterator[Trial]:
        for record in self._records:
            if record.ending and not record.is_game:
                raise InputError(f"{self._source}, line {record.line}: the game is already over")
        unit = "games" if self._records[0].is_game else "positions"
        seen: set[Position] = set()
        with (
            player.start(self._records[0].game, seed) as mover,
            Progress("Scoring", len(self._records), unit, progress) as bar,
        ):
            for record in self._records:
                try:
                    if record.is_game:
                        yield from self._game(record, mover, seen)
                    elif trial := self._position(record, mover):
                        yield trial
                except ForfeitError as error:
                    raise InputError(f"{player.name} {error}") from None
                bar.advance()
        self.claims.warn()

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._records[0].game)

    def _position(self, record: Record, mover: Mover) -> Trial | None:
        position = record.position
        if record.move_scores and position.game.gravity and not position.game.neutral:
            scores = {move: record.move_scores[move.column] for move in position.legal_moves()}
            played, best = _ask(mover, position), max(scores, key=scores.__getitem__)
            return Trial(position, played, best, scores[played], scores[best], record.score)
        solve = partial(self._solver.solve, time=self._solve_time)
        solution = solve(position)
        self.claims.compare(record, position, solution)
        trial = _trial(position, solution, mover, solve)
        if not trial:
            self.unsolved += 1
        return trial

    def _game(self, record: Record, mover: Mover, seen: set[Position]) -> Iterator[Trial]:
        """Backward, and only until one takes too long, since earlier positions are harder."""
        solve = partial(solve_in_game, self._solver, seconds=self._solve_time)
        positions = record.position.history[record.opening :]
        left = [it for it in positions if not it.is_over and it not in seen]
        seen.update(left)
        while left:
            trial = _trial(left[-1], solve(left[-1]), mover, solve)
            if not trial:
                break
            left.pop()
            yield trial
        self.unsolved += len(left)


def _trial(
    position: Position, solution: Solution, mover: Mover, solve: Callable[[Position], Solution]
) -> Trial | None:
    if solution.move is None:
        return None
    played = _ask(mover, position)
    played_margin = best_margin = _margin(position, solution)
    if played != solution.move:
        after = position.play(played)
        reply = solve(after)
        if reply.outcome == "unknown":
            return None
        played_margin = -_margin(after, reply)
    score = pons_score(position, solution)
    return Trial(position, played, solution.move, played_margin, best_margin, score)


def sign(margin: float) -> int:
    return (margin > 0) - (margin < 0)


def _ask(mover: Mover, position: Position) -> Move:
    return mover(position, None, threading.Event()).move


def _margin(position: Position, solution: Solution) -> int:
    size = position.game.area + 1 - position.count - (solution.plies or 0)
    return {"win": size, "draw": 0, "loss": -size}[solution.outcome]
