"""A function that scores boards: its search, its workers, its faults, its tuning and its export."""

import functools
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest
from support import random_game

import tuning
from ck_engine import Game, InputError, Limit, Position
from tuning.players import make_player, timeout
from tuning.study.prepare import prepare

CONNECT4 = Game.parse("connect4")
SOURCE = """import numpy as np
def evaluate(board, center=-3, edge=2.0, high=False):
    return center * board[:, 3].sum() + edge * board[:, 0].sum() + high * board[0].sum()
"""
MINE = "heuristic:mine.py:evaluate"
QUICK = {"games": 100, "depth": 1, "confirmation_games": 0}


def scrambled(board):
    return zlib.crc32(board.tobytes()) % 50 - 25


def reply_of(player, position, limit=Limit()):
    with make_player(player, position.game, limit).start(position.game, 0) as mover:
        return mover(position, None, threading.Event())


def plain_board(position, seat):
    pieces = {".": 0, "g": 2, "xo"[seat]: 1, "ox"[seat]: -1}
    return np.array([[pieces[letter] for letter in row] for row in position.board.split("/")])


def minimax(position, seat, depth):
    if position.is_over:
        return {seat: 1, None: 0, 1 - seat: -1}[position.winner] * (1000 - position.count)
    if not depth:
        return scrambled(plain_board(position, seat))
    scores = [minimax(position.play(move), seat, depth - 1) for move in position.legal_moves()]
    return max(scores) if position.turn == seat else min(scores)


@pytest.mark.parametrize(
    ("game", "depth", "games"),
    [("5x4k4", 3, 3), ("4x4-2c2", 2, 12), ("tictactoe", 3, 3), ("20x3k5-nogravity", 1, 1)],
)
def test_the_search_agrees_with_minimax_whatever_becomes_of_its_boards(game, depth, games):
    def spoiling(board):
        score = scrambled(board)
        board[:] = 1
        return score

    for seed in range(games):
        for position in random_game(Game.parse(game), seed)[-10:]:
            scores = {
                move: minimax(position.play(move), position.turn, depth - 1)
                for move in position.legal_moves()
            }
            move = reply_of(tuning.Heuristic(spoiling, depth=depth), position).move
            assert scores[move] == max(scores.values())


def test_a_model_gets_the_position_and_the_seat_and_may_answer_with_an_array():
    def model(board, position, seat):
        assert np.array_equal(board, plain_board(position, seat))
        return np.array([scrambled(board)])

    def without_board(position, seat):
        return scrambled(plain_board(position, seat))

    position = Position("2c2", "4 4g 5")
    moves = {reply_of(tuning.Heuristic(one), position) for one in (model, without_board, scrambled)}
    assert len(moves) == 1


def test_a_win_counts_for_more_than_infinity():
    player = tuning.Heuristic(lambda board: math.inf, depth=2)
    assert str(reply_of(player, Position(CONNECT4, "121212")).move) == "1"
    assert str(reply_of(player, Position(CONNECT4, "12121")).move) == "1"


def test_a_search_without_end_answers_when_it_is_stopped():
    stop = threading.Event()
    player = tuning.Heuristic(lambda board: stop.set() or 0, depth=40)
    with make_player(player, CONNECT4, Limit()).start(CONNECT4, 0) as mover:
        assert mover(Position(CONNECT4), None, stop).nodes <= 42


def test_limits_and_values_in_a_player_string():
    Path("mine.py").write_text(SOURCE)
    start = Position(CONNECT4)
    assert str(reply_of(f"{MINE}@depth=1", start).move) == "1"
    assert str(reply_of(f"{MINE}@depth=1, center=2.5,high=on", start).move) == "4"
    assert reply_of(f"{MINE}@nodes=1,000", start).nodes == 1000
    assert reply_of(f"{MINE}@time=1ms", start).depth >= 1
    assert [reply_of(MINE, start, limit).depth for limit in (Limit(), Limit(depth=3))] == [2, 3]
    plain, same, other = (
        make_player(MINE + options, CONNECT4, Limit()).identity
        for options in ("@center=-3", "@center=-3.0,name=x", "@center=3")
    )
    assert plain == same != other


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{MINE}@centre=1", "did you mean 'center'"),
        (f"{MINE}@center=big", "center must be a number"),
        (f"{MINE}@high=2", "true or false"),
        ("heuristic:mine.py:evaluat", "did you mean 'evaluate'"),
        ("heuristic:mine.py", "a file and a function"),
    ],
)
def test_bad_player_strings(ck, text, cause):
    Path("mine.py").write_text(SOURCE)
    assert cause in ck.refuses("match", text, "random")


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("return 1 / 0", "line 3: ZeroDivisionError"),
        ("raise SystemExit", "line 3: SystemExit"),
        ("while True: pass", "line 3: evaluate did not return within 0.2 s"),
        ("__import__('time').sleep(2)", "line 3: evaluate did not return within 0.2 s"),
        ("return float('nan')", "line 1: evaluate returned NaN"),
        ("return board", "line 1: evaluate returned an array of shape (6, 7)"),
        ("return '1'", "line 1: evaluate returned '1'"),
        ("pass", "line 1: evaluate returned None"),
    ],
)
def test_a_fault_is_one_line(ck, monkeypatch, body, line):
    monkeypatch.setattr(timeout, "HANG_SECONDS", 0.2 if "within" in line else 20)
    Path("mine.py").write_text(f"def evaluate(board):\n    pass\n    {body}\n")
    assert f"mine.py, {line}" in ck.refuses("match", MINE, "random", "--workers", 1, "--pairs", 2)


