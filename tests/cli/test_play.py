import io
import random

import pytest

from ck_engine import Limit, Position, Searcher, weights_for
from tuning.arena.safe_moves import safe_opening


@pytest.fixture
def play(ck, monkeypatch):
    def run(script, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(script.replace(";", "\n")))
        result = ck("play", *arguments)
        assert result.status == 0
        return result.out

    return run


def test_a_scripted_game(play):
    out = play("1;2;9;1;2;undo 3;redo 3;1;2;hint;1", "human", "human", "--level", 2)
    for expected in (
        "off the 7x6 board",
        "Try 1",
        "[x]",
        "The first player (x) wins.",
        "Moves: 1 2 1 2 1 2 1\n",
    ):
        assert expected in out


def test_undo_returns_to_the_humans_turn(play):
    assert "Moves: 1\n" in play("1;undo 1;quit", "--level", 1)
    assert "Moves: \n" in play("1;level 3;undo;quit", "--level", 1)


def test_three_humans_retract_to_the_right_player(play):
    assert play("1;2;3;undo;", "human", "human", "human").endswith("v to move> \nMoves: 1 2\n")


def test_computers_play_to_the_end_and_the_moves_analyze(play, ck):
    out = play("", "winpaths", "random", "--game", "2c2", "--depth", 2, "--opening", 2, "--seed", 1)
    moves = out.splitlines()[-2].removeprefix("Moves: ")
    assert Position("2c2", moves).is_over
    assert "wins" in ck("analyze", "--game", "2c2", "--moves", moves).out


@pytest.mark.parametrize("game", ["connect4", "2c2", "tictactoe"])
def test_random_openings_hand_over_no_win(game):
    searcher = Searcher(game, weights_for("minimax", game))
    openings = {safe_opening(Position(game), 4, random.Random(seed)) for seed in range(5)}
    assert len(openings) > 1
    assert all(
        searcher.search(position, Limit(depth=5)).score.outcome is None for position in openings
    )
