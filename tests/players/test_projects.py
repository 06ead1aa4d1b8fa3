"""Users' files run as scripts would, and are tried before any game."""

import os
import random
import subprocess
import sys
import threading
import types
from pathlib import Path

import numpy as np
import pytest
from support import random_game

import tuning
from ck_engine import Game, InputError, Limit
from tuning.arena.screening import screen
from tuning.players import make_player, timeout
from tuning.players.probes import probes

CONNECT4 = Game.parse("connect4")
VERSIONS = [f"heuristic:versions/{name}/player.py:evaluate" for name in ("new", "old")]


def player(given):
    return make_player(given, CONNECT4, Limit())


def scores(given):
    return list(player(given).scores_in(CONNECT4))


def middle(times=1):
    return [times * probe.board[:, 3].sum() for probe in probes(CONNECT4)]


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_two_versions_of_a_project_keep_their_own_modules(ck, samples, monkeypatch, workers):
    ours = types.ModuleType("settings")
    ours.__file__, ours.CENTER = str(Path("settings.py").absolute()), 0
    monkeypatch.setitem(sys.modules, "settings", ours)
    before = Path.cwd(), list(sys.path)
    match = ck.json("match", *VERSIONS, "--nodes", 60, "--pairs", 20, "--workers", workers)
    assert match["wins"] > 3 * match["losses"]
    assert (Path.cwd(), sys.path, sys.modules["settings"]) == (*before, ours)
    assert "player" not in sys.modules


def test_late_imports_and_data_files_are_those_of_the_project():
    for name, number in (("new", 2), ("old", 3)):
        Path(name, "ai").mkdir(parents=True)
        Path(name, "ai/__init__.py").touch()
        Path(name, "ai/late.py").write_text(f"TIMES = {number}")
        Path(name, "table.txt").write_text(str(10 * number))
        Path(name, "ai/rate.py").write_text(
            "import sys\nassert __name__ != '__main__' and len(sys.argv) == 1\n"
            "def rate(board):\n    from . import late\n"
            "    return (late.TIMES + int(open('table.txt').read())) * board[:, 3].sum()"
        )
    new, old = (player(f"heuristic:{name}/ai/rate.py:rate") for name in ("new", "old"))
    together = zip(new.scores_in(CONNECT4), old.scores_in(CONNECT4), strict=True)
    assert list(together) == list(zip(middle(22), middle(33), strict=True))
    assert {path.name for path in new.code.files if path.exists()} == {
        *("__init__.py", "rate.py", "late.py", "table.txt")
    }


def test_a_library_on_the_path_is_loaded_once(monkeypatch):
    Path("lib").mkdir()
    Path("lib/shared_library.py").write_text("loads = []")
    monkeypatch.syspath_prepend(Path("lib").absolute())
    Path("a.py").write_text("from shared_library import loads\nloads.append(1)\nrate = len")
    for _ in range(2):
        player("heuristic:a.py:rate")
    assert sys.modules.pop("shared_library").loads == [1, 1]


def test_methods(ck):
    Path("bot.py").write_text(
        "class Bot:\n"
        "    def __init__(self, times=2): self.times = times\n"
        "    def rate(self, board): return self.times * board[:, 3].sum()\n"
        "    @staticmethod\n"
        "    def plain(board): return board[:, 3].sum()\n"
        "class Needy(Bot):\n"
        "    def __init__(self, times): pass\n"
        "best = Bot(5)\n"
    )
    for name, times in (("Bot.rate", 2), ("Needy.plain", 1), ("best.rate", 5)):
        assert scores(f"heuristic:bot.py:{name}") == middle(times)
    assert "'times'" in ck.refuses("match", "heuristic:bot.py:Needy.rate", "random")
    assert "did you mean 'rate'" in ck.refuses("match", "heuristic:bot.py:Bot.rat", "random")


def test_kaggles_arguments_and_the_side_to_move():
    seen = set()

    def evaluate(grid, mark, config, to_move, position, seat):
        assert (config.rows, config["columns"], config.inarow, mark) == (6, 7, 4, seat + 1)
        rows = [[".xo".index(letter) for letter in row] for row in position.board.split("/")]
        assert (grid.tolist(), to_move) == (rows, position.turn == seat)
        seen.add((mark, to_move))
        return 0

    for position in random_game(CONNECT4, 0)[2:4]:
        with player(tuning.Heuristic(evaluate, nodes=60)).start(CONNECT4, 0) as mover:
            mover(position, None, threading.Event())
    assert len(seen) == 4


