import copy
import itertools
import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import naive
import pytest
from support import KINDS, random_game, random_positions, random_weights

from ck_engine import Limit, Position, Searcher, Solver, Switches, perft, weights_for
from ck_engine.search.negamax import negamax

SMALL = [game for game in KINDS if game != "9x7k5-nogravity"]


@pytest.mark.parametrize("game", SMALL)
@pytest.mark.parametrize("quiescence", [False, True])
def test_the_search_equals_plain_minimax(game, quiescence):
    searcher = Searcher(game, random_weights(game), Switches(quiescence=quiescence))
    for number, position in enumerate(random_positions(game, 12)):
        depth = 1 + number % (2 if quiescence or len(position.legal_moves()) > 10 else 3)
        expected = naive.minimax(
            position, depth, lambda it, seat=position.turn: searcher.evaluate(it, seat), quiescence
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
    assert sum(off.search(it, limit).nodes - on.search(it, limit).nodes for it in positions) > 0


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
        assert first.move == (first.iterations[-1].line[0] if first.depth else first.line[0])


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_outlives_its_original(copier):
    position, limit = Position("connect4", "226744515337"), Limit(depth=6)
    searcher = Searcher("connect4", random_weights("connect4"), Switches(quiescence=False))
    expected = searcher.search(position, limit).iterations
    searcher, solver = copier(searcher), copier(Solver("connect4", 2))
    assert searcher.search(position, limit).iterations == expected
    assert solver.solve(position).plies == 17


def test_a_stopped_search_still_blocks():
    stop = threading.Event()
    stop.set()
    position = Position("gomoku", "a1 h8 a2 c12 a3 n2 a4")
    assert str(Searcher("gomoku").search(position, Limit(), stop=stop).move) == "a5"


def test_a_clock_ends_an_endless_search():
    result = Searcher("20x20k5-nogravity").search(
        Position("20x20k5-nogravity", "j10 k11"), Limit(time=0.2)
    )
    assert result.depth < 30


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


def test_the_bench_fingerprint(ck):
    """A commit that changes this number says why."""
    assert ck.json("bench")["nodes"] == 1_222_512


def test_a_second_process_loads_the_cached_kernel():
    assert len(negamax.signatures) == 1
    script = (
        "import tuning; from ck_engine.search.negamax import negamax\n"
        "print(tuning.play_match('winpaths', 'random', pairs=5).games, "
        "len(negamax.stats.cache_hits))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("10 1\n", "")


def test_the_corners_of_the_range_stay_in_bounds():
    environment = {**os.environ, "NUMBA_BOUNDSCHECK": "1"}
    script = Path(__file__).with_name("corners.py")
    result = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=environment
    )
    assert result.stdout == "in bounds\n", result.stderr
