import json
import pickle
from pathlib import Path

import naive
import numpy as np
import pytest
from support import KINDS, mirrored, noise, random_positions, random_weights

from ck_engine import (
    Family,
    FeatureSet,
    InputError,
    Limit,
    Position,
    Searcher,
    Weights,
    family,
    features,
    weights_for,
)
from ck_engine.evaluation import preset


@pytest.mark.parametrize("game", KINDS)
def test_the_searched_score_is_the_dot_product(game):
    weights = random_weights(game)
    searcher = Searcher(game, weights)
    for position in random_positions(game, 40):
        for seat in (0, 1):
            assert searcher.evaluate(position, seat) == pytest.approx(
                weights @ features(position, seat), abs=0.02
            )
            assert searcher.evaluate(mirrored(position), seat) == searcher.evaluate(position, seat)


@pytest.mark.parametrize("game", KINDS)
@pytest.mark.parametrize("only", ["noise", "noise.lines"])
def test_no_shortcut_of_the_search_skips_a_state_that_scores(game, only):
    every = random_weights(game, custom=[noise])
    weights = every.with_array(every.array * [name.startswith(only) for name in every.names])
    searcher = Searcher(game, weights)
    for position in random_positions(game, 20):
        expected = weights @ features(position, 0, weights.feature_set())
        assert searcher.evaluate(position, 0) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("game", [*KINDS, "11x9k4"])
def test_features_match_the_square_by_square_version(game):
    for position in random_positions(game, 25):
        own, other = naive.terms(position, 1), naive.terms(position, 0)
        expected = {name: own.get(name, 0) - other.get(name, 0) for name in own | other}
        expected |= {f"defense.second.{name}": -value for name, value in other.items()}
        found = features(position, 1)
        assert {name: value for name, value in zip(found.names, found, strict=True) if value} == {
            name: value for name, value in expected.items() if value
        }


@pytest.mark.parametrize(
    ("game", "moves", "name", "value"),
    [
        ("7x6k4", "4", "paths.missing3", 7),
        ("7x6k4", "44556", "double_threats.fork", 1),
        ("7x6k4", "44556", "gap.missing1.gap1", 2),
        ("7x6k4", "112233", "odd_even.opener.hot.odd.other1", 1),
        ("7x6k4", "112233", "gap.missing1.gap2", -1),
        ("8x7-2c2", "1 8 2 8 3g", "hot_kinds.opener.even.neutral", 1),
        ("8x7-2c2", "1 2g 3g", "hot_kinds.opener.even.own", 1),
        ("gomoku", "h8 a1 i8 a3 j8", "runs.open.waiting.missing2", 2),
    ],
)
def test_features_mean_what_they_say(game, moves, name, value):
    assert features(Position(game, moves), 0)[name] == value


def test_stacked_hot_squares_and_zugzwang():
    stacked = features(
        Position("7x6k4", board="......./......./xxx..../xxx..../ooo...o/oxo...o"), 0
    )
    assert stacked["double_threats.stacked"] == 0  # the opponent's hot square lies below them
    clear = features(Position("7x6k4", board="......./......./xxx..../xxx...o/oox...o/oxo.o.o"), 0)
    assert (clear["double_threats.stacked"], clear["odd_even.opener.zugzwang.phase2"]) == (1, 1)


@pytest.mark.parametrize(
    ("board", "counts"),
    [
        ("..../..../..../....", "opener2.closer2"),
        ("..../..../..../xo..", "opener1.closer2"),
        ("..../x.../ooo./xxox", "opener0.closer2"),  # row 3 is above o's hot square
        ("..../x.../oxo./xoox", "opener1.closer1"),
    ],
)
def test_prospects_are_lines_on_suited_squares_that_nothing_undercuts(board, counts):
    assert features(Position("4x4k4", board=board), 0)[f"prospects.{counts}"] == 1


def test_defense_scales_the_opponents_whole_score():
    weights = weights_for("untuned")
    searcher = Searcher("connect4", weights.with_defense(1.5, 0.5))
    for position in random_positions("connect4", 10):
        scores = [
            sum(weights[name] * value for name, value in naive.terms(position, seat).items())
            for seat in (0, 1)
        ]
        assert searcher.evaluate(position, 0) == pytest.approx(scores[0] - 1.5 * scores[1], abs=0.1)
        assert searcher.evaluate(position, 1) == pytest.approx(scores[1] - 0.5 * scores[0], abs=0.1)


