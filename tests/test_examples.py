"""Examples hold the right features and labels, whichever file they come from."""

from pathlib import Path

import numpy as np
import pytest
from support import noise, random_game

import tuning
from ck_engine import InputError, Position, Weights, features


def saved(*lines):
    Path("data").write_text("\n".join(lines))
    return "data"


def is_quiet(position):
    playable = {position.square_of(move) for move in position.legal_moves()}
    return not playable & (position.hot_squares(0) | position.hot_squares(1))


@pytest.mark.parametrize("game", ["7x6k4", "5x5-2c2", "5x4k4-nogravity"])
def test_games_moves_and_boards_give_the_same_features(game):
    history, weights = random_game(game, 0)[1:], Weights(game, custom=[noise])
    of = weights.feature_set()
    expected = np.asarray(features(filter(is_quiet, history), 0, of))[:, : len(of.base)]
    for lines in (
        [f"{history[-1].moves}\t0-1\topening 1"],
        [f"{it.moves}\tscore {1 if it.turn else -1}" for it in history],
        [f"{it.board}\t0-1" for it in history],
    ):
        found = tuning.examples(saved(*lines), weights=weights)
        assert found.names == of.names[: len(of.base)]
        assert found.features.toarray() == pytest.approx(expected)
        assert set(found.labels) == {-1}


def test_a_long_game_counts_no_more_than_eight_positions():
    game = tuning.examples(saved(f"{random_game('7x6k4', 0)[-1].moves}\t1/2-1/2"))
    assert game.evidence.sum() <= 8 < len(game)
    assert (set(game.points), len(set(game.groups))) == ({0.5}, 1)


def test_a_position_and_its_images_stay_on_one_side_of_the_split():
    starts = [(a, b, c) for a in range(1, 8) for b in range(1, 8) for c in range(1, 8)]
    data = tuning.examples(saved(*("{} {} {}\tscore 0".format(*it) for it in starts)))
    fitted, held_out = data.split(0.3)
    assert len(fitted) + len(held_out) == len(data) == 343
    assert 60 < len(held_out) < 150
    distinct = {Position("7x6k4", "{} {} {}".format(*it)).cells for it in starts}
    assert (len(distinct), len(set(data.groups))) == (238, 121)  # without and with mirroring
    assert not set(fitted.groups) & set(held_out.groups)
    assert 70 < len(tuning.examples("data", most=100)) < 130


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["4 4\tscore 1", "4 5"], "data, line 2: has neither a score nor a result"),
        (["121212\tscore 18"], "one move ends it"),
        (["# 8x8k4", "4 4\tscore 1"], "holds positions of 8x8k4, not 7x6k4"),
    ],
)
def test_files_that_teach_nothing(lines, cause):
    with pytest.raises(InputError, match=cause):
        tuning.examples(saved(*lines), weights=Weights("7x6k4"))
