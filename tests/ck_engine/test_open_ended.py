"""The search with no depth limit, and the settings that steer it."""

import json

import pytest
from support import random_game, random_positions

from ck_engine import (
    Game,
    InputError,
    Limit,
    Searcher,
    Solver,
    Switches,
    Weights,
    weights_for,
)
from ck_engine.evaluation import SETTINGS, usual_settings
from ck_engine.players import built_in_player, parse_spec

MIDDLE_GAME = "h8 i9 h9 h7 g8 i8 i7 g9 j6 k5"
RECKLESS = {"reduction": 30, "lateness": 3, "razoring": 30, "moves": 1, "growth": 0}


def player(text, game="gomoku"):
    return built_in_player(parse_spec(text), Game.parse(game), Limit(nodes=1000))


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, RECKLESS])
@pytest.mark.parametrize("game", ["5x4k4", "5x4-2c2", "7x6k4-nogravity"])
def test_a_claimed_result_is_the_solvers(game, settings):
    searcher = Searcher(game, weights_for("untuned", game).with_searcher(settings))
    solver, long_claims = Solver(game, 1), 0
    for position in random_positions(game, 120):
        result = searcher.search(position, Limit(nodes=1500))
        if not result.score.outcome:
            continue
        solution = solver.solve(position, nodes=30_000)
        if solution.outcome != "unknown":
            assert solution.outcome == result.score.outcome, position
            assert solution.plies <= result.score.plies
            long_claims += solution.plies >= 4
    assert long_claims >= 3


@pytest.mark.parametrize("game", ["4x4k3", "4x4k4", "4x4-2c2"])
def test_with_nodes_to_spare_it_is_exact(game):
    searcher = Searcher(game, weights_for("untuned", game).with_searcher(RECKLESS))
    for position in random_positions(game, 12):
        if position.count >= 4:
            score = searcher.search(position, Limit(nodes=10**7)).score
            assert (score.outcome or "draw") == Solver(game, 1).solve(position).outcome
            assert score.outcome or score.value == 0


@pytest.mark.parametrize("name", [name for name in SETTINGS if name != "quiescence"])
def test_a_setting_changes_only_a_search_with_no_depth_limit(name):
    weights = weights_for("untuned", "gomoku")
    usual = usual_settings(weights.game)[name]
    other = not usual if isinstance(usual, bool) else 1 if name in ("moves", "fours") else 0
    one, two = (Searcher("gomoku", weights.with_searcher(given)) for given in ({}, {name: other}))
    for limit, is_same in [(Limit(depth=3, nodes=10**6), True), (Limit(nodes=20_000), False)]:
        found = [searcher.search(MIDDLE_GAME, limit).iterations for searcher in (one, two)]
        assert (found[0] == found[1]) == is_same


def test_settings_carry_over_to_weights_of_any_size():
    weights = weights_for("untuned", "connect4")
    small, large = (Searcher("connect4", weights.with_array(x * weights.array)) for x in (1, 1024))
    results = [searcher.search("44", Limit(nodes=5000)) for searcher in (small, large)]
    assert len({(result.line, result.iterations[-1].nodes) for result in results}) == 1


def test_without_selective_every_iteration_is_exact():
    searcher = Searcher("connect4", switches=Switches(selective=False))
    result = searcher.search("44", Limit(nodes=5000))
    assert result.score == searcher.search("44", Limit(depth=result.depth)).score
    assert Searcher("connect4").search("44", Limit(nodes=5000)).depth > result.depth


def test_an_unfinished_iteration_can_change_the_move():
    searcher, changed = Searcher("connect4"), 0
    for position in random_game("connect4", 0)[:12]:
        for whole in searcher.search(position, Limit(nodes=2000)).iterations[1:]:
            result = searcher.search(position, Limit(nodes=whole.nodes - 1))
            assert result.move == result.line[0]
            changed += result.move == whole.line[0] != result.iterations[-1].line[0]
    assert changed


def test_longer_chains_of_fours_find_more_wins_at_the_leaves():
    game, decided = "9x7k5-nogravity", []
    for fours in (0, 1, 8):
        searcher = Searcher(game, weights_for("untuned", game).with_searcher({"fours": fours}))
        results = [searcher.search(at, Limit(nodes=3000)) for at in random_positions(game, 150)]
        firsts = [result.iterations[0].score if result.depth else None for result in results]
        decided.append(sum(bool(score and score.outcome) for score in firsts))
    assert decided[0] < decided[1] < decided[2]


def test_fours_that_prepare_nothing_do_not_drown_the_search():
    crowded = (
        "n3 k5 k7 l6 m6 l5 m7 m5 j5 l4 l7 n5 o5 j7 k6 m8 l3 k3 o7 n7 j2 j4 i4 h3 o6 o8 i5 k8 l8 "
        "j6 i7 i6 h5 g5 i3 i2 l9 k9 g6 f7 k4 f5 m2 n1 g4 g8 n2 l2 f4 h4 h7 h8 f8 j9 j8 h9 i10 "
        "n8 n6 h10 g9 l11 k11 e8 e6 g10 h11 f11 i8 e10 o3 o4 d6 f6 e5 c7 k2 j3 h2 g3 e7 c5 g11 "
        "i9 c8 e3 i11 j11 e12 m12 g12 k12 j12 b6 d4 c4 d3 "
    )
    assert Searcher("gomoku").search(crowded, Limit(nodes=3000)).depth >= 2


def test_settings_are_stored_with_the_weights(tmp_path):
    weights = weights_for("winpaths", "gomoku").with_searcher({"fours": 3, "quiescence": False})
    weights.with_tuples().without("tuples").for_game("9x7k5-nogravity").save(tmp_path / "w.json")
    assert Weights.load(tmp_path / "w.json").searcher == {"quiescence": False, "fours": 3}
    assert json.loads((tmp_path / "w.json").read_text())["format"] == 3
    assert (
        str(player(f"{tmp_path}/w.json"))
        == f"{tmp_path}/w.json (1,000 nodes, quiescence off, fours 3)"
    )
    assert str(player(f"{tmp_path}/w.json@quiescence=on,fours=4")).endswith("nodes, fours 4)")


def test_a_setting_is_part_of_a_player_only_where_it_counts():
    assert player("tuned@razoring=2").identity != player("tuned").identity
    # These weights are for a large board, whose usual reduction is not that of a small one.
    usual = f"reduction={usual_settings(Game.parse('gomoku'))['reduction']}"
    small = [player(text, "6x6k4-nogravity") for text in ("tuned", f"tuned@{usual}")]
    assert small[0].identity != small[1].identity
    assert player("tuned@depth=3,razoring=2").identity == player("tuned@depth=3").identity


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("reduction=-1", "from 0 to 100"),
        ("reduction=nan", "from 0 to 100"),
        ("fours=2.5", "whole number"),
        ("moves=many", "not 'many'"),
        ("defenses=2", "on or off"),
        ("razor=1", "razoring"),
    ],
)
def test_a_bad_setting_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        player(f"tuned@{keys}")