def test_a_file_that_never_ends_loading(ck, samples, monkeypatch):
    monkeypatch.setattr(timeout, "HANG_SECONDS", 0.3)
    line = ck.refuses("tune", "small.toml", "--heuristic", "loop_on_import.py:evaluate")
    assert "loop_on_import.py, line 11: still running" in line
    assert 'if __name__ == "__main__":' in line


@pytest.mark.slow
def test_time_at_a_breakpoint_does_not_count():
    Path("mine.py").write_text(
        "stops = [1]\ndef evaluate(board):\n"
        "    if stops and stops.pop(): breakpoint()\n    return board[:, 3].sum()"
    )
    script = (
        "import tuning, tuning.players.timeout as timeout; timeout.HANG_SECONDS = 1\n"
        "print(tuning.play_match('heuristic:mine.py:evaluate', 'random', pairs=1, workers=1).games)"
    )
    typed = "import time; time.sleep(1.5)\ncontinue\n"
    variables = os.environ | {"PYTHONBREAKPOINT": ""}
    options = {"input": typed, "text": True, "capture_output": True, "env": variables}
    result = subprocess.run([sys.executable, "-c", script], **options)
    assert (result.stdout, "Overdue" in result.stderr) == ("2\n", False)


@pytest.mark.parametrize(
    ("heuristic", "cause"),
    [
        ("codes_one_two.py:rate", "never sees its opponent, whose pieces are -1 and not 2"),
        ("letters.py:judge", "gave one score for all positions"),
    ],
)
def test_a_misread_board_stops_before_any_game(ck, samples, heuristic, cause):
    for command in (
        ("tune", "small.toml", "--heuristic", heuristic, "--out", "out"),
        ("match", f"heuristic:{heuristic}", "random", "--out", "out"),
    ):
        line = ck.refuses(*command)
        assert (cause in line, "-1 for the opponent and 0 for empty" in line) == (True, True)
        assert not Path("out").exists()


def test_the_adapter_that_is_shown_works(ck, samples):
    adapter = ck.refuses("match", "heuristic:codes_one_two.py:rate", "random").split("`")[1]
    Path("adapter.py").write_text(f"from codes_one_two import rate\n{adapter}")
    screen(player("heuristic:adapter.py:adapted"), CONNECT4)
    assert scores("heuristic:adapter.py:adapted") != scores("heuristic:codes_one_two.py:rate")


def rows_as_text(board):
    return sum(
        text.count("11") - text.count("22") for text in ("".join(map(str, r)) for r in board)
    )


def open_pairs(board, piece):
    windows = [list(row[:3]) for row in board]
    return sum((w.count(piece), w.count(0)) == (2, 1) or -w.count(3 - piece) for w in windows)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (rows_as_text, "never sees"),
        (open_pairs, "never sees"),
        (lambda board: open_pairs(board, 1) + random.random(), "never sees"),
        (lambda board, depth: depth + board[:, 3].sum(), "has no value for depth"),
        (lambda board, me, you: 0, "missing 1 required .* top row first"),
        (lambda board: board[0].count(1), "AttributeError.*tolist"),
        (lambda grid, mark: (grid == mark).sum() - (grid[-1] == -mark).sum(), "1 and 2"),
    ],
)
def test_other_misreadings(function, cause):
    with pytest.raises(InputError, match=cause):
        screen(player(tuning.Heuristic(function)), CONNECT4)


@pytest.mark.parametrize(
    "function",
    [
        lambda board: (board[:, 3] == 1).sum(),
        lambda board: np.maximum(board, 0).sum(),
        lambda board: (board > 0).sum() - (board[-1] < 0).sum(),
        lambda board: np.array([0, 1, -3])[board].sum(),
        lambda board: (board == 1).sum() + (board == 2).sum() - (board[-1] == -1).sum(),
        lambda board, center=0.0: center * board[:, 3].sum(),
        lambda board, disc: (board[:, 3] == disc).sum() + np.random.normal(),
        lambda board: random.random(),
        lambda grid, mark: (grid == mark).sum() - (grid[-1] == 3 - mark).sum(),
        lambda grid, mark: (grid[:, 3] == mark).sum(),
    ],
)
def test_sound_functions_are_not_stopped(function):
    screen(player(tuning.Heuristic(function)), CONNECT4)


def test_a_depth_beside_an_outside_engine_is_not_ignored_in_silence(samples, caplog):
    tuning.play_match("kaggle:deaf_agent.py", "winpaths", depth=1, pairs=1)
    assert "--depth does not limit it, and it may think for 2 s a move" in caplog.text
