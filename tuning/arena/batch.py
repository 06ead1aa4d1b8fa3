"""The one unit of work: games between two players. Any worker gives the same result."""

import time
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, Switches
from ck_engine.evaluation import preset
from ck_engine.game import encode_moves, padded, replay, unpadded
from ck_engine.players import Player, SearchPlayer, short_hash
from ck_engine.search import Games, Side, Stop, finish_games
from tuning.arena.openings import MAX_OPENINGS, Book, Moves
from tuning.players import Engines, RecordedGame, play_game
from tuning.players.compiled import as_played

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
    """Finished games, from the side of player a. The other arrays have a row for a and for b."""

    places: NDArray[np.int64]  # the number of each opening that was played
    moves: Moves  # [game, ply]
    points: NDArray[np.int8]  # half points, for each game
    work: NDArray[np.int64]  # sums over the moves made
    clock: NDArray[np.float64]  # seconds; zero for games without a referee
    fallbacks: NDArray[np.int64]  # moves that ck-engine made before its search was loaded
    forfeits: tuple[Forfeit, ...]
    seconds: float

    def pair_counts(self) -> list[int]:
        """How many pairs gave a each number of half points, from 0 to 4."""
        return np.bincount(self.points[0::2] + self.points[1::2], minlength=5).tolist()

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        if len(parts) == 1:
            return parts[0]
        clocks = np.array([part.clock for part in parts])
        forfeits, games = [], 0
        for part in parts:
            forfeits += [forfeit._replace(game=games + forfeit.game) for forfeit in part.forfeits]
            games += len(part.points)
        return cls(
            np.concatenate([part.places for part in parts]),
            np.concatenate([part.moves for part in parts]),
            np.concatenate([part.points for part in parts]),
            np.sum([part.work for part in parts], axis=0),
            np.column_stack([clocks[..., TOTAL].sum(axis=0), clocks[..., LONGEST].max(axis=0)]),
            np.sum([part.fallbacks for part in parts], axis=0),
            tuple(forfeits),
            sum(part.seconds for part in parts),
        )


@dataclass(frozen=True)
class Batch:
    """Each opening is played as a pair, a first and then b first; or only once, if not `paired`.

    The openings are numbered from `first`. A game's seed follows from `seed` and that number.
    """

    game: Game
    a: Player
    b: Player
    openings: Book
    seed: int
    paired: bool = True
    first: int = 0

    def __len__(self) -> int:
        return len(self.openings) * (1 + self.paired)

    @property
    def identity(self) -> str:
        """Batches with the same identity have the same games, clocks aside."""
        players, seeds = (
            tuple(one.identity + one.edition for one in (self.a, self.b)),
            (int(self.seed), self.first),
        )
        return short_hash(str(self.game), players, self.openings.moves.tobytes(), seeds)

    @property
    def is_compiled(self) -> bool:
        return self.a.is_compiled and self.b.is_compiled

    def as_played(self) -> "Batch":
        """The same games, with the engine in place of each heuristic that is exact."""
        if not (self.a.is_rival or self.b.is_rival):
            return self
        return replace(self, a=as_played(self.a, self.game), b=as_played(self.b, self.game))

    def part(self, start: int, end: int) -> "Batch":
        """The games of the openings from place `start` up to `end`."""
        if start == 0 and end >= len(self.openings):
            return self
        return replace(self, openings=self.openings[start:end], first=self.first + start)

    def play(self, stop: Stop, engines: Engines | None = None) -> Played:
        """Outside engines come from `engines`, or else last only for this batch."""
        started, count = time.perf_counter(), len(self)
        opening, a_seats = np.divmod(np.arange(count), 1 + self.paired)
        moves = padded(self.openings.moves[opening], self.game.area)
        points, work = np.zeros(count, np.int8), np.zeros((2, 3), np.int64)
        seeds = self._seeds(self.first + opening, a_seats)
        games = Games(moves, a_seats.astype(np.int8), seeds, points, work)
        clock, fallbacks, forfeits = np.zeros((2, 2)), np.zeros(2, np.int64), []
        if self.is_compiled:
            finish_games(self.game, self._side(self.a), self._side(self.b), games, stop)
        else:
            with nullcontext(engines) if engines else closing(Engines(spare=2)) as engines:
                forfeits = self._referee(games, clock, fallbacks, engines, stop)
        places, seconds = self.first + np.arange(len(self.openings)), time.perf_counter() - started
        return Played(places, moves, points, work, clock, fallbacks, tuple(forfeits), seconds)

    def recorded(self, played: Played, side: int) -> list[RecordedGame]:
        """The games as a (side 0) or b (side 1) played them, for asking that player again."""
        if played.fallbacks[side]:  # those moves were not its own
            return []
        opening, a_seats = np.divmod(np.arange(len(played.points)), 1 + self.paired)
        places = played.places[opening]
        lengths, seeds = self.openings.lengths[places - self.first], self._seeds(places, a_seats)
        columns = lengths.tolist(), (a_seats ^ side).tolist(), seeds.tolist()
        return list(map(RecordedGame, unpadded(played.moves), *columns))

    def _seeds(self, places: NDArray[np.int64], a_seats: NDArray[np.int64]) -> NDArray[np.uint64]:
        return (2 * (int(self.seed) * MAX_OPENINGS % 2**61 + places) + a_seats).astype(np.uint64)

    def _side(self, player: Player) -> Side:
        if isinstance(player, SearchPlayer):
            return player.weights, player.limit, player.switches
        return preset("minimax", self.game), None, Switches()

    def _referee(
        self,
        games: Games,
        clock: NDArray[np.float64],
        fallbacks: NDArray[np.int64],
        engines: Engines,
        stop: Stop,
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
                seat = result.position.turn
                name = players[seat].name
                forfeits.append(Forfeit(number, seat ^ a_seat, name, error.kind, str(error)))
            for seat, reply, seconds in result.turns:
                side = seat ^ a_seat
                games.work[side] += reply.nodes, reply.depth, 1
                clock[side] = clock[side, TOTAL] + seconds, max(clock[side, LONGEST], seconds)
                fallbacks[side] += reply.is_fallback
        return forfeits
