"""The lookup tables of a game with gravity. The package's docstring draws what they are for."""

import math

import numpy as np

from ck_engine.evaluation.states import States
from ck_engine.evaluation.states.board import column_counters
from ck_engine.evaluation.states.columns import window_rows
from ck_engine.evaluation.states.gaps import gap_codes, tallies
from ck_engine.evaluation.states.geometry import Ints
from ck_engine.evaluation.states.patterns import BLANK, DEAD
from ck_engine.game.rules import EMPTY, NEUTRAL
from ck_engine.search.frames import HALF
from ck_engine.search.structs import (
    CHUNK_BYTES,
    CHUNK_LANES,
    GAP,
    LANES,
    MISSING_DIGITS,
    PATTERN,
    WORD_BITS,
    Struct,
)


class Codes:
    """What each piece adds to a line's codes, and the pattern and tally that each code means.

    A piece adds the same to the codes whatever the line holds. Among live lines, the pattern code
    tells all patterns apart, and the gap code all gap states.
    """

    def __init__(self, states: States) -> None:
        self._states, game = states, states.game
        # A live line holds one player's pieces, so the other's can count as negative.
        digits, radix = np.array([0, 1, -1]), 2  # by piece
        if game.neutral:
            digits, radix = np.arange(4), 4
        self.pattern_steps = digits[:, None] * radix ** np.arange(game.k)  # [piece, index]
        self.blank_pattern = -self.pattern_steps.min(axis=0).sum()
        self.tally_steps = np.array([0, 1, -1, 2 * game.k + 1][: len(digits)])
        self.gaps_per_tally = math.prod(states.shapes["gaps"][1:])

        cells = states.line_patterns.cells[BLANK:]
        live = np.arange(len(cells)) + BLANK
        self.patterns = np.full(self.blank_pattern + self.pattern_steps.max(axis=0).sum() + 1, DEAD)
        codes = self.pattern_steps[cells, np.arange(game.k)].sum(axis=1)
        self.patterns[self.blank_pattern + codes] = live
        examples = np.full(game.k + self.tally_steps.max() * game.k + 1, DEAD)
        examples[game.k + self.tally_steps[cells].sum(axis=1)] = live
        self.tallies = tallies(states)[1][examples]

    def entries(self) -> dict[str, Ints]:
        """For the two coded kinds, the state that each entry of the score table stands for."""
        classes, patterns = self._states.shapes["lines"]
        gaps = self.tallies[:, None] * self.gaps_per_tally + np.arange(self.gaps_per_tally)
        lines = np.arange(classes)[:, None] * patterns + self.patterns
        return {"gaps": gaps.ravel(), "lines": lines.ravel()}


def set_game(engine: Struct, states: States, codes: Codes, first: dict[str, int]) -> None:
    """`first` says where each kind of state begins in the score table."""
    game, board = states.game, engine["with_gravity"]
    # Low and central lines die first. They come last, so that whole words of them drop out.
    columns, rows = np.divmod(states.lines, game.height)
    order = np.argsort(-(rows + abs(columns - (game.width - 1) / 2)).sum(axis=1), kind="stable")
    lines = states.lines[order]
    engine["line_count"] = count = len(lines)
    board["line_squares"][:count, : game.k] = lines
    board["first_entries"][:count] = first["lines"] + states.line_class[order] * len(codes.patterns)
    engine["window_rows"] = window_rows(game)
    engine["hot_chunks"] = _chunks(engine["empty_board"]["hot"]["rows"][0, : game.width].nbytes)
    engine["empty_board"]["open_columns"] = (1 << game.width) - 1
    _set_line_sets(engine, states, lines)
    _set_suited_lines(engine, states)
    _set_lanes(engine, states, codes, lines)
    _set_shapes(board, states, codes)
    _set_counters(board, states)
    _set_crossings(engine, states)


def _chunks(size: int) -> int:
    return math.ceil(size / CHUNK_BYTES)


def _set_line_sets(engine: Struct, states: States, lines: Ints) -> None:
    """`through`, and the empty board's sets: every line is live, and misses K."""
    game, board = states.game, engine["with_gravity"]
    engine["word_count"] = words = math.ceil(len(lines) / WORD_BITS)
    through = np.zeros((game.area, WORD_BITS * words), bool)
    through[lines, np.arange(len(lines))[:, None]] = True
    board["through"][:words, : game.area] = np.packbits(through, 1, "little").view("<u8").T
    every = np.bitwise_or.reduce(board["through"], axis=1)[:, None]
    sets = engine["empty_board"]["sets"]
    sets["live"] = every
    sets["missing"] = np.where(game.k >> np.arange(MISSING_DIGITS) & 1, every, 0)


