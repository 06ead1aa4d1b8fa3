"""Fills an engine record with one game's lookup tables, so that kernels hold no rules of size."""

import math

import numpy as np

from ck_engine.evaluation.patterns import BLANK, Patterns
from ck_engine.evaluation.states import FILLED, PHASES, Ints, States
from ck_engine.game.rules import NEUTRAL
from ck_engine.search.records import END, EVENT, EVENT_BITS, FRAME, TRANSITION, Record

# Move ordering: how much a square gains from a line through it that misses 2, or 3.
URGENCY = (16, 3)


def set_game(engine: Record, states: States) -> None:
    game = states.game
    for name in ("width", "height", "area", "gravity", "neutral"):
        engine[name] = getattr(game, name)
    for kind in ("gaps", "squares", "crossings", "columns", "board"):
        engine[f"first_{kind.removesuffix('s')}"] = states.offsets[kind]
    engine["counter_count"] = len(states.shapes["board"]) - 1
    engine["neighbor_levels"] = states.shapes["squares"][2]
    engine["window_rows"] = states.window_rows
    engine["pattern_count"] = states.line_patterns.size
    _set_slots(engine, states)
    _set_squares(engine, states)
    _set_links(engine, states)
    if game.gravity:
        _set_lifts(engine, states)
    else:
        _set_neighbors(engine, states)


def _fill(target: Record, values: Ints) -> None:
    target[: len(values)] = values


def _by_square(squares: Ints, values: Ints, area: int) -> tuple[Ints, Ints]:
    """Values grouped by square, each group closed by END, and where each group starts."""
    keys = np.concatenate([squares, np.arange(area)])
    order = np.argsort(keys, kind="stable")
    return np.append(values, [END] * area)[order], np.searchsorted(keys[order], np.arange(area))


def _line_slots(states: States) -> Ints:
    """The slots of the lines, then of the windows."""
    count = len(states.lines) + len(states.windows)
    return 3 * states.game.area + np.arange(count) * (1 + states.game.gravity)


def _line_tables(states: States) -> Ints:
    lines = states.offsets["lines"] + states.line_class * states.line_patterns.size
    windows = states.offsets["windows"] + states.window_class * states.window_patterns.size
    return np.concatenate([lines, windows])


def _set_slots(engine: Record, states: States) -> None:
    """Lay out a frame's states, and give them their values on the empty board."""
    game, squares, lines = states.game, np.arange(states.game.area), _line_slots(states)
    first, empty = engine["first_states"], engine["empty_board"]["states"]
    engine["square_slots"] = 2 * game.area
    engine["slot_count"] = lines[-1] + 1 + game.gravity
    engine["frame_bytes"] = FRAME.fields["states"][1] + 2 * engine["slot_count"]  # type: ignore[index]
    engine["empty_board"]["open_columns"] = (1 << game.width) - 1
    odd = states.is_odd(squares % game.height) * 1
    for seat in (0, 1):
        first[2 * squares + seat] = states.offsets["crossings"]
        empty[2 * squares + seat] = np.ravel_multi_index(
            (seat, odd, 0, 0), states.shapes["crossings"]
        )
    first[2 * game.area + squares] = states.offsets["squares"]
    empty[2 * game.area + squares] = squares * math.prod(states.shapes["squares"][1:])
    first[lines], empty[lines] = _line_tables(states), BLANK
    if game.gravity:
        rows = states.lines % game.height
        gap = np.where(
            _is_vertical(states), states.vertical_gaps + rows[:, -1] + 1, (rows + 1).sum(axis=1)
        )
        place = (states.tally_of_pattern[BLANK], gap, (rows == 0).sum(axis=1))
        first[lines + 1] = states.offsets["gaps"]
        empty[lines + 1] = np.ravel_multi_index(place, states.shapes["gaps"])


