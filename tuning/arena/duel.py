"""The one unit of work: some games between two players. Any worker gives the same result."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Switches
from ck_engine.evaluation import preset
from ck_engine.game import NO_MOVE, encode_moves, replay
from ck_engine.players import Player, RandomPlayer, SearchPlayer
from ck_engine.search import Games, Side, Stop, finish_games
from tuning.arena.openings import Moves
from tuning.players import Engines, play_game

NODES, DEPTHS, MOVES = range(3)  # the columns of `Played.work`
TOTAL, LONGEST = range(2)  # and of `Played.clock`


class Forfeit(NamedTuple):
    game: int  # its row in `Played.moves`
    side: int  # 0 for a, 1 for b
    player: str
    kind: str
    reason: str


@dataclass(frozen=True)
class Played:
    """Finished games, from the side of player a. Rows of `work` and `clock` are a and b."""

    moves: Moves
    points: NDArray[np.int8]  # half points
    work: NDArray[np.int64]  # sums over the moves made
    clock: NDArray[np.float64]  # seconds; zero for games without a referee
    forfeits: tuple[Forfeit, ...]
    seconds: float

    def pair_counts(self) -> list[int]:
        """How many pairs gave a each number of half points, from 0 to 4."""
        return np.bincount(self.points.reshape(-1, 2).sum(axis=1), minlength=5).tolist()

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        if len(parts) == 1:
            return parts[0]
        clocks = np.array([part.clock for part in parts])
        forfeits, games = [], 0
        for part in parts:
            forfeits += [it._replace(game=games + it.game) for it in part.forfeits]
            games += len(part.points)
        return cls(
            np.concatenate([part.moves for part in parts]),
            np.concatenate([part.points for part in parts]),
            np.sum([part.work for part in parts], axis=0),
            np.column_stack([clocks[..., TOTAL].sum(axis=0), clocks[..., LONGEST].max(axis=0)]),
            tuple(forfeits),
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
        return [self.part(at, at + size) for at in starts]

    def part(self, start: int, end: int) -> "Duel":
        """The games of those openings."""
        return replace(self, openings=self.openings[start:end], seed=self.seed + start)

    def play(self, stop: Stop, engines: Engines | None = None) -> Played:
        """Outside engines come from `engines`, or else last only for this duel."""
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
        elif engines:
            forfeits = self._referee(games, clock, engines, stop)
        else:
            with closing(Engines(spare=2)) as engines:
                forfeits = self._referee(games, clock, engines, stop)
        return Played(
            moves, games.points, games.work, clock, tuple(forfeits), time.perf_counter() - started
        )

    def _side(self, player: Player) -> Side:
        if isinstance(player, SearchPlayer):
            return player.weights, player.limit, player.switches
        return preset("minimax", self.game), None, Switches()

    def _referee(
        self, games: Games, clock: NDArray[np.float64], engines: Engines, stop: Stop
    ) -> list[Forfeit]:
        forfeits = []
        for number, a_seat in enumerate(games.a_seats.tolist()):
            seed, opening = int(games.seeds[number]), replay(self.game, games.moves[number])
            players = (self.b, self.a) if a_seat else (self.a, self.b)
            result = play_game(opening, players, seed, engines, stop)
            codes = encode_moves(result.position)
            games.moves[number, : len(codes)] = codes
            games.points[number] = {a_seat: 2, None: 1, 1 - a_seat: 0}[result.winner]
            if error := result.forfeit:
                side = result.position.turn ^ a_seat
                name = self.b.name if side else self.a.name
                forfeits.append(Forfeit(number, side, name, error.kind, str(error)))
            for seat, reply, seconds in result.turns:
                side = seat ^ a_seat
                games.work[side] += reply.nodes, reply.depth, 1
                clock[side] = clock[side, TOTAL] + seconds, max(clock[side, LONGEST], seconds)
        return forfeits
