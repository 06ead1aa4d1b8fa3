"""The one unit of work: some games between two players. Any worker gives the same result."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Switches
from ck_engine.evaluation import preset
from ck_engine.game import NO_MOVE, encode_moves, replay
from ck_engine.players import Player, RandomPlayer, SearchPlayer
from ck_engine.search import Games, Side, Stop, finish_games
from tuning.arena.openings import Moves
from tuning.arena.referee import Forfeit, referee


@dataclass(frozen=True)
class Played:
    """Finished games, from the side of player a. Rows of `work` and `clock` are a and b."""

    moves: Moves
    points: NDArray[np.int8]  # half points
    work: NDArray[np.int64]  # nodes, sum of depths, moves made
    clock: NDArray[np.float64]  # total and longest seconds; zero for games without a referee
    forfeits: tuple[Forfeit, ...]
    seconds: float

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        if len(parts) == 1:
            return parts[0]
        clocks = np.array([part.clock for part in parts])
        return cls(
            np.concatenate([part.moves for part in parts]),
            np.concatenate([part.points for part in parts]),
            np.sum([part.work for part in parts], axis=0),
            np.column_stack([clocks[..., 0].sum(axis=0), clocks[..., 1].max(axis=0)]),
            tuple(forfeit for part in parts for forfeit in part.forfeits),
            sum(part.seconds for part in parts),
        )


@dataclass(frozen=True)
class Duel:
    """Each opening is played as a pair, a first and then b first; or only once, if not `paired`."""

    game: Game
    a: Player
    b: Player
    openings: Moves
    seed: int  # of the first opening; the next ones count on from it
    paired: bool = True

    def __len__(self) -> int:
        return len(self.openings) * (1 + self.paired)

    @property
    def is_compiled(self) -> bool:
        return all(
            isinstance(p, SearchPlayer | RandomPlayer) and not p.limit.time
            for p in (self.a, self.b)
        )

    def split(self, games: int) -> list["Duel"]:
        """Pieces of about that many games."""
        size = max(games // (1 + self.paired), 1)
        if size >= len(self.openings):
            return [self]
        starts = range(0, len(self.openings), size)
        return [
            replace(self, openings=self.openings[at : at + size], seed=self.seed + at)
            for at in starts
        ]

    def play(self, stop: Stop) -> Played:
        started, number = time.perf_counter(), np.arange(len(self))
        opening, a_seats = np.divmod(number, 1 + self.paired)
        moves = np.full((len(self), self.game.area), NO_MOVE, np.uint16)
        moves[:, : self.openings.shape[1]] = self.openings[opening]
        seeds = (2 * (self.seed % 2**61 + opening) + a_seats).astype(np.uint64)
        games = Games(
            moves,
            a_seats.astype(np.int8),
            seeds,
            np.zeros(len(self), np.int8),
            np.zeros((2, 3), np.int64),
        )
        clock, forfeits = np.zeros((2, 2)), []
        if self.is_compiled:
            finish_games(self.game, self._side(self.a), self._side(self.b), games, stop)
        else:
            forfeits = self._referee(games, clock, stop)
        return Played(
            moves, games.points, games.work, clock, tuple(forfeits), time.perf_counter() - started
        )

    def _side(self, player: Player) -> Side:
        if isinstance(player, SearchPlayer):
            return player.weights, player.limit, player.switches
        return preset("minimax", self.game), None, Switches()

    def _referee(self, games: Games, clock: NDArray[np.float64], stop: Stop) -> list[Forfeit]:
        forfeits = []
        for number, a_seat in enumerate(games.a_seats.tolist()):
            seated = (self.b, self.a) if a_seat else (self.a, self.b)
            result = referee(
                replay(self.game, games.moves[number]), seated, int(games.seeds[number]), stop
            )
            codes = encode_moves(result.position)
            games.moves[number, : len(codes)] = codes
            games.points[number] = 1 if result.winner is None else 2 * (result.winner == a_seat)
            forfeits += [result.forfeit] if result.forfeit else []
            for seat, reply, seconds in result.turns:
                side = seat ^ a_seat
                games.work[side] += reply.nodes, reply.depth, 1
                clock[side] = clock[side, 0] + seconds, max(clock[side, 1], seconds)
        return forfeits