@pytest.mark.parametrize("scale", [1e-9, 1e13])
def test_the_size_of_the_weights_changes_nothing(scale):
    weights = random_weights("connect4")
    plain, scaled = (
        Searcher("connect4", weights),
        Searcher("connect4", weights.with_array(weights.array * scale)),
    )
    for position in random_positions("connect4", 30):
        expected, found = (
            searcher.search(position, Limit(depth=3)) for searcher in (plain, scaled)
        )
        assert (found.move, found.score.plies) == (expected.move, expected.score.plies)
        assert found.score.value == pytest.approx(expected.score.value * scale, rel=1e-3)


def test_zero_weights_score_zero_and_still_win():
    searcher = Searcher("connect4", Weights("connect4"))
    assert str(searcher.search(Position("connect4", "44"), Limit(depth=2)).score) == "+0"
    assert searcher.search(Position("connect4", "4455"), Limit(depth=3)).score.plies == 3


def test_a_batch_has_a_row_for_each_position():
    positions = random_positions("2c2", 5)
    assert np.array_equal(features(positions, 0), [features(position, 0) for position in positions])


def test_the_champion_multiplies_plain_features_from_either_side():
    champion, positions = weights_for("champion"), random_positions("connect4", 4)
    searcher, rows = Searcher("connect4", champion), features(positions)
    expected = [searcher.evaluate(position) for position in positions]
    assert champion @ features(positions[0]) == pytest.approx(expected[0], abs=0.01)
    for scores in (champion @ rows, rows @ champion, (champion @ rows[::-1])[::-1]):
        assert scores == pytest.approx(expected, abs=0.01)
    assert pickle.loads(pickle.dumps(rows))[2].copy() @ champion == (champion @ rows)[2]


def test_rows_that_are_no_positions_are_refused_if_they_lack_features():
    champion, rows = weights_for("champion"), features(random_positions("connect4", 2))
    edited = rows.copy()
    edited[0, 0] += 1
    for changed in (rows[0] - rows[1], 2 * rows, rows.sum(axis=0), edited):
        with pytest.raises(InputError, match=r"lack 'tuples'|with its names"):
            champion @ changed
    tuned = weights_for("tuned")
    assert (rows[0] - rows[1]) @ tuned == pytest.approx(tuned @ rows[0] - tuned @ rows[1])


@pytest.mark.parametrize("name", ["champion", "tuned"])
@pytest.mark.parametrize("game", ["6x7k4", "6x6k5-nogravity"])
def test_weights_are_for_the_game_that_was_asked_for(name, game):
    weights, position = weights_for(name, game), random_positions(game, 1)[0]
    assert str(weights.game) == game
    assert weights.names == weights.feature_set().names
    as_stored = Searcher(game, preset(name, weights.game))
    assert Searcher(game, weights).evaluate(position) == as_stored.evaluate(position)


def test_a_files_weights_keep_their_game_unless_another_is_asked_for():
    Weights("9x7k5", {"paths.missing4": 1}).save("five.json")
    assert weights_for("five.json").nonzero() == {"paths.missing4": 1}


def test_phases_are_numbered_as_in_the_names_of_features():
    @family
    def clock(view):
        yield view.board.feature("phase", view.board.phase * view.first)

    position = Position("7x6k4", board="......./......./xxx..../xxx...o/oox...o/oxo.o.o")
    found = features(position, 0, FeatureSet("connect4", [clock]))
    assert (found["odd_even.opener.zugzwang.phase2"], found["clock.phase"]) == (1, 2)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (lambda view: view.lines.vertical & view.squares.own, "only one group"),
        (lambda view: view.lines.missing[view.squares.own], "only one group"),
        (lambda view: view.squares.own, "one value for each"),
        (lambda view: view.line.missing, "no 'line'"),
        (lambda view: "many", "ValueError in family 'mine'"),
    ],
)
def test_a_mistake_in_a_family_is_bad_input(values, cause):
    mine = Family("mine", lambda view: [view.lines.feature("wrong", values(view))])
    with pytest.raises(InputError, match=cause):
        FeatureSet("4x4k4", [mine])


