"""The selective search, against the rules in the docstring of `ck_engine.search`."""

import random
from collections import Counter
from functools import cache

import numpy as np
import pytest

from ck_engine import Game, Limit, Position, Searcher, Switches, weights_for
from ck_engine.evaluation.states import states_of
from ck_engine.game.rules import MAX_K, PIECE_OF_SEAT, lines, lines_through
from ck_engine.search.engine_state import borrowed
from ck_engine.search.structs import FAINT_BITS, INVERSE_BITS

WIN = 1e12
SELECTED_MOVES = 9


@cache
def needs(game, cells, seat):
    """The empty squares of each of the seat's live lines that holds a piece."""
    own = PIECE_OF_SEAT[seat]
    held = [line for line in lines(game) if {cells[square] for square in line} - {0} == {own}]
    return [[square for square in line if not cells[square]] for line in held]


def hot(game, cells, seat):
    return {empty[0] for empty in needs(game, cells, seat) if len(empty) == 1}


def put(cells, square, seat):
    return (*cells[:square], PIECE_OF_SEAT[seat], *cells[square + 1 :])


def candidates(position):
    """Best first."""
    game, cells, urgency = position.game, tuple(position.cells), Counter()
    for seat in range(2):
        for empty in needs(game, cells, seat):
            urgency.update({(seat, square): {2: 16, 3: 3}.get(len(empty), 0) for square in empty})
    pieces = [divmod(square, game.height) for square, piece in enumerate(cells) if piece]
    found = {}
    for move in position.legal_moves():
        square = position.square_of(move)
        own, other = urgency[position.turn, square], urgency[1 - position.turn, square]
        touches = any(max(abs(move.column - x), abs(move.row - y)) == 1 for x, y in pieces)
        if touches or max(own, other) >= 9:
            found[move] = -(5 * own + 4 * other + 2 * len(lines_through(game)[square])), square
    return sorted(found, key=found.get)


def plies_to_win_by_threats(game, cells, seat, threats=2):
    best = None
    for square in {free for empty in needs(game, cells, seat) if len(empty) == 2 for free in empty}:
        after = put(cells, square, seat)
        block, *others = hot(game, after, seat)
        if others:
            return 3
        blocked = put(after, block, 1 - seat)
        quiet = threats > 1 and not hot(game, blocked, 1 - seat)
        if quiet and plies_to_win_by_threats(game, blocked, seat, 1):
            best = 5
    return best


def minimax(root, depth, searcher, seen):
    def value(position, depth):
        game, cells, seat = position.game, tuple(position.cells), position.turn
        now = WIN - position.count + root.count
        if position.is_over:
            return 0 if position.winner is None else -now
        if hot(game, cells, seat):
            return now - 1
        blocks = hot(game, cells, 1 - seat)
        if blocks:
            moves = [move for move in position.legal_moves() if position.square_of(move) in blocks]
        elif depth > 0:
            moves = candidates(position)[: None if position is root else SELECTED_MOVES]
        else:
            plies = plies_to_win_by_threats(game, cells, seat)
            seen[plies] += 1
            sign = 1 if seat == root.turn else -1
            return now - plies if plies else sign * searcher.evaluate(position, root.turn)
        return max(-value(position.play(move), depth - 1) for move in moves)

    return value(root, depth)


def middle_game(game, seed):
    generator, position = random.Random(seed), Position(game, "d4")
    while position.count < 6 + seed:
        after = position.play(generator.choice(candidates(position)[:20]))
        if after.is_over:
            break
        position = after
    return position


def test_the_search_follows_its_rules():
    seen = Counter()
    for seed in range(14):
        game = "7x6k4-nogravity" if seed % 3 else "9x7k5-nogravity"
        searcher = Searcher(game, weights_for("untuned", game))
        position, depth = middle_game(Game.parse(game), seed), 3 if seed == 1 else 1 + seed % 2
        score = searcher.search(position, Limit(depth=depth)).score
        sign = 1 if score.value > 0 else -1
        found = sign * (WIN - score.plies) if score.plies else score.value
        assert found == minimax(position, depth, searcher, seen), position
    assert set(seen) == {None, 3, 5}


def test_a_four_and_a_three_are_seen_from_afar():
    position = Position("gomoku", "e8 d8 f8 a1 g8 o1 h9 a15 h10 o15")
    on, off = (
        Searcher("gomoku", switches=Switches(selective=selective)) for selective in (True, False)
    )
    assert str(on.search(position, Limit(depth=1)).score) == "win in 5"
    assert off.search(position, Limit(depth=1)).score.plies is None
    assert str(off.search(position, Limit(depth=5)).score) == "win in 5"


@pytest.mark.parametrize("k", range(3, MAX_K + 1))
def test_the_inverse_divides_every_crossing_state_exactly(k):
    with borrowed(Game.parse(f"10x10k{k}-nogravity")) as engine:
        step, inverse = (int(engine.struct[name]) for name in ("missing2_step", "missing2_inverse"))
    assert all(lines * inverse >> INVERSE_BITS == lines // step for lines in range(step * step))


@pytest.mark.parametrize("k", [4, 5, 6])
def test_faint_lines_are_those_that_hold_a_piece_and_miss_four(k):
    game = Game.parse(f"10x9k{k}-nogravity")
    position, lines = middle_game(game, 12), states_of(game).lines
    held, expected = np.array(list(position.cells))[lines], np.zeros(game.area, int)
    for seat in range(2):
        is_faint = ((held == 0).sum(axis=1) == 4) & ((held == 1 + seat).sum(axis=1) == k - 4)
        is_faint &= k > 4
        expected += np.bincount(lines[is_faint].ravel(), minlength=game.area) << FAINT_BITS * seat
    with borrowed(game) as engine:
        engine.load(position, 0)
        counts = engine.struct["frames"][0]["faint"]["counts"][: game.area]
        assert counts.tolist() == expected.tolist()
    assert expected.any() == (k > 4)