def _set_suited_lines(engine: Struct, states: States) -> None:
    """`suited_rows` and `suited_from`. A square suits the opener if `is_odd`, else the closer."""
    game, board, words = states.game, engine["with_gravity"], engine["word_count"]
    through = board["through"][:words, : game.area].reshape(words, game.width, game.height)
    for seat in range(2):
        suits = states.is_odd(np.arange(game.height)) != (seat == states.closer)
        board["suited_rows"] |= int(suits @ (1 << np.arange(game.height))) << int(HALF) * seat
        above = np.bitwise_or.accumulate(np.where(suits, through, 0)[..., ::-1], axis=2)[..., ::-1]
        padded = np.pad(above, ((0, 0), (0, 0), (0, 2))).reshape(words, -1)
        board["suited_from"][:words, : padded.shape[1], seat] = padded


def _set_lanes(engine: Struct, states: States, codes: Codes, lines: Ints) -> None:
    """The empty board's lanes, and the `steps` that each drop adds to them, modulo 2**16."""
    game, board, count = states.game, engine["with_gravity"], len(lines)
    engine["pieces"] = pieces = len(codes.tally_steps) - 1
    board["blank_pattern"] = codes.blank_pattern
    board["blank_gaps"] = codes.gaps_per_tally * np.array([game.k, game.k + 1])
    empty, gap_steps = gap_codes(game, lines)
    start = engine["empty_board"]["lanes"]["codes"][:count]
    start[:, PATTERN], start[:, GAP] = codes.blank_pattern, board["blank_gaps"][0] + empty
    engine["empty_board"]["lanes"]["tops"][: game.width] = np.arange(game.width) * game.height

    steps = np.zeros((game.area, pieces), LANES)
    squares, numbers = np.arange(game.area), np.arange(count)[:, None]
    steps["tops"][squares, :, squares // game.height] = 1
    for piece in range(pieces):
        added = steps["codes"][:, piece].view(np.int16)
        added[lines, numbers, PATTERN] = codes.pattern_steps[piece + 1]
        added[:, :count, GAP] = gap_steps
        added[lines, numbers, GAP] += codes.tally_steps[piece + 1] * codes.gaps_per_tally
    engine["lane_chunks"] = chunks = _chunks(steps["tops"][0, 0].nbytes + start.nbytes)
    used = steps.view(np.uint16).reshape(game.area * pieces, -1, CHUNK_LANES)[:, :chunks]
    board["steps"]["lanes"][: len(used) * chunks] = used.reshape(-1, CHUNK_LANES)


def _set_shapes(board: Struct, states: States, codes: Codes) -> None:
    """What each pattern code says about a line's empty squares."""
    patterns, shapes = states.line_patterns, board["shapes"][: len(codes.patterns)]
    cells = patterns.cells[codes.patterns]
    first, second = (patterns.live & (patterns.missing == 1))[:, codes.patterns]
    shapes["hot"] = first + (second.astype(np.int64) << int(HALF))
    shapes["needs"] = states.game.neutral & ((cells == NEUTRAL).sum(axis=1) < 2)
    shapes["empty"] = np.argsort(cells != EMPTY, axis=1, kind="stable")[:, :2]


def _set_counters(board: Struct, states: States) -> None:
    """Tables that turn column states into the board state, whose digits are in base 3."""
    counters = column_counters(states)
    bits = np.arange(counters.shape[1])
    board["column_counters"][: len(counters)] = counters @ (1 << bits)
    board["counter_states"] = (np.arange(1 << len(bits))[:, None] >> bits & 1) @ 3 ** bits[::-1]


def _set_crossings(engine: Struct, states: States) -> None:
    """Each square's crossing states with no lines. A line that misses 2 adds 1 to them."""
    game, board = states.game, engine["with_gravity"]
    odd = states.is_odd(np.arange(game.area)[:, None] % game.height).astype(np.int64)
    crossings = np.ravel_multi_index((np.arange(2), odd, 0, 0), states.shapes["crossings"])
    board["no_crossings"]["states"][: game.area] = crossings
    engine["crossing_chunks"] = _chunks(crossings.size)