def test_guessed_ranges(caplog):
    def evaluate(board, a=3, tiny=0.01, rows=2, need=1, decay=0.5, on=True, typed: int = 5, b=5):
        count = sum((board[row] == need).sum() for row in (5, 4, 3)[:rows]) + (0, 0, 0, 0)[rows]
        return (a + tiny + typed + b) * board[:, 3].sum() + count + decay ** abs(board).sum() * on

    study = tuning.Study(heuristic=evaluate, parameters={"b": {"min": 0, "max": 9}})
    assert study.limit == Limit(depth=2)
    assert prepare(study).settings["parameters"] == {
        "a": {"start": 3, "min": -9, "max": 15},
        "tiny": {"start": 0.01, "min": -7.99, "max": 8.01},
        "rows": {"start": 2, "min": 1, "max": 3, "integer": True},
        "need": {"start": 1, "min": 1, "max": 3, "integer": True},
        "decay": {"start": 0.5, "min": 0.125, "max": 2, "log": True},
        "on": {"start": True, "choices": [False, True]},
        "typed": {"start": 5, "min": 1, "max": 10, "integer": True},
        "b": {"start": 5, "min": 0, "max": 9},
    }
    assert "a from -9 to 15" in caplog.text
    assert "b from" not in caplog.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"heuristic": scrambled}, "nothing to tune"),
        ({"parameters": {"centre": {"min": 0}}}, "did you mean 'center'"),
        ({"parameters": {"center": {"min": "low"}}}, "must be a number"),
        ({"optimizer": "td"}, "needs features"),
        ({"engine": "connectk:x"}, "not both"),
    ],
)
def test_bad_studies(settings, cause):
    Path("mine.py").write_text(SOURCE)
    with pytest.raises(InputError, match=cause):
        prepare(tuning.Study(**{"heuristic": "mine.py:evaluate", **settings}))


@pytest.mark.slow
def test_a_heuristic_is_tuned_played_and_exported(ck):
    source = "\ufeff" + SOURCE.replace("board, ", "board,  # é=1\n  é='é', ").replace("\n", "\r\n")
    Path("mine.py").write_bytes(source.encode())
    Path("study.toml").write_text('heuristic = "mine.py:evaluate"\nconfirmation_games = 40')
    tune = ("tune", "study.toml", "--games", 200, "--out", "run", "--workers", 1)
    values = ck.json(*tune)["parameters"]
    assert values["center"] > -3
    assert "center" in Path("run/report.html").read_text()
    assert ck.json("tune", "run/study.toml", "--out", "run")["parameters"] == values

    ck.json("export", "run", "--out", "tuned.py")
    wanted = "center={center}, edge={edge}, high={high}".format(**values)
    wanted = source.replace("center=-3, edge=2.0, high=False", wanted).encode()
    assert Path("tuned.py").read_bytes() == wanted
    players = ("run@depth=3", "heuristic:tuned.py:evaluate@depth=3")
    tuned, exported = (make_player(player, CONNECT4, Limit()) for player in players)
    assert list(tuned.scores_in(CONNECT4)) == list(exported.scores_in(CONNECT4))
    assert "own file" in ck.refuses("export", "run", "--out", "mine.py")
    ck.json("export", "run", "--out", "mine.py", "--force")
    assert Path("mine.py").read_bytes() == wanted
    tuning.Run("run").player()

    Path("mine.py").write_bytes(source.replace("[:, 0]", "[:, 1]").encode())
    assert "its heuristic has changed" in ck(*tune).err