def _set_squares(engine: Record, states: States) -> None:
    game = states.game
    column, row = np.divmod(np.arange(game.area), game.height)
    _fill(engine["column_of"], column)
    _fill(engine["row_of"], row)
    _fill(engine["lines_through"], np.bincount(states.lines.ravel(), minlength=game.area))
    phase = np.minimum(PHASES * np.arange(game.area + 1) // game.area, PHASES - 1)
    _fill(engine["phase_states"], phase * (states.sizes["board"] // PHASES))
    _fill(
        engine["filled_steps"],
        (FILLED - states.is_odd(row)) * math.prod(states.shapes["crossings"][2:]),
    )
    engine["zobrist"] = np.random.PCG64(0).random_raw(len(engine["zobrist"]))
    _, _, missing2, missing3 = states.grid("crossings")
    _fill(engine["urgency"], URGENCY[0] * missing2 + URGENCY[1] * missing3)
    counters = states.column_counters()
    _fill(engine["column_counters"], counters @ 256 ** np.arange(counters.shape[1]))


def _set_links(engine: Record, states: States) -> None:
    game, patterns = states.game, states.line_patterns
    closed = np.pad(2 * states.lines, ((0, 0), (0, 1)), constant_values=END)
    _fill(engine["line_squares"], closed.ravel())
    _fill(engine["line_missing"], (patterns.live * patterns.missing).T)
    line_steps, events = _line_transitions(states)
    window_steps = _transitions(states.window_patterns, patterns.size)
    _fill(engine["transitions"], np.concatenate([line_steps.ravel(), window_steps.ravel()]))
    _fill(engine["events"], events)

    line, index = np.indices(states.lines.shape).reshape(2, -1)
    window, window_index = np.indices(states.windows.shape).reshape(2, -1)
    number = np.concatenate([line, len(states.lines) + window])
    # A piece on a line takes one drop and one playable square off it. A vertical line, though,
    # has a new playable square until it is full.
    stays_playable = _is_vertical(states)[line] & (index < game.k - 1)
    links = {
        "slot": _line_slots(states)[number],
        "gap_step": np.pad(stays_playable - (game.k + 1) - 1, (0, len(window))),
        "transitions": np.concatenate([index, game.k + window_index]) * line_steps[0].size,
        "table": _line_tables(states)[number],
        "squares": number * (game.k + 1) << EVENT_BITS,
    }
    squares = np.concatenate([states.lines.ravel(), states.windows.ravel()])
    for field, values in links.items():
        grouped, starts = _by_square(squares, values, game.area)
        _fill(engine["links"][field], grouped)
    _fill(engine["link_starts"], starts)


def _transitions(patterns: Patterns, size: int) -> Record:
    """[index in the line, piece - 1, pattern], padded to `size` patterns."""
    transitions = np.zeros((patterns.length, NEUTRAL, size), TRANSITION)
    transitions["after"][..., : patterns.size] = patterns.after.transpose(1, 2, 0)
    return transitions


def _line_transitions(states: States) -> tuple[Record, Record]:
    """The transitions of lines, and the distinct events that they refer to."""
    game, patterns = states.game, states.line_patterns
    transitions = _transitions(patterns, patterns.size)
    after = transitions["after"]
    tally_states = states.tally_of_pattern * math.prod(states.shapes["gaps"][1:])
    transitions["gap_step"] = tally_states[after] - tally_states

    missing = patterns.live * patterns.missing * (patterns.missing < game.k)
    crossing = (missing == 2) * states.shapes["crossings"][3] + (missing == 3) * (not game.gravity)
    first, second = (counts[after] - counts for counts in crossing)
    needs_neutral = game.neutral & ((patterns.cells == NEUTRAL).sum(axis=1) < 2)
    hot_kinds = ((missing[0] == 1) + 2 * (missing[1] == 1)) << 2 * needs_neutral
    events = np.zeros(after.shape, EVENT)
    events["seat"] = (first == 0) & (second != 0)
    events["crossing_step"] = np.where(first == 0, second, first)
    events["other_step"] = np.where(first == 0, 0, second)
    events["hot_kinds"] = hot_kinds[after]
    events["hot_index"] = (patterns.cells.argmin(axis=1) * (hot_kinds > 0))[after]
    distinct, numbers = np.unique(events.view(np.uint64), return_inverse=True)
    transitions["event"], transitions["eventful"] = numbers, numbers > 0
    transitions["hot"] = hot_kinds[after]
    return transitions, distinct.view(EVENT)


def _is_vertical(states: States) -> Ints:
    column = states.lines // states.game.height
    return column[:, 0] == column[:, 1]


def _set_lifts(engine: Record, states: States) -> None:
    game = states.game
    # A vertical line is lifted only from under its lowest square.
    line, index = np.nonzero(~_is_vertical(states)[:, None] | (np.arange(game.k) == 0))
    square = states.lines[line, index]
    entry, between = np.nonzero(np.arange(game.height) < (square % game.height)[:, None])
    lifts = {
        "slot": _line_slots(states)[line[entry]] + 1,
        # One drop fewer; and a square becomes playable when the one directly below it fills.
        "gap_step": (between == 0) - (game.k + 1),
    }
    for field, values in lifts.items():
        grouped, starts = _by_square(square[entry] - 1 - between, values, game.area)
        _fill(engine["lifts"][field], grouped)
    _fill(engine["lift_starts"], starts)


def _set_neighbors(engine: Record, states: States) -> None:
    area = states.game.area
    column, row = np.divmod(np.arange(area), states.game.height)
    distance = np.maximum(abs(column[:, None] - column), abs(row[:, None] - row))
    square, neighbor = np.nonzero(distance == 1)
    grouped, starts = _by_square(square, 2 * area + neighbor, area)
    _fill(engine["neighbors"], grouped)
    _fill(engine["neighbor_starts"], starts)
