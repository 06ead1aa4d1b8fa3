"""The Python side of an engine struct. Kernels check nothing, so all input passes through here."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from queue import Empty, LifoQueue

import numpy as np

from ck_engine.errors import InputError, quoted
from ck_engine.evaluation.feature_set import FeatureSet, matrix_of
from ck_engine.evaluation.search_settings import PLAIN, is_large, usual_settings
from ck_engine.evaluation.states import States, states_of
from ck_engine.evaluation.tables import Tables
from ck_engine.evaluation.weights import Weights
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.board import load
from ck_engine.search.compiler.jit import SEARCH, build_for
from ck_engine.search.folding import fold, folding_of
from ck_engine.search.geometry import set_game
from ck_engine.search.limits import MAX_DEPTH, MAX_NODES, Limit, Switches, is_open_ended
from ck_engine.search.settings import as_numbers, measure_swing
from ck_engine.search.stopping import Stop
from ck_engine.search.structs import CHUNK_BYTES, ENGINE, MEMO, Array, Struct
from ck_engine.search.tuples import set_tuples

_TABLE_BITS = 20
_NODES_A_SECOND = 10_000_000  # about the most
_PLAIN_NUMBERS = as_numbers(PLAIN, 0)


class Engine:
    """One game's struct and transposition table. It serves one thread at a time."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.lock = threading.RLock()  # for an owner that threads may share
        self.struct: Struct = _aligned_struct()
        self.table = np.zeros(0, MEMO)
        self.weights: Weights | None = None
        self.scale = 1.0
        self._swing: int | None = None
        self._folding = lru_cache(4)(partial(_folding, self.struct))
        self._states: States = states_of(game)
        set_game(self.struct, self._states)
        self.struct["settings"] = _PLAIN_NUMBERS
        SEARCH.build()  # now, so that no search waits for the compiler

    def set_player(
        self, weights: Weights, limit: Limit | None, switches: Switches, stop: Stop
    ) -> None:
        """The caller must keep `stop` for as long as a kernel runs."""
        self.set_weights(weights)
        self.set_search(limit, switches)
        self.struct["stop_address"] = stop.address

    def set_weights(self, weights: Weights) -> None:
        if weights is self.weights:
            return
        tables = Tables(weights, self.game)
        self.scale = fold(
            self.struct, self._folding(tables.features), tables.sides, tables.tuple_bound
        )
        set_tuples(self.struct, tables.tuples)
        self.weights, self._swing = weights, None
        self.struct["weighs_crossings"] = self._weighs("crossings", self.struct["first_crossing"])
        self.struct["weighs_prospects"] = self._weighs("prospects", self.struct["first_prospect"])

    def _weighs(self, kind: str, first: int) -> bool:
        return bool(self.struct["scores"][:, first : first + self._states.sizes[kind]].any())

    def set_search(self, limit: Limit | None, switches: Switches) -> None:
        """Without a limit, the engine plays at random."""
        struct, game = self.struct, self.game
        own = self.weights.searcher if self.weights else {}
        struct["pruning"] = switches.pruning
        struct["quiescence"] = switches.quiescence and own.get("quiescence", True)
        struct["sorting"], struct["use_table"] = switches.sorting, switches.table
        struct["vary"], struct["every_move"] = switches.vary, False
        struct["near_only"] = is_large(game) and not switches.tries_every_square
        struct["selective"] = switches.selective and struct["near_only"]
        struct["open_ended"] = limit is not None and is_open_ended(limit, switches)
        struct["settings"] = _PLAIN_NUMBERS
        if struct["open_ended"]:
            struct["settings"] = as_numbers(usual_settings(game) | own, self._measured_swing())
        struct["max_depth"] = 0 if limit is None else limit.depth or MAX_DEPTH
        struct["depth_only"] = bool(limit and limit == Limit(depth=limit.depth))
        struct["max_nodes"] = nodes = (limit and limit.nodes) or MAX_NODES
        # A table that fits the search stays in the processor's cache.
        if limit and limit.time:
            nodes = min(nodes, math.ceil(limit.time * _NODES_A_SECOND))
        moves = game.width if game.gravity else min(game.area, 64)
        if game.neutral:
            moves *= 2
        bits = min(
            math.log2(nodes), 4 + int(struct["max_depth"]) * math.log2(moves) / 3, _TABLE_BITS
        )
        self.set_table(math.ceil(bits))

    def _measured_swing(self) -> int:
        if self._swing is None:
            self.struct["seat"] = 0
            self._swing = measure_swing(self.struct)
        return self._swing

    def set_table(self, bits: int) -> None:
        """Use 2**bits memos of the transposition table, which only ever grows."""
        if len(self.table) < 1 << bits:
            self.table = np.zeros(1 << bits, MEMO)
        self.struct["table_address"] = self.table.ctypes.data
        self.struct["table_mask"] = (1 << bits) - 1

    def checked(self, position: Position | str) -> Position:
        """A position of this game, which may be given as its moves."""
        return checked_position(self.game, position)

    def load(self, position: Position, seat: int) -> None:
        """Make `position` the root, scored with `seat`'s tables."""
        position = self.checked(position)
        if seat not in (0, 1):
            raise InputError(f"a seat is 0 (first player) or 1 (second), not {seat!r}")
        self.struct["seat"] = seat
        load(self.struct, np.frombuffer(position.cells, np.uint8).astype(np.uint16), position.turn)


def compile_for(game: Game) -> None:
    """Fill the cache, so that `game` is played at full speed and any other without compiling."""
    build_for(Engine(game).struct)


def checked_position(game: Game, position: Position | str) -> Position:
    if isinstance(position, str):
        return Position(game, position)
    if not isinstance(position, Position):
        raise InputError(f"expected a Position or its moves as text, not {quoted(position)}")
    if position.game != game:
        raise InputError(f"a {position.game} position was given where {game} is played")
    if position.players != 2:
        raise InputError("the engine plays only games of two players")
    return position


def search_numbers(weights: Weights, game: Game) -> tuple[list[int], list[int]]:
    """What another engine needs besides `Tables` to repeat an open-ended search node for node.

    They are the settings, and for each square and piece the bits of its key that pick a memo.
    """
    with borrowed(game) as engine:
        engine.set_weights(weights)
        engine.set_search(Limit(nodes=1), Switches())
        keys = engine.struct["zobrist"][: game.area, 1 : 4 if game.neutral else 3]
        return list(engine.struct["settings"].item()), (keys % (1 << _TABLE_BITS)).ravel().tolist()


def _folding(struct: Struct, features: FeatureSet) -> tuple[Array, ...]:
    return folding_of(struct, matrix_of(features))


def _aligned_struct() -> Struct:
    memory = np.zeros(ENGINE.itemsize + CHUNK_BYTES, np.uint8)
    start = -memory.ctypes.data % CHUNK_BYTES
    return memory[start : start + ENGINE.itemsize].view(ENGINE)[0]


@lru_cache(maxsize=8)
def _idle_engines(game: Game) -> LifoQueue[Engine]:
    return LifoQueue()


@contextmanager
def borrowed(game: Game) -> Iterator[Engine]:
    """An engine that is kept for the next caller: setting one up costs more than ten games."""
    idle = _idle_engines(game)
    try:
        engine = idle.get_nowait()
    except Empty:
        engine = Engine(game)
    yield engine
    idle.put(engine)