@pytest.mark.slow
def test_a_study_keeps_its_games_after_a_fault_and_ends_as_if_unbroken():
    faults = []

    def evaluate(board, center=-3):
        assert not (faults and faults.pop())
        return center * board[:, 3].sum() + board[:, 0].sum() * board[-1].sum()

    study = tuning.Study(heuristic=evaluate, **QUICK)
    with pytest.raises(InputError, match=r"test_heuristic.py, line \d+: AssertionError.*center="):
        tuning.tune(study, "run", workers=1, callback=lambda run: faults.append(run.games))
    assert 0 < tuning.Run("run").games < 100
    run = tuning.tune(study, "run", workers=1)
    assert run.parameters == tuning.tune(study, "whole", workers=1).parameters
    assert tuning.Run("run", evaluate).player().identity == run.player().identity
    with pytest.raises(InputError, match="a run cannot store"):
        tuning.Run("run").player()


class Model:
    def __reduce__(self):
        return loaded_model, (os.getcwd(),)


def loaded_model(folder):
    with Path(folder, "loads").open("a") as file:
        print(os.getpid(), file=file)


@functools.cache
def columns(width):
    return np.arange(width) % 3


def games_of(player, **options):
    return tuning.play_match(player, "random", pairs=12, depth=2, **options).played.moves.tolist()


@pytest.mark.slow
def test_processes_play_the_same_games_and_load_a_model_once():
    def evaluate(board, model):
        return (board.sum(axis=0) @ columns(7)) ** 3

    def leftmost(position):
        Path(f"{os.getpid()}.pid").touch()
        return position.legal_moves()[0]

    player = tuning.Heuristic(evaluate, model=Model())
    assert games_of(player, workers=2) == games_of(player, workers=1)
    loads = Path("loads").read_text().split()
    assert len(loads) == len(set(loads)) > 0
    assert not any(psutil.pid_exists(int(pid)) for pid in loads)
    alone = games_of(leftmost)
    assert [path.stem for path in Path().glob("*.pid")] == [str(os.getpid())]
    assert games_of(leftmost, workers=2) == alone
    assert len(list(Path().glob("*.pid"))) > 1


def test_what_cannot_be_pickled_plays_here(caplog):
    player = tuning.Heuristic(
        lambda board, lock: board[0:, 3].sum() ** 3, depth=1, lock=threading.Lock()
    )
    assert len(games_of(player, workers=2)) == 24
    assert "plays on one core" in caplog.text


@pytest.mark.slow
def test_a_cluster_plays_the_same_games():
    from distributed import LocalCluster

    Path("mine.py").write_text(SOURCE)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for mine in (MINE, f"{MINE}@nodes=50"):  # as tables, and in Python
            assert games_of(mine, scheduler=cluster.scheduler_address) == games_of(mine, workers=1)


def command(*arguments):
    words = [sys.executable, "-m", "tuning.cli.main", "match", MINE, "random", "--workers", "2"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*words, *arguments],
        **pipes,
        text=True,
        start_new_session=True,
        # A shell's background job inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["1", "2"])
def test_what_a_heuristic_prints_stays_out_of_json(workers):
    Path("mine.py").write_text("def evaluate(board): return print(1234) or board.sum() ** 3")
    out, errors = command(
        "--pairs", "2", "--depth", "1", "--json", "--workers", workers
    ).communicate(timeout=60)
    assert json.loads(out)
    assert "1234" in errors


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_that_arrives_in_the_function_is_no_fault_of_the_function(name, status):
    Path("mine.py").write_text(f"import signal as s\ndef evaluate(board): s.raise_signal(s.{name})")
    with command("--workers", "1") as process:
        assert (process.communicate()[1], process.returncode) == ("", status)


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_no_worker_outlives_the_command(ending):
    Path("mine.py").write_text(
        "import multiprocessing\ndef evaluate(board):\n"
        " if not multiprocessing.parent_process(): return board.sum() ** 3\n"
        " open('busy', 'w')\n return 9 ** 9 ** 9"
    )
    with command() as process:
        while not Path("busy").exists():
            assert process.poll() is None
            time.sleep(0.05)
        children = psutil.Process(process.pid).children()
        if ending == "kill":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        # The pipes close only when every process that shares them has ended.
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert len(children) >= 2
    assert process.returncode == (130 if ending == "ctrl-c" else -9)
