"""Exact results: the same search, run to the end of the game with null windows."""

import threading
from functools import cached_property

import numpy as np

from ck_engine.errors import InputError
from ck_engine.game.notation import Move
from ck_engine.game.opening_table import look_up
from ck_engine.game.packed import NO_MOVE, decode_move
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.compiler.jit import build_if_earned
from ck_engine.search.engine_state import Engine, checked_position
from ck_engine.search.limits import MAX_NODES, MAX_TABLE_MEGABYTES, Limit
from ck_engine.search.negamax import negamax
from ck_engine.search.results import Solution
from ck_engine.search.stopping import deadline_for, run_until
from ck_engine.search.structs import MEMO, WIN


class Solver:
    """Solves positions of one game, trying every move on any board.

    Its memory is the table, which it keeps from one position to the next. Threads that share a
    solver take turns. A position may be given as its moves. Connect Four's positions with up to
    eight pieces are looked up, and take no nodes.

    >>> solution = Solver("connect4").solve(Position("connect4", "226744515337"))
    >>> solution.outcome, solution.plies
    ('win', 17)
    """

    def __init__(self, game: Game | str, table_megabytes: int = 64) -> None:
        is_number = isinstance(table_megabytes, int | float | np.number)
        if not (is_number and 1 <= table_megabytes <= MAX_TABLE_MEGABYTES):
            raise InputError(
                f"the table takes 1 to {MAX_TABLE_MEGABYTES} MB, not {table_megabytes}"
            )
        self.game = Game.parse(game)
        self._megabytes, self._lock = int(table_megabytes), threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[Game, int]]:
        """A copy gets memory of its own, since the struct holds addresses."""
        return Solver, (self.game, self._megabytes)

    @cached_property
    def _engine(self) -> Engine:
        """It is made for the first search, so a position that is looked up needs no compiling."""
        engine = Engine(self.game)
        engine.set_table(((self._megabytes << 20) // MEMO.itemsize).bit_length() - 1)
        # No evaluation is needed, since every line is followed to its end.
        for switch in ("pruning", "quiescence", "sorting", "use_table", "solving"):
            engine.struct[switch] = True
        engine.struct["salt"] = 1
        return engine

    def solve(
        self,
        position: Position | str,
        time: float | None = None,
        *,
        nodes: int | None = None,
        stop: threading.Event | None = None,
    ) -> Solution:
        """The exact result, or "unknown" after `time` seconds, that many `nodes` or a `stop`.

        The nodes that a position takes depend on what the table holds from earlier ones.
        """
        limit = Limit(nodes=nodes, time=time)
        position = checked_position(self.game, position)
        if position.is_over:
            outcomes = {None: "draw", position.turn: "win"}
            return Solution(outcomes.get(position.winner, "loss"), 0, None, 0)
        if known := look_up(position):
            return self._solution(position, *known, nodes=0)
        with self._lock:
            struct, deadline = self._engine.struct, deadline_for(limit.time)
            if deadline is None:
                build_if_earned(struct)
            return self._solve(position, deadline, limit.nodes or MAX_NODES, stop)

    def _solve(
        self, position: Position, deadline: float | None, nodes: int, stop: threading.Event | None
    ) -> Solution:
        struct = self._engine.struct
        self._engine.load(position, position.turn)
        struct["nodes"], struct["node_limit"], struct["aborted"] = 0, nodes, False
        struct["killers"] = NO_MOVE

        def work() -> tuple[int, Move]:
            margin = self._bisect(position)
            return margin, self._move(position, margin)

        margin, move = run_until(struct, work, deadline, stop)
        if struct["aborted"]:
            return Solution("unknown", None, None, int(struct["nodes"]))
        return self._solution(position, margin, move, int(struct["nodes"]))

    def _solution(self, position: Position, margin: int, move: Move, nodes: int) -> Solution:
        empty = self.game.area - position.count
        outcome = "win" if margin > 0 else "loss" if margin < 0 else "draw"
        return Solution(outcome, empty + 1 - abs(margin) if margin else empty, move, nodes)

    def _bisect(self, position: Position) -> int:
        """The margin: one more than the squares left empty at the end; negative for a loss."""
        high = self.game.area - position.count
        low = -high
        while low < high and not self._engine.struct["aborted"]:
            # Questions about quick endings are cheap to answer, so ask those first.
            middle = (low + high) // 2
            if middle <= 0 and low // 2 < middle:
                middle = min(low // 2, high - 1)
            elif middle >= 0 and high // 2 > middle:
                middle = high // 2
            alpha = self._score(middle)
            margin = self._margin(self._search(alpha, alpha + 1))
            low, high = (low, margin) if margin <= middle else (margin, high)
        return low

    def _move(self, position: Position, margin: int) -> Move:
        root, score = self._engine.struct["frames"][0], self._score(margin)
        root["line_length"] = 0
        self._search(score - 1, score + 1)
        if root["line_length"]:
            return decode_move(self.game, root["line"][0])
        return position.legal_moves()[0]  # every move allows a win in one

    def _search(self, alpha: int, beta: int) -> int:
        struct = self._engine.struct
        return negamax(struct, 0, self.game.area - int(struct["frames"][0]["count"]), alpha, beta)

    def _score(self, margin: int) -> int:
        if margin == 0:
            return 0
        score = WIN - self.game.area - 1 + abs(margin)
        return score if margin > 0 else -score

    def _margin(self, score: int) -> int:
        # A bound may name an ending later than the board allows, which only a draw can satisfy.
        margin = max(abs(score) - (WIN - self.game.area - 1), 0)
        return margin if score > 0 else -margin
