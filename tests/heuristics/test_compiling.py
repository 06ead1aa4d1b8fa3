"""A heuristic plays as tables only if they are exact, and then makes Python's very moves."""

import re
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tuning
from ck_engine import Game, Limit, Searcher
from ck_engine.game import lines, replay
from tuning.players import make_player
from tuning.players.alpha_beta import board_of
from tuning.players.compiled import as_played
from tuning.players.probes import Probe
from tuning.study.ranges import within


def windows(board, k=4):
    height, width = board.shape
    return board[::-1].T.ravel()[np.array(lines(Game(width, height, k, True, False)))]


def open_lines(board, two=2, three=5, fear=1.5):
    own, other = ((windows(board) == piece).sum(axis=1) for piece in (1, -1))
    worth = np.array([0, 0, two, three])
    return worth[own[other == 0]].sum() - fear * worth[other[own == 0]].sum() + 1


def squares(board, two=2, three=5):
    return two * (board[:, 1] == 1).sum() - three * (board[0] == -1).sum() + (board == 2).sum()


def by_turn(board, seat, to_move, two=2, three=5):
    return (two if to_move else three) * board[:, 2].sum() + seat * board[-1].sum()


def playable(board, two=2, three=5):
    below = np.vstack([board[1:], np.ones(board.shape[1])])
    cells = windows(np.where((board == 0) & (below != 0), 10, board))
    return three * (cells.sum(axis=1) == 13).sum() + two * board[:, 2].sum()


def runs(board, two=2, three=5):
    rows = ["".join(".xgo"[piece] for piece in row) for row in windows(board, 3)]
    return two * (rows.count("xxo") + rows.count("oxx")) - three * rows.count("ooo")


def open_ends(board, two=2, three=5):
    rows = windows(board, 5).tolist()
    return (
        two * rows.count([0, 1, 1, 0, 0])
        + two * rows.count([0, 0, 1, 1, 0])
        - 1e3 * rows.count([0, -1, -1, -1, 0])
        + three
    )


def moves_of(player, positions):
    with player.start(positions[0].game, 0) as mover:
        return [mover(position, None, threading.Event()).move for position in positions]


@pytest.mark.parametrize(
    ("function", "game", "depth"),
    [
        (open_lines, "5x4k4", 3),
        (open_lines, "7x6k4-nogravity", 1),
        (squares, "7x6k4-nogravity", 2),
        (squares, "5x4-2c2", 2),
        (by_turn, "5x4k4", 3),
        (playable, "5x4k4", 2),
        (runs, "5x4k4", 2),
        (open_ends, "5x5k4-nogravity", 2),
    ],
)
def test_tables_give_pythons_scores_and_moves_in_their_own_games(function, game, depth):
    game = Game.parse(game)
    ranges = {"two": {"start": 2, "min": 0, "max": 9}, "three": {"start": 5, "min": 1, "max": 9}}
    start = within(make_player(tuning.Heuristic(function), game, Limit(depth=depth)), ranges)
    for values in ({"two": 2, "three": 5}, {"two": 0.7, "three": 11}):
        python = start.with_values(values)
        tables = as_played(python, game)
        match = tuning.play_match(tables, "random", game, pairs=1, workers=1)
        positions = [one for row in match.played.moves for one in replay(game, row).history[:-1]]
        probes = [Probe(seat, board_of(one, seat), one) for one in positions for seat in (0, 1)]
        searcher = Searcher(game, tables.weights)
        scores = [searcher.evaluate(probe.position, probe.seat) for probe in probes]
        assert scores == pytest.approx(list(python.scores(game, probes)), rel=1e-9, abs=1e-9)
        if values["two"] == 2:  # with fractions, Python's own rounding breaks some ties
            assert moves_of(tables, positions) == moves_of(python, positions)


def rare(board):
    return board[:, 2].sum() + 1e-3 * (board[0, [0, 1, 4]] == 1).all()


