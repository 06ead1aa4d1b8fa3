import re
import threading
from pathlib import Path

import naive
import pytest
from support import KINDS, random_game

from ck_engine import Game, Limit, Position, Solver
from tuning.players import make_player

# Solved Connect Four positions from Pascal Pons's test sets, from endgames to openings. A win
# scores 22 minus the winner's final number of pieces, a draw 0, and a loss the negative.
PONS = {
    "2252576253462244111563365343671351441": -1,
    "7674571355564732621771632445541312664": 2,
    "66333444714334751354116675176": 2,
    "2317341651666134413473525715426477": 0,
    "1531435732333212612244546142577545167": 0,
    "661112533463763263736222214745175": 0,
    "21534522566211465727124114446673756757": 0,
    "14467733764556622557111337563": -5,
    "2365475341225412352557772771431": 1,
    "2226113133512633655411763562627457": 0,
    "737566121544715632664464321351271": 4,
    "7311547577764123455346156536263467": 0,
    "5554224333234511764415115": 4,
    "7646171641443471716532164": -2,
    "1441417214663341566431667": -4,
    "1672663733642175625624": 5,
    "12151643562152353534775": -8,
    "4226116661757364136155573733": 3,
    "714345541261521311": 10,
    "4545145444217321376122": -9,
    "71317361351132272217255455": 5,
    "535422646166267617122741": 8,
    "3477124244661734722421": 9,
    "731417655527417472454227": -6,
    "274552224131661": 0,
    "11174545777323746476": -2,
    "433173666522463445775": 0,
    "64215273552746641156": 2,
    "24621527764723641553255": -1,
    "712563514115156434": -3,
    "117246134462472674735": -2,
    "54136131252345244": 0,
    "32164625": 11,
    "72412417462734": 10,
    "44753722416": 15,
    "131525653457": 14,
}


def pons_score(moves, outcome, plies):
    return {"win": 1, "draw": 0, "loss": -1}[outcome] * (22 - (len(moves) + plies + 1) // 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count"), [("Test_L3_R1", 1000), ("Test_L2_R1", 1000), ("Test_L2_R2", 100)]
)
def test_pons_positions(ck, ground_truth, name, count):
    lines = (ground_truth / "pons" / name).read_text().splitlines()[:count]
    Path("positions").write_text("\n".join(lines))
    solved = ck.json("solve", "--positions", "positions")
    assert [
        f"{row['moves']} {pons_score(row['moves'], row['outcome'], row['plies'])}" for row in solved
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


def test_published_scores(ck):
    Path("positions").write_text("\n".join(PONS))
    solved = ck.json("solve", "--positions", "positions")
    scores = [pons_score(row["moves"], row["outcome"], row["plies"]) for row in solved]
    assert scores == list(PONS.values())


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


def test_early_positions_are_looked_up():
    solver = Solver("connect4", 1)
    found = [solver.solve(moves, nodes=1) for moves in ("", "43", "45", "433", "1", "121212")]
    assert [(one.outcome, one.plies, str(one.move)) for one in found] == [
        *[("win", 41, "4"), ("win", 37, "6"), ("win", 37, "2")],
        *[("draw", 39, "3"), ("win", 39, "4"), ("win", 1, "1")],
    ]


def test_the_opening_table_agrees_with_the_search():
    """Quick endings are cheap to search. One more piece takes a position past the table."""
    solver, tried = Solver("connect4", 1), 0
    for seed in range(300):
        for position in (at for at in random_game("connect4", seed) if at.count == 8):
            known = solver.solve(position)
            if 1 < known.plies < 10:
                after = solver.solve(position.play(known.move))
                assert (known.nodes, after.plies) == (0, known.plies - 1)
                tried += 1
    assert tried > 10


def test_a_board_that_no_game_reaches_is_searched():
    board = "/".join(["......."] * 4 + ["xxx....", "ooo...."])
    assert Solver("connect4", 1).solve(Position("connect4", board=board)).nodes


@pytest.mark.parametrize("vary", ["off", "on"])
def test_the_solver_player_keeps_the_outcome(vary):
    """The first player wins 4x3k3 without gravity, and 4x4k4 is a draw."""
    for game, winner in [("4x3k3-nogravity", 0), ("4x4k4", None)]:
        player, ends = make_player(f"solver@vary={vary}", Game.parse(game), Limit(depth=1)), set()
        for seed in range(4):
            position = Position(game)
            with player.start(position.game, seed) as mover:
                while not position.is_over:
                    position = position.play(mover(position, None, threading.Event()).move)
            assert position.winner == winner
            ends.add(position.moves)
        assert (len(ends) > 1) == (vary == "on")


def test_the_solver_player_says_when_it_cannot_solve(ck, caplog):
    assert "only the options time and vary" in ck.refuses("match", "solver@depth=3", "tuned")
    position = Position("gomoku", "h8")
    with make_player("solver", position.game, Limit(time=0.05)).start(position.game, 0) as mover:
        assert mover(position, None, threading.Event()).move in position.legal_moves()
    assert "could not solve" in caplog.text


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
        "".join(f'{{"board": {board}, "move score": {values}}}\n' for values in scores)
    )
    found = ck.json("accuracy", "lines", "--player", "winpaths")
    assert (found["good"], found["perfect"]) == (2 / 3, 1 / 3)


def test_a_review_judges_the_opening_even_if_the_middle_is_too_hard(ck):
    for moves in ("4 3 3", "4 3 3 3 4 4 4 3 3 4"):
        lines = ck("review", "--moves", moves, "--depth", 2, "--solve-time", "1ms").out.splitlines()
        assert any(re.match(r" ?3 +x +3 \?+ +draw +6 \(win in 37\)", line) for line in lines)
