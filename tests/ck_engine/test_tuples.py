import json
from pathlib import Path

import naive
import numpy as np
import pytest
from support import TUPLE_CASES, mirrored, random_game, random_positions, random_tuples, traps

from ck_engine import FeatureSet, Position, Weights, features
from ck_engine.evaluation import Tables, tuple_board, tuples_of
from ck_engine.game import encode_moves
from tuning.data.sample import features_of_games


def letter(position, column, row):
    game = position.game
    if not (0 <= column < game.width and 0 <= row < game.height):
        return "off"
    square = column * game.height + row
    if game.gravity and not position.cells[square] and (row == 0 or position.cells[square - 1]):
        return "_"
    return "-xog"[position.cells[square]]


def occurrences(position, name):
    """How often the picture in a feature's name is on the board, on distinct sets of squares."""
    game, (_, _, corner, picture, _) = position.game, name.split(".")
    rows = enumerate(picture.split("/")[::-1])
    drawn = [(x, y, mark) for y, row in rows for x, mark in enumerate(row) if mark != "?"]
    if game.gravity:
        left, bottom = ord(corner[0]) - ord("a"), int(corner[1:]) - 1
        laid = [[(left + x, bottom + y, mark) for x, y, mark in drawn]]
        laid.append([(game.width - 1 - x, y, mark) for x, y, mark in laid[0]])
    else:
        turned = [drawn, [(y, x, mark) for x, y, mark in drawn]]
        laid = [
            [(left + a * x, bottom + b * y, mark) for x, y, mark in one]
            for one in turned
            for a in (1, -1)
            for b in (1, -1)
            for left in range(-1, game.width + 1)
            for bottom in range(-1, game.height + 1)
        ]
    fits = [one for one in laid if all(letter(position, x, y) == mark for x, y, mark in one)]
    return len({frozenset((x, y) for x, y, _ in one) for one in fits})


@pytest.mark.parametrize(("game", "shapes"), TUPLE_CASES)
def test_a_feature_counts_the_picture_in_its_name(game, shapes):
    of = FeatureSet(game, tuples=shapes)
    assert len(set(of.names)) == len(of)
    count = sum(len(tiling.firsts) for tiling in of.tuple_family.tilings)
    for position in random_positions(game, 5):
        row = np.asarray(features(position, of=of))
        found = {of.names[at]: row[at] for at in row.nonzero()[0] if at >= 3 * len(of.base)}
        assert sum(found.values()) == count
        assert found == {name: occurrences(position, name) for name in found}
        assert {name.split(".")[-1] for name in found} == {("first", "second")[position.turn]}
        assert np.array_equal(row, features(mirrored(position), of=of))


@pytest.mark.parametrize(("game", "shapes"), TUPLE_CASES)
def test_the_tables_give_the_dot_product(game, shapes):
    weights = random_tuples(game, shapes, [traps])
    tables = Tables(weights, weights.game)
    for position in random_positions(game, 10):
        for seat in (0, 1):
            expected = weights @ features(position, seat, weights.feature_set())
            assert naive.table_score(tables, position, seat) / tables.scale == pytest.approx(
                expected, abs=0.1
            )


def test_a_users_feature_sees_the_seven_trap_and_its_mirror_image():
    of = FeatureSet("connect4", [traps])
    trap = Position("connect4", "1 1 1 2 2 3 2 3 3 7")
    assert [features(board, 0, of)["traps.seven"] for board in (trap, mirrored(trap))] == [1, 1]
    assert features(trap.history[-3], 0, of)["traps.seven"] == 0


def test_fitting_sees_users_features_over_tuples():
    of, last = FeatureSet("connect4", [traps]), random_game("connect4", 0)[-1]
    moves = np.array([encode_moves(last)], np.uint16)
    weights = Weights("connect4", custom=[traps], tuples=["2x2"])
    rows, taken = features_of_games(weights, of.game, moves, np.ones(moves.shape, bool))
    quiet = [last.history[count] for count in taken[0].nonzero()[0]]
    expected = features(quiet, 0, of)
    assert expected["traps.step"].any()
    assert np.allclose(rows.toarray(), expected[:, : len(of.base)])


def test_tuples_are_saved_whole():
    weights = random_tuples("5x4k4", True, [traps])
    weights.save("tuples.json")
    loaded = Weights.load("tuples.json")
    assert (loaded.names, loaded.array.tolist()) == (weights.names, weights.array.tolist())
    assert loaded.custom == weights.custom


def test_weights_without_tuples_get_the_current_format_too():
    Weights("5x4k4", {"paths.empty": 1}).save("plain.json")
    assert json.loads(Path("plain.json").read_text())["format"] == 2


def test_tuple_weights_are_ordinary_weights():
    name = "tuples.2x2.c1._-/x_.first"
    weights = Weights("connect4", {name: 2, "paths.empty": 1})
    assert (weights.tuples, weights.families) == (("2x2",), ["paths", "tuples"])
    assert weights.nonzero() == {"paths.empty": 1, name: 2}
    assert weights.without("tuples").nonzero() == weights.without("tuples.2x2.c1").nonzero()
    assert weights.without("tuples").nonzero() == {"paths.empty": 1}
    assert weights.replace({name: 3})[name] == 3
    assert weights.with_defense(2, 1)[name] == weights.with_tuples(["4x2", "2x2"])[name] == 2
    assert tuple_board(name) == "_ .\nx _"


def test_weights_read_their_own_tuples_when_the_features_have_others():
    weights, position = random_tuples("5x4k4", ["2x2"]), Position("5x4k4", "3324")
    others = FeatureSet("5x4k4", tuples=["lines"])
    expected = weights @ features(position, of=weights.feature_set())
    assert weights @ features(position, of=others) == expected


def test_tuples_carry_over_to_other_boards_only_without_gravity():
    free, falling = random_tuples("9x7k5-nogravity", True), random_tuples("7x6k4", True)
    assert np.array_equal(free.vector("gomoku")[-100:], tuples_of(free)[-100:])
    assert Tables(falling, Position("8x8k4").game).tuples is None


@pytest.mark.parametrize(
    ("tuples", "cause"),
    [
        ({"4x2": [1, 2]}, "needs a list of"),
        ({"1x1": "text"}, "needs a list of"),
        ({"5x3": []}, "too many arrangements"),
        ({"9x9": []}, "limit of 15 squares"),
        ({"square": []}, "shape is like"),
    ],
)
def test_bad_tuples_in_a_file(ck, tuples, cause):
    document = {"format": 2, "game": "7x6k4", "weights": {}, "tuples": tuples}
    Path("bad.json").write_text(json.dumps(document))
    assert cause in ck.refuses("analyze", "--player", "bad.json")
