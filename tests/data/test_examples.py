"""Examples hold the right features and labels, whichever file they come from."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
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
    expected = np.asarray(features(filter(is_quiet, history), 0, of))
    for lines in (
        [f"{history[-1].moves}\t0-1"],
        [f"{position.moves}\tscore {1 if position.turn else -1}" for position in history],
        [f"{position.board}\t0-1" for position in history],
    ):
        found = tuning.examples(saved(*lines), weights=weights)
        found = found[found.plies > 0]
        assert found.names == tuple(found.columns) == of.names
        assert found.features.toarray() == pytest.approx(expected)
        assert set(found.labels) == {-1}


def test_a_long_game_counts_no_more_than_eight_positions():
    game = tuning.examples(saved(f"{random_game('7x6k4', 0)[-1].moves}\t1/2-1/2"))
    assert game.evidence.sum() <= 8 < len(game)
    assert (set(game.points), len(set(game.groups))) == ({0.5}, 1)


def test_a_position_and_its_images_stay_on_one_side_of_the_split():
    starts = [(a, b, c) for a in range(1, 8) for b in range(1, 8) for c in range(1, 8)]
    data = tuning.examples(saved(*("{} {} {}\tscore 0".format(*start) for start in starts)))
    fitted, held_out = data.split(0.3)
    assert len(fitted) + len(held_out) == len(data) == 343
    assert 60 < len(held_out) < 150
    distinct = {Position("7x6k4", "{} {} {}".format(*start)).cells for start in starts}
    assert (len(distinct), len(set(data.groups))) == (238, 121)  # without and with mirroring
    assert not set(fitted.groups) & set(held_out.groups)
    assert 70 < len(tuning.examples("data", most=100)) < 130


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["4 4\tscore 1", "4 5"], "data, line 2: has neither a score nor a result"),
        (["4 4\t1-0\tforfeit: time"], "every game was lost by forfeit"),
        (["121212\tscore 18"], "one move ends it"),
        (["# 8x8k4", "4 4\tscore 1"], "holds positions of 8x8k4, but the game is 7x6k4"),
    ],
)
def test_files_that_teach_nothing(lines, cause):
    with pytest.raises(InputError, match=cause):
        tuning.examples(saved(*lines), weights=Weights("7x6k4"))


PSQ = "Piskvorky 15x15, 11:11, 0\n8,8,5\n9,9,5\n"


@pytest.mark.parametrize(
    ("played", "forfeited"),
    [
        ("4 4 5\t0-1", "3 3\t1-0\tB moved first\tforfeit: time\topening 0\ta against b"),
        ("4 4 5 5 6 6 7\t1-0\tA moved first", "3 3\t0-1\tB moved first"),
        ("(;GM[4]RE[W+R];B[hh])", "(;GM[4]RE[B+T];B[aa])"),
        ("(;GM[4]RE[W+1];B[hh])", "(;GM[4]RE[B+1]TE[Black win by time forfeit];B[aa])"),
        (f"{PSQ}-1\n0,Freestyle", f"{PSQ}8,8,5"),
        (f"{PSQ}-1\n0,Freestyle", f"{PSQ}-1\n1,Freestyle"),
    ],
)
def test_forfeits_are_skipped_and_counted(ck, caplog, played, forfeited):
    expected = tuning.examples(saved(played)).labels.tolist()
    saved(played, forfeited)
    for copy in ("copy.txt", "copy.sgf"):
        assert ck("convert", "data", "--out", copy).status == 0
    for name in ("data", "copy.txt", "copy.sgf"):
        assert tuning.examples(name).labels.tolist() == expected
        assert f"{name}: skipped 1 of 2 games, lost by forfeit" in caplog.text


def test_a_game_without_a_result_sinks_no_collection(caplog):
    assert len(tuning.examples(saved("(;GM[4]RE[0];B[hh])", "(;GM[4]RE[?];B[aa])"))) == 2
    assert "skipped 1 of 2 games, with no known result" in caplog.text


def test_bad_arguments():
    data = tuning.examples(saved("4 4\tscore 1"))
    for number in (float("nan"), -1, "9"):
        with pytest.raises(InputError, match="most must be"):
            tuning.examples("data", most=number)
        with pytest.raises(InputError, match="share to hold out"):
            data.split(number)
    with pytest.raises(InputError, match="come from a match"):
        tuning.examples(7)
    with pytest.raises(InputError, match="not a run folder"):
        tuning.examples(".")
    with pytest.raises(InputError, match="1,692 coefficients, not 2"):
        data.to_weights([1, 2])
    with pytest.raises(InputError, match="not object"):
        data.to_weights(object())
    with pytest.raises(InputError, match="must be a finite number"):
        data.to_weights({"paths.missing1": float("nan")})
    with pytest.raises(InputError, match="nothing"):
        data.to_weights({"nothing": 1})


@pytest.fixture(scope="module")
def match():
    return tuning.play_match("untuned", "winpaths", pairs=30, depth=1, opening_set="tuning")


def test_a_match_gives_what_its_saved_games_give(match):
    match.save_games("games.txt")
    data = tuning.examples(match)
    assert isinstance(data, pd.DataFrame)
    assert data.equals(tuning.examples("games.txt"))
    assert len(tuning.examples([match, "games.txt"])) == 2 * len(data)
    with pytest.raises(InputError, match="holds positions of 7x6k4, not 5x4k4"):
        tuning.examples(match, "5x4k4")


def test_a_tournament_and_its_folder():
    players = ["untuned", "winpaths", "random"]
    result = tuning.play_tournament(
        players, "5x4k4", pairs=2, depth=1, opening_set="tuning", out="cup"
    )
    assert tuning.examples(result).equals(tuning.examples("cup"))


@pytest.mark.parametrize("part", [None, "selection"])
def test_no_fit_takes_the_openings_that_measure_or_check_it(part):
    match = tuning.play_match("untuned", "winpaths", pairs=9, depth=1, opening_set=part, out="m")
    for source in (match, "m", "m/games.txt"):
        with pytest.raises(InputError, match='opening_set="tuning"'):
            tuning.examples(source)
    with pytest.raises(InputError, match="--opening-set tuning"):
        tuning.tune(tuning.Study(optimizer="regression", data="m/games.txt"), "run")


def test_a_source_without_tuning_openings_does_not_stop_the_others(match):
    """A .psq file holds one game, so most of a folder's files are such sources."""
    held_out = tuning.play_match("untuned", "winpaths", pairs=2, depth=1)
    assert tuning.examples([held_out, match, held_out]).equals(tuning.examples(match))


