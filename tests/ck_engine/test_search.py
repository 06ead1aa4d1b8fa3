import copy
import ctypes
import itertools
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import naive
import numpy as np
import pytest
from support import KINDS, TUPLE_CASES, random_game, random_positions, random_tuples, random_weights

from ck_engine import (
    Game,
    InputError,
    Limit,
    Position,
    Searcher,
    Solver,
    Switches,
    perft,
    weights_for,
)
from ck_engine.evaluation import Tables
from ck_engine.search import Stop

SMALL = [game for game in KINDS if game != "9x7k5-nogravity"]


@pytest.mark.parametrize("game", SMALL)
@pytest.mark.parametrize("quiescence", [False, True])
def test_the_search_equals_plain_minimax(game, quiescence):
    searcher = Searcher(game, random_weights(game), Switches(quiescence=quiescence))
    for number, position in enumerate(random_positions(game, 12)):
        depth = 1 + number % (2 if quiescence or len(position.legal_moves()) > 10 else 3)
        expected = naive.minimax(
            position,
            depth,
            lambda leaf, seat=position.turn: searcher.evaluate(leaf, seat),
            quiescence,
        )
        score = searcher.search(position, Limit(depth=depth)).score
        found = (
            score.value
            if score.plies is None
            else (naive.WIN - score.plies) * (1 if score.value > 0 else -1)
        )
        assert found == expected, position


@pytest.mark.parametrize("game", KINDS)
@pytest.mark.parametrize("quiescence", [False, True])
def test_switches_change_the_nodes_and_never_the_score(game, quiescence):
    weights = random_weights(game)
    moves = len(Position(game).legal_moves())
    depth = 5 if moves < 10 else 4 if moves <= 20 else 3
    positions = random_positions(game, 10) + random_game(game, 0)[:6]
    scores, nodes = set(), {}
    for switches in itertools.product([True, False], repeat=3):
        pruning, sorting, table = switches
        searcher = Searcher(game, weights, Switches(pruning, quiescence, sorting, table))
        results = [searcher.search(position, Limit(depth=depth)) for position in positions]
        scores.add(tuple(result.score for result in results))
        nodes[switches] = sum(result.nodes for result in results)
    assert len(scores) == 1
    assert nodes[False, True, True] > nodes[True, True, True] != nodes[True, False, True]
    assert depth < 5 or nodes[True, True, True] != nodes[True, True, False]


@pytest.mark.parametrize("switch", ["pruning", "sorting", "table"])
def test_each_switch_saves_nodes_with_sensible_weights(switch):
    on, off = (
        Searcher("connect4", switches=Switches(**{switch: value})) for value in (True, False)
    )
    positions, limit = random_game("connect4", 0)[:10], Limit(depth=6)
    assert (
        sum(
            off.search(position, limit).nodes - on.search(position, limit).nodes
            for position in positions
        )
        > 0
    )


@pytest.mark.parametrize(
    ("game", "shapes"), [*TUPLE_CASES, ("9x7k5", True), ("9x7k5-nogravity", True)]
)
def test_the_boards_score_tuples_as_the_tables_do(game, shapes):
    weights = random_tuples(game, shapes)
    searcher, tables = Searcher(game, weights), Tables(weights, Game.parse(game))
    for number, position in enumerate(random_positions(game, 12)):
        seat = number % 2
        assert (
            searcher.evaluate(position, seat)
            == naive.table_score(tables, position, seat) / tables.scale
        )
        result = searcher.search(position, Limit(depth=3))
        end = Position(game, f"{position.moves} {' '.join(map(str, result.line))}")
        if result.score.plies is None and not end.is_over:
            assert (
                result.score.value == naive.table_score(tables, end, position.turn) / tables.scale
            )


def test_plain_minimax_visits_every_sequence():
    searcher = Searcher("connect4", weights_for("minimax"), Switches(False, False, False, False))
    result = searcher.search(Position("connect4"), Limit(depth=5))
    assert result.nodes - result.iterations[-2].nodes == sum(perft(Position("connect4"), 5))


@pytest.mark.parametrize("depth", range(1, 11))
def test_a_win_is_never_put_off(depth):
    result = Searcher("connect4").search(Position("connect4", "121212"), Limit(depth=depth))
    assert (str(result.move), result.score.plies) == ("1", 1)


@pytest.mark.parametrize("game", KINDS)
def test_the_line_leads_to_the_score_and_values_are_exact(game):
    searcher = Searcher(game, random_weights(game))
    for position in random_positions(game, 15):
        result = searcher.search(position, Limit(depth=3), every_move=True)
        assert result.values[result.move] == max(result.values.values()) == result.score
        end = Position(game, f"{position.moves} {' '.join(map(str, result.line))}")
        if result.score.plies is None and not end.is_over:
            assert searcher.evaluate(end, position.turn) == result.score.value


def test_a_node_limit_holds_and_repeats():
    searcher, position = Searcher("connect4"), Position("connect4", "44")
    for nodes in (1, 10, 5000):
        first, again = (searcher.search(position, Limit(nodes=nodes)) for _ in range(2))
        assert first.nodes <= nodes
        assert (first.move, first.iterations) == (again.move, again.iterations)
        assert first.move == first.line[0]


