"""The search, for Python programs."""

import threading
import time
from dataclasses import replace
from numbers import Integral

from ck_engine.errors import InputError, quoted
from ck_engine.evaluation.presets import preset
from ck_engine.evaluation.weights import Weights
from ck_engine.game.notation import Move
from ck_engine.game.packed import decode_move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.compiler.jit import build_if_earned
from ck_engine.search.deepening import root_score, think
from ck_engine.search.engine_state import Engine
from ck_engine.search.limits import Limit, Switches
from ck_engine.search.results import Iteration, Score, SearchResult
from ck_engine.search.stopping import deadline_for, run_until
from ck_engine.search.structs import MAX_EVALUATION, WIN


class Searcher:
    """Finds moves in one game with one set of weights, by default the shipped ones.

    A search does not depend on earlier ones. Threads that share a searcher take turns, so give
    each its own for speed. A position may be given as its moves.

    >>> searcher = Searcher("connect4")
    >>> result = searcher.search(Position("connect4", "4455"), Limit(depth=4))
    >>> str(result.score)
    'win in 3'
    """

    def __init__(
        self, game: Game | str, weights: Weights | None = None, switches: Switches = Switches()
    ) -> None:
        self.game = Game.parse(game)
        self.switches = switches
        if not isinstance(weights, Weights | None):
            raise InputError(f"expected Weights, as from weights_for(), not {quoted(weights)}")
        self._engine = Engine(self.game)
        self._engine.set_weights(preset("tuned", self.game) if weights is None else weights)

    def __reduce__(self) -> tuple[type, tuple[Game, Weights | None, Switches]]:
        """A copy gets memory of its own, since the struct holds addresses."""
        return Searcher, (self.game, self._engine.weights, self.switches)

    def evaluate(self, position: Position | str, seat: int | None = None) -> float:
        """The static score for `seat`, by default the side to move, as the search computes it."""
        position = self._engine.checked(position)
        seat = position.turn if seat is None else seat
        with self._engine.lock:
            self._engine.load(position, seat)
            score = root_score(self._engine.struct) / self._engine.scale
        return score if seat == position.turn else 0.0 - score

    def search(
        self,
        position: Position | str,
        limit: Limit,
        *,
        seed: int = 0,
        stop: threading.Event | None = None,
        every_move: bool = False,
        seat: int | None = None,
    ) -> SearchResult:
        """Search until `limit`, or until another thread sets `stop`.

        `every_move` also finds the exact score of each move. `seat` is whose defensive weights
        apply, if not those of the side to move.
        """
        engine, struct = self._engine, self._engine.struct
        if not isinstance(limit, Limit):
            raise InputError(f"expected a limit such as Limit(depth=4), not {quoted(limit)}")
        if not limit and stop is None:
            raise InputError("a search needs a depth, nodes, a time or a stop event")
        if not isinstance(seed, Integral):
            raise InputError(f"a seed is a whole number, not {quoted(seed)}")
        if limit.time is None and stop is None:
            build_if_earned(struct)
        started, deadline = time.perf_counter(), deadline_for(limit.time)
        position = engine.checked(position)
        if position.is_over:
            raise InputError("the game is over, so there is no move to find")

        with engine.lock:
            engine.set_search(limit, self.switches)
            engine.load(position, position.turn if seat is None else seat)
            struct["every_move"], struct["seed"] = every_move, int(seed) % 2**64
            run_until(struct, lambda: think(struct), deadline, stop)
            return self._result(position, every_move, started)

    def _result(self, position: Position, every_move: bool, started: float) -> SearchResult:
        struct, pieces = self._engine.struct, position.count
        move = decode_move(self.game, struct["best_move"])
        finished = struct["iterations"][["depth", "score", "nodes", "line_length", "line"]]
        iterations = tuple(
            Iteration(depth, self._score(score, pieces), nodes, self._moves(line[:length]))
            for depth, score, nodes, length, line in finished[: struct["iteration_count"]].tolist()
        )
        values = {}
        if every_move and iterations:
            moves = self._moves(struct["root_moves"][: struct["root_count"]])
            scores = [self._score(value, pieces) for value in struct["root_values"][: len(moves)]]
            values = dict(sorted(zip(moves, scores, strict=True), key=lambda item: -item[1].value))
        static = Score(root_score(struct) / self._engine.scale)
        last = iterations[-1] if iterations else Iteration(0, static, 0, (move,))
        if move != last.line[0]:  # an unfinished iteration found a better one
            root = struct["frames"][0]
            line = self._moves(root["line"][: root["line_length"]])
            last = replace(last, score=self._score(struct["best_score"], pieces), line=line)
        seconds = time.perf_counter() - started
        return SearchResult(
            move,
            last.score,
            last.depth,
            int(struct["nodes"]),
            seconds,
            last.line,
            iterations,
            values,
        )

    def _score(self, value: int, pieces: int) -> Score:
        value = int(value)
        plies = WIN - abs(value) - pieces if abs(value) > MAX_EVALUATION else None
        return Score(value / self._engine.scale, plies)

    def _moves(self, codes: list[int]) -> tuple[Move, ...]:
        return tuple(decode_move(self.game, code) for code in codes)
