"""The lookup tables of a game without gravity."""

import math

import numpy as np

from ck_engine.evaluation.states import States
from ck_engine.evaluation.states.crossings import FILLED
from ck_engine.evaluation.states.geometry import Ints
from ck_engine.evaluation.states.patterns import BLANK, Patterns
from ck_engine.search.structs import END, FAINT_BITS, INVERSE_BITS, TRANSITION, Array, Struct


def set_game(engine: Struct, states: States, first: dict[str, int]) -> None:
    """`first` says where each kind of state begins in the score table."""
    board = engine["free"]
    _set_slots(engine, states, first)
    _set_links(engine, states)
    _set_neighbors(board, states)
    engine["filled_step"] = FILLED * math.prod(states.shapes["crossings"][2:])
    engine["missing2_step"] = step = states.shapes["crossings"][3]
    engine["missing2_inverse"] = math.ceil((1 << INVERSE_BITS) / step)


def _fill(target: Array, values: Ints) -> None:
    target[: len(values)] = values


def by_square(squares: Ints, values: Ints, area: int) -> tuple[Ints, Ints]:
    """Values grouped by square, each group closed by END, and where each group starts."""
    keys = np.concatenate([squares, np.arange(area)])
    order = np.argsort(keys, kind="stable")
    return np.append(values, [END] * area)[order], np.searchsorted(keys[order], np.arange(area))


def _set_slots(engine: Struct, states: States, first: dict[str, int]) -> None:
    """The empty board. A square's slots hold entries; a line's holds just its pattern."""
    area, shapes = states.game.area, states.shapes
    crossings = first["crossings"] + np.repeat([0, 1], area) * math.prod(shapes["crossings"][1:])
    squares = first["squares"] + np.arange(area) * math.prod(shapes["squares"][1:])
    lines = first["lines"] + states.line_class * states.line_patterns.size
    windows = first["windows"] + states.window_class * states.window_patterns.size
    empty = np.concatenate([crossings, squares, [BLANK] * (len(lines) + len(windows))])
    engine["slot_count"] = len(empty)
    _fill(engine["empty_board"]["slots"]["states"], empty)
    _fill(engine["free"]["first_entries"][3 * area :], np.concatenate([lines, windows]))


def _set_links(engine: Struct, states: States) -> None:
    game, board = states.game, engine["free"]
    engine["pattern_count"] = size = states.line_patterns.size
    _fill(
        board["line_squares"], np.pad(states.lines, ((0, 0), (0, 1)), constant_values=END).ravel()
    )
    transitions = np.concatenate(
        [_line_transitions(states), _transitions(states.window_patterns, size)]
    )
    _fill(board["transitions"], transitions.ravel())

    line, index = np.indices(states.lines.shape).reshape(2, -1)
    window, window_index = np.indices(states.windows.shape).reshape(2, -1)
    slot = 3 * game.area + np.concatenate([line, len(states.lines) + window])
    links = {
        "slot": slot,
        "squares": np.pad(line * (game.k + 1), (0, len(window))),
        "transitions": np.concatenate([index, game.k + window_index]) * transitions[0].size,
        "first_entry": board["first_entries"][slot],
    }
    squares = np.concatenate([states.lines.ravel(), states.windows.ravel()])
    for field, values in links.items():
        grouped, starts = by_square(squares, values, game.area)
        _fill(board["links"][field], grouped)
    _fill(board["link_starts"], starts)


def _transitions(patterns: Patterns, size: int) -> Array:
    """[index in the line, piece - 1, pattern], padded to `size` patterns."""
    transitions = np.zeros((patterns.length, 2, size), TRANSITION)
    transitions["after"][..., : patterns.size] = patterns.after[..., :2].transpose(1, 2, 0)
    return transitions


def _line_transitions(states: States) -> Array:
    patterns = states.line_patterns
    transitions = _transitions(patterns, patterns.size)
    after = transitions["after"]
    started = patterns.live & (patterns.missing < states.game.k)
    missing = np.where(started, patterns.missing, 0)
    crossing = (missing == 2) * states.shapes["crossings"][3] + (missing == 3)
    first, second = (counts[after] - counts for counts in crossing)
    transitions["seat"], transitions["crossing_step"] = second != 0, first + second
    faint = (missing[0] == 4) + ((missing[1] == 4).astype(int) << FAINT_BITS)
    transitions["faint_step"] = faint[after] - faint
    transitions["hot"] = (missing == 1).any(axis=0)[after]
    transitions["hot_index"] = patterns.cells.argmin(axis=1)[after]
    return transitions


def _set_neighbors(board: Struct, states: States) -> None:
    area = states.game.area
    column, row = np.divmod(np.arange(area), states.game.height)
    distance = np.maximum(abs(column[:, None] - column), abs(row[:, None] - row))
    square, neighbor = np.nonzero(distance == 1)
    grouped, starts = by_square(square, 2 * area + neighbor, area)
    _fill(board["neighbors"], grouped)
    _fill(board["neighbor_starts"], starts)