@pytest.mark.parametrize(
    "copier", [copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))]
)
def test_a_copy_outlives_its_original(copier):
    position, limit = Position("connect4", "226744515337"), Limit(depth=6)
    searcher = Searcher("connect4", random_weights("connect4"), Switches(quiescence=False))
    expected = searcher.search(position, limit).iterations
    searcher, solver = copier(searcher), copier(Solver("connect4", 2))
    assert searcher.search(position, limit).iterations == expected
    assert solver.solve(position).plies == 17


def test_threads_may_share_a_searcher_and_a_solver():
    searcher, solver = Searcher("connect4"), Solver("connect4", 1)
    positions = random_positions("connect4", 60)
    endings = [position for position in positions if position.count > 18]

    def search(position):
        return searcher.search(position, Limit(depth=7)).iterations, searcher.evaluate(position)

    def solve(position):
        solution = solver.solve(position)
        return solution.outcome, solution.plies

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(search, positions)) == list(map(search, positions))
        assert list(pool.map(solve, endings)) == list(map(solve, endings))


def test_moves_stand_for_a_position_and_numpy_integers_for_integers():
    searcher, position = Searcher("connect4"), Position("connect4", "44")
    expected = searcher.search(position, Limit(depth=4, nodes=200)).iterations
    limit = Limit(depth=np.int8(4), nodes=np.uint8(200), time=np.float32(60))
    assert repr(limit) == "Limit(depth=4, nodes=200, time=60.0)"
    assert searcher.search("44", limit, seed=np.int32(1), seat=np.int64(0)).iterations == expected
    assert searcher.evaluate("44", np.uint8(1)) == searcher.evaluate(position, 1)
    assert Solver("connect4", np.int8(1)).solve("226744515337").plies == 17
    assert perft(position, np.int8(2)) == [7, 49]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Searcher("connect4").search("44", 4), "such as Limit"),
        (lambda: Searcher("connect4").search(44, Limit(depth=4)), "expected a Position"),
        (lambda: Searcher("connect4").search("44", Limit(depth=4), seed="x"), "seed"),
        (lambda: Searcher("connect4").evaluate(None), "expected a Position"),
        (lambda: Searcher("connect4", "tuned"), "expected Weights"),
        (lambda: Solver("connect4", "64"), "takes 1 to"),
        (lambda: Solver("connect4", 1).solve(Position("5x4", "1212121")), "5x4k4 position"),
        (lambda: Limit(time="1s"), "number of seconds"),
        (lambda: perft("44", 2), "expected a Position"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_stop_keeps_its_flag_however_often_it_is_set():
    stop = Stop()
    stop.set()
    stop.set()
    assert stop.is_set()
    assert ctypes.c_int64.from_address(stop.address).value == 1


def test_a_stopped_search_still_blocks():
    stop = threading.Event()
    stop.set()
    position = Position("gomoku", "a1 h8 a2 c12 a3 n2 a4")
    assert str(Searcher("gomoku").search(position, Limit(), stop=stop).move) == "a5"


def test_a_clock_ends_an_endless_search():
    """The event ends the search if the clock does not, and then the test fails."""
    searcher, rescue = Searcher("20x20k5-nogravity"), threading.Event()
    timer = threading.Timer(20, rescue.set)
    timer.start()
    timed = searcher.search("j10 k11", Limit(depth=99, time=0.3), stop=rescue)
    timer.cancel()
    assert not rescue.is_set()
    # The iteration that was cut off leaves no trace in the answer.
    assert timed.score == searcher.search("j10 k11", Limit(depth=timed.depth)).score
    assert timed.move == timed.iterations[-1].line[0]


def test_vary_chooses_among_equal_moves_by_seed():
    searcher, position = (
        Searcher("connect4", weights_for("minimax"), Switches(vary=True)),
        Position("connect4", "445"),
    )
    moves = [
        str(searcher.search(position, Limit(depth=4), seed=seed).move) for seed in [*range(20), 0]
    ]
    assert set(moves) == {"3", "6"}
    assert moves[0] == moves[-1]


@pytest.mark.slow
def test_the_bench_fingerprint(ck):
    """A commit that changes this number says why."""
    assert ck.json("bench")["nodes"] == 1_512_681


@pytest.mark.slow
def test_the_corners_of_the_range_stay_in_bounds():
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1"}
    script = Path(__file__).parents[1] / "corners.py"
    result = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=environment
    )
    assert result.stdout == "in bounds\n", result.stderr


def test_sorting_saves_nodes_in_2_connect_2_at_depth_4():
    positions = random_positions("2c2", 200)
    searchers = [Searcher("2c2", switches=Switches(sorting=sorting)) for sorting in (True, False)]
    with_sorting, without = (
        sum(searcher.search(position, Limit(depth=4)).nodes for position in positions)
        for searcher in searchers
    )
    assert with_sorting < without