@pytest.mark.parametrize(
    "call",
    [
        lambda: features("4453"),
        lambda: features(["4453"]),
        lambda: features(None),
        lambda: features(Position("connect4"), of=Weights("connect4")),
        lambda: np.zeros(len(Weights("connect4"))) @ Weights("connect4"),
        lambda: FeatureSet("connect4", [noise.function]),
        lambda: Weights("connect4", custom=["noise"]),
        lambda: Weights("connect4", [1.0, 2.0]),
        lambda: Weights(7),
    ],
)
def test_an_argument_of_the_wrong_kind_is_bad_input(call):
    with pytest.raises(InputError):
        call()


def test_names_follow_rows_but_not_reordered_features():
    rows = features([Position("connect4", "1"), Position("connect4", "4")], 0)
    assert rows[::-1][0]["paths.missing3"] == 7
    assert not hasattr(rows[0][::-1], "names")


def test_every_family_that_applies_is_there():
    common = {
        "paths",
        "double_threats",
        "intersections",
        "centrality",
        "blocking",
        "runs",
        "shapes",
        "defense",
    }
    assert set(FeatureSet("gomoku").families) == common
    assert set(FeatureSet("connect4").families) == common | {"gap", "odd_even", "prospects"}
    assert set(FeatureSet("2c2").families) == common | {"gap", "odd_even", "prospects", "hot_kinds"}


def test_a_custom_family_travels_as_data():
    @family
    def corners(view):
        squares = view.squares
        yield squares.feature("low", squares.own & (squares.row == 0) & (squares.column % 6 == 0))

    Weights("connect4", {"corners.low": 3}, [corners]).save("custom.json")
    loaded = Weights.load("custom.json")
    assert loaded @ features(Position("connect4", "147"), 0) == 6
    assert Searcher("connect4", loaded).evaluate(Position("connect4", "147"), 0) == pytest.approx(
        6, abs=1e-3
    )


def test_weights_carry_over_by_name_but_not_to_other_rules(caplog):
    Weights("connect4", {"paths.missing2": 1}).save("four.json")
    carried = weights_for("four.json", "9x7k5")
    assert "carry over" in caplog.text
    assert Searcher("9x7k5", carried).evaluate(Position("9x7k5", "18293"), 0) == pytest.approx(
        1, abs=1e-3
    )
    with pytest.raises(InputError, match="cannot play"):
        weights_for("four.json", "2c2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "game": "7x6", "weights": {\n"paths.missing1": NaN}}', "line 2: weight"),
        ('{"format": 1, "game": "7x6", "weights": {"paths.missing1": "2"}}', "finite"),
        (
            '{"format": 1, "game": "7x6", "weights": {"paths.mising1": 1}}',
            "did you mean 'paths.missing1'",
        ),
        ('{"format": 1, "game": "7x6", "weights": {"paths.empty": 1, "PATHS.empty": 2}}', "twice"),
        ('{"format": 1, "game": "7x6", "wieghts": {}}', "did you mean 'weights'"),
        ('{"format": 99, "game": "7x6", "weights": {}}', "format"),
        ('{"format": 1,\n"game" "7x6"}', "line 2"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(8),
)
def test_bad_weights_files(ck, text, cause):
    Path("bad.json").write_text(text)
    line = ck.refuses("match", "bad.json", "winpaths")
    assert "bad.json" in line
    assert cause in line


def test_custom_values_cannot_point_outside_the_tables(ck):
    term = {"meaning": "", "guess": 0, "states": [10**9], "values": [1]}
    custom = [{"family": "x", "game": "7x6k4", "features": {"y": term}}]
    Path("bad.json").write_text(
        json.dumps({"format": 1, "game": "7x6k4", "weights": {}, "custom": custom})
    )
    assert "does not fit" in ck.refuses("analyze", "--player", "bad.json")


def test_a_weights_file_as_windows_saves_it():
    text = '{"Format": 1,\r\n "GAME": "7 x 6",\r\n\r\n "weights": {" Paths.Missing1 ": 2}}\r\n'
    Path("mes poids é.json").write_bytes(text.encode("utf-8-sig"))
    assert Weights.load("mes poids é.json").nonzero() == {"paths.missing1": 2}
