"""Fills an engine struct with one game's lookup tables, so that kernels hold no rules of size."""

import numpy as np

from ck_engine.evaluation.states import States
from ck_engine.evaluation.states.board import PHASES
from ck_engine.evaluation.states.geometry import Ints
from ck_engine.search.free import geometry as free
from ck_engine.search.gravity import geometry as gravity
from ck_engine.search.structs import MOVE_BITS, MOVE_MASK, Struct

# The order of the score table. The kinds whose entries a frame holds in 16 bits come first.
_KINDS = ("gaps", "squares", "crossings", "columns", "board", "prospects", "lines", "windows")


def set_game(engine: Struct, states: States) -> None:
    game, squares = states.game, np.arange(states.game.area)
    engine["name"] = str(game)
    for name in ("width", "height", "area", "gravity", "neutral"):
        engine[name] = getattr(game, name)
    engine["state_count"] = states.per_position
    engine["column_of"][squares], engine["row_of"][squares] = np.divmod(squares, game.height)
    priorities = 2 * np.bincount(states.lines.ravel(), minlength=game.area)
    engine["zobrist"] = np.random.PCG64(0).random_raw(engine["zobrist"].shape)
    if game.gravity:
        # As frames.ranked makes them.
        engine["square_moves"][: game.area] = (priorities << MOVE_BITS) + MOVE_MASK - 2 * squares
        codes = gravity.Codes(states)
        gravity.set_game(engine, states, codes, _lay_out(engine, states, codes.entries()))
    else:
        engine["free"]["least_priorities"][: game.area] = priorities + 1
        free.set_game(engine, states, _lay_out(engine, states, {}))


def _lay_out(engine: Struct, states: States, coded: dict[str, Ints]) -> dict[str, int]:
    """Give every state its entry in the score table. Returns where each kind begins."""
    first, count = {}, 0
    for kind in _KINDS:
        numbers = states.offsets[kind] + coded.get(kind, np.arange(states.sizes[kind]))
        engine["state_of"][count : count + len(numbers)] = numbers
        first[kind], count = count, count + len(numbers)
    engine["entry_count"] = count
    engine["first_square"], engine["first_crossing"] = first["squares"], first["crossings"]
    engine["first_column"], engine["first_prospect"] = first["columns"], first["prospects"]
    area = states.game.area
    phase = np.minimum(PHASES * np.arange(area + 1) // area, PHASES - 1)
    engine["board_entries"][: area + 1] = first["board"] + phase * (states.sizes["board"] // PHASES)
    return first