@pytest.mark.parametrize(
    ("function", "limit", "cause"),
    [
        (lambda board: board.sum() ** 3, Limit(depth=1), "not exactly a sum"),
        (lambda board: board.sum() + np.random.random() / 1e4, Limit(depth=1), "not exactly a sum"),
        (rare, Limit(depth=1), "not exactly a sum"),
        (lambda board: 1e8 * board[0, 0] + board[3, 2], Limit(depth=1), "differ too much in size"),
        (squares, Limit(nodes=10), "its limit is not a depth"),
    ],
)
def test_what_is_not_exact_plays_in_python_and_one_line_says_why(caplog, function, limit, cause):
    game = Game.parse("5x4k4")
    player = make_player(tuning.Heuristic(function), game, limit)
    assert as_played(player, game) is as_played(player, game) is player
    assert len(re.findall(f"plays in Python.*{cause}", caplog.text)) == 1


def test_products_and_coincidences_are_right_at_other_values():
    def evaluate(board, a=2, b=4, c=1):
        return a * board[0].sum() + b * c * board[-1].sum() + max(a, 3) * board[:, 0].sum()

    game = Game.parse("5x4k4")
    ranges = {
        name: {"start": at, "min": 0, "max": 9} for name, at in zip("abc", (2, 4, 1), strict=True)
    }
    player = within(make_player(tuning.Heuristic(evaluate), game, Limit()), ranges)
    player = replace(player, values={"a": 7, "b": 3, "c": 5})
    position = replay(game, [0, 2, 4, 6, 8])
    score = Searcher(game, as_played(player, game).weights).evaluate(position, 0)
    assert score == pytest.approx(evaluate(board_of(position, 0), 7, 3, 5))


def test_an_exact_heuristic_is_an_entry_and_another_is_refused(ck):
    source = "def exact(board): return 3 * board[:, 3].sum()\ndef cubed(b): return exact(b) ** 3\n"
    Path("mine.py").write_text(source)
    options = "--venue", "kaggle", "--out", "entry", "--check", 2
    assert ck.json("export", "heuristic:mine.py:exact@depth=3", *options)["checked"]
    text = Path("entry/submission.py").read_text()
    assert ("weights from mine:exact" in text, "MAX_DEPTH = 3" in text) == (True, True)
    assert "cannot be an entry" in ck.refuses("export", "heuristic:mine.py:cubed", *options)


def test_a_term_that_counts_only_in_some_openings_is_not_dropped():
    def with_a_book(board):
        is_known = (
            np.count_nonzero(board) <= 8 and board[-1, 3] == board[-2, 3] == -board[-1, 2] == 1
        )
        return open_lines(board) - 500 * is_known

    game = Game.parse("connect4")
    player = make_player(tuning.Heuristic(with_a_book, depth=2), game, Limit())
    assert as_played(player, game) is player


@pytest.mark.slow
def test_a_run_of_two_boards_exports_both_but_no_table_of_features(ck):
    Path("mine.py").write_text(
        "def evaluate(board, a=2, b=1): return a * board[:, 2].sum() + b * board[-1].sum()"
    )
    study = tuning.Study(
        game=["6x5k4", "5x4k4"], heuristic="mine.py:evaluate", games=100, confirmation_games=0
    )
    tuning.tune(study, "run", workers=1)
    games = ck.json("export", "run", "--format", "kaggle", "--out", "a.py", "--check", 0)["games"]
    assert games[:2] == ["6x5k4", "5x4k4"]
    assert "parameters.json" in ck.refuses("export", "run", "--out", "a.csv")


@pytest.mark.slow
def test_a_race_says_once_what_it_tunes(caplog):
    study = tuning.Study(heuristic=open_lines, games=100, depth=1, confirmation_games=0)
    tuning.race(study, ["spsa"], seeds=2, pairs=5, workers=1)
    assert caplog.text.count("Guessed ranges") == 1
