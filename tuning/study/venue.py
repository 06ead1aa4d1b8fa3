"""Plays what optimizers ask for, on a study's games and openings."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ck_engine.game import NO_MOVE
from ck_engine.players import Player
from tuning.arena.duel import Duel, Played
from tuning.arena.openings import MAX_OPENINGS, SELECTION, TUNING, book
from tuning.arena.workers import Workers
from tuning.optimizers.base import Outcome, Request
from tuning.optimizers.tunable import Tunable
from tuning.progress import Progress
from tuning.study.plan import Plan

# At least this many, so that even a small study leaves the shortest openings unseen.
_FEWEST_OPENINGS = 1000


class Venue:
    """The games and openings that every request of a leg is played on."""

    def __init__(self, plan: Plan, tunable: Tunable[Any], budget: int, seed: int) -> None:
        self.games, self.tunable, self.seed = plan.games, tunable, seed
        self.books = {}
        for part, wanted in ((TUNING, budget // 2), (SELECTION, budget // 50)):
            count = min(max(wanted // len(self.games), _FEWEST_OPENINGS), MAX_OPENINGS)
            self.books[part] = [
                book(game, part, count, seed, plan.study.openings, progress=False)
                for game in self.games
            ]

    def play(
        self, requests: Sequence[Request], workers: Workers, bar: Progress | None
    ) -> tuple[list[Outcome], list[Played]]:
        """The outcome of each request, and the duels' own results."""
        duels = [self._duels(request) for request in requests]
        # Game by game, since a thread keeps the tables of only a few.
        queue = sorted((duel for group in duels for duel in group), key=lambda duel: str(duel.game))
        played = workers.play(queue, bar)
        results = dict(zip(map(id, queue), played, strict=True))
        outcomes = [
            self._outcome(request, [results[id(duel)] for duel in group])
            for request, group in zip(requests, duels, strict=True)
        ]
        return outcomes, played

    def _outcome(self, request: Request, parts: list[Played]) -> Outcome:
        """The games of a request's duels, put back in the order of its openings."""
        turns = len(self.games)
        points = np.zeros((request.openings, request.games // request.openings), np.int8)
        for offset, part in enumerate(parts):
            points[offset::turns] = part.points.reshape(-1, points.shape[1])
        if request.paired:
            return Outcome(points.ravel())
        moves = np.full((request.openings, max(it.area for it in self.games)), NO_MOVE, np.uint16)
        for offset, part in enumerate(parts):
            moves[offset::turns, : part.moves.shape[1]] = part.moves
        return Outcome(points.ravel(), moves)

    def _duels(self, request: Request) -> list[Duel]:
        """A duel for each of the study's games, which take the request's openings in turns."""
        a, b = self._player(request.candidate), self._player(request.opponent)
        turns, end, duels = len(self.games), request.first + request.openings, []
        for first in range(request.first, min(request.first + turns, end)):
            openings = self.books[request.part][first % turns].moves
            rows = openings[np.arange(first, end, turns) // turns % len(openings)]
            seed = (self.seed << 32) + first
            duels.append(Duel(self.games[first % turns], a, b, rows, seed, request.paired))
        return duels

    def _player(self, side: Any) -> Player:
        return side if isinstance(side, Player) else self.tunable.player(side)
