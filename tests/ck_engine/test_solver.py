from pathlib import Path

import naive
import pytest
from support import KINDS, random_game

from ck_engine import Position, Solver


def pons_score(moves, outcome, plies):
    return {"win": 1, "draw": 0, "loss": -1}[outcome] * (22 - (len(moves) + plies + 1) // 2)


@pytest.mark.parametrize(
    ("name", "count"), [("Test_L3_R1", 1000), ("Test_L2_R1", 1000), ("Test_L2_R2", 100)]
)
def test_pons_positions(ck, ground_truth, name, count):
    lines = (ground_truth / "pons" / name).read_text().splitlines()[:count]
    Path("positions").write_text("\n".join(lines))
    solved = ck.json("solve", "--positions", "positions")
    assert [
        f"{it['moves']} {pons_score(it['moves'], it['outcome'], it['plies'])}" for it in solved
    ] == lines


@pytest.mark.parametrize(
    ("game", "outcome"),
    [
        *(
            (game, "draw")
            for game in (
                "4x4",
                "5x4",
                "4x5",
                "5x5",
                "4x4-2c2",
                "5x4-2c2",
                "tictactoe",
                "4x4-nogravity",
            )
        ),
        ("6x4", "loss"),
        ("4x3k3-nogravity", "win"),
    ],
)
def test_known_values(game, outcome):
    assert Solver(game).solve(Position(game)).outcome == outcome


def test_a_published_score(ck):
    (found,) = ck.json("solve", "--moves", "226744515337")
    assert pons_score("226744515337", found["outcome"], found["plies"]) == 7


@pytest.mark.parametrize("game", [*KINDS[:-1], "4x4-2c2", "7x6k5-nogravity"])
def test_endgames_agree_with_brute_force(game):
    solver, tried = Solver(game, 1), 0
    for seed in range(40):
        for position in random_game(game, seed):
            if position.game.area - position.count != 5 + seed % 2:
                continue
            tried += 1
            value, found = naive.minimax(position, 6, None, False), solver.solve(position)
            assert found.outcome == ("draw" if not value else "win" if value > 0 else "loss")
            assert not value or found.plies == naive.WIN - abs(value)
            after = -naive.minimax(position.play(found.move), 6, None, False)
            assert after == (value and value + (1 if value > 0 else -1))
    assert tried


def test_nodes_run_out():
    needed = Solver("connect4", 1).solve("226744515337").nodes
    assert Solver("connect4", 1).solve("226744515337", nodes=needed).plies == 17
    stopped = Solver("connect4", 1).solve("226744515337", nodes=needed // 2)
    assert (stopped.outcome, stopped.move, stopped.nodes) == ("unknown", None, needed // 2)


def test_time_runs_out(ck):
    (found,) = ck.json("solve", "--game", "gomoku", "--moves", "h8", "--time", "50ms")
    assert (found["outcome"], found["move"]) == ("unknown", None)


def test_accuracy_on_a_file_that_it_solves(ck):
    Path("positions").write_text("a1 b2\nb2 a2\nb2 a1 c3\n")
    found = ck.json(
        "accuracy", "positions", "--game", "tictactoe", "--player", "minimax", "--depth", 9
    )
    assert (found["positions"], found["good"], found["perfect"]) == (3, 1, 1)


def test_accuracy_on_kaggle_lines(ck):
    board = [0] * 21 + [1, 2, 0, 0, 0, 0, 0] * 3
    scores = ([18, -3, -18, 0, 0, 0, 0], [5, 18, 0, 0, 0, 0, 0], [0, 18, 0, 0, 0, 0, 0])
    Path("lines").write_text(
        "".join(f'{{"board": {board}, "move score": {it}}}\n' for it in scores)
    )
    found = ck.json("accuracy", "lines", "--player", "winpaths")
    assert (found["good"], found["perfect"]) == (2 / 3, 1 / 3)