def test_of_games_from_all_sets_only_those_from_tuning_openings_are_fitted(caplog):
    def play(part):
        options = {"openings": 2, "opening_set": part, "pairs": 25, "depth": 1}
        return tuning.play_match("untuned", "winpaths", **options)

    every, wanted = play("all"), play("tuning")
    assert tuning.examples(every).sort_index().equals(tuning.examples(wanted).sort_index())
    assert tuning.examples(every).plies.min() == 2
    assert f"Skipped {every.games - wanted.games} of {every.games} games" in caplog.text


def test_labels_stay_with_their_rows(match):
    data = tuning.examples(match)
    part = data[data.labels == 1].filter(regex="^gap").sort_values("gap.missing2.gap2")
    assert set(part.labels) == {1}
    assert part.features.shape == part.shape
    assert part.to_weights(np.ones(part.shape[1])).families == ["gap"]


@pytest.mark.slow
def test_a_table_too_large_to_be_dense_has_the_same_numbers(match, monkeypatch):
    dense = tuning.examples(match, most=50)
    monkeypatch.setattr("tuning.analysis.examples._MOST_DENSE_VALUES", 0)
    large = tuning.examples(match, most=50)
    assert np.array_equal(large.to_numpy(), dense.to_numpy())
    assert np.array_equal(large.features.toarray(), dense.to_numpy())
    assert large.memory_usage().sum() < dense.memory_usage().sum() / 4


def test_a_run_gives_its_recorded_games_and_plays_none(small_run, monkeypatch):
    monkeypatch.setattr("tuning.analysis.examples.own_games", None)
    data = tuning.examples(small_run.path, most=3000)
    scores = data.to_numpy() @ small_run.weights.array
    assert len(set(data.groups)) > 500
    assert np.corrcoef(scores, data.labels)[0, 1] > 0.15


@pytest.mark.slow
def test_a_run_without_recorded_games_plays_itself():
    run = tuning.tune(tuning.Study(optimizer="spsa", games=100, depth=1, confirmation_games=0))
    data = tuning.examples(run)
    assert 90 < len(set(data.groups)) <= 100
    assert data.index.get_level_values("ply").min() > 0  # the openings were not the run's play


def test_coefficients_become_weights_with_the_same_score(match):
    data = tuning.examples(match)
    plain = data.loc[:, ~data.columns.str.startswith("defense")]
    values = np.random.default_rng(0).normal(size=plain.shape[1])
    classifier = SimpleNamespace(coef_=np.array([0 * values, -values, values]))
    by_name = SimpleNamespace(coef_=values[::-1], feature_names_in_=plain.columns[::-1])
    for weights in (
        plain.to_weights(values),
        plain.to_weights(classifier),
        data.to_weights(by_name),
        data.to_weights(pd.Series(values, plain.columns)),
    ):
        assert data.to_numpy() @ weights.array == pytest.approx(plain.to_numpy() @ values)


def test_a_defensive_copy_counts_for_both_seats():
    """Where only the second player counts, a feature and its copy are the same column."""
    data = tuning.examples(saved("1 4 1 4\tscore 0"))
    twins = [
        name
        for name in data.names[:564]
        if data[name].iloc[0] == data[f"defense.first.{name}"].iloc[0] != 0
    ]
    weights = data.to_weights({twins[0]: 1, f"defense.first.{twins[0]}": 2})
    assert weights.nonzero() == {twins[0]: 3}
