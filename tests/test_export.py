import ast
import csv
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support import noise, random_positions, random_weights

from ck_engine import Limit, Position, Searcher, Weights, weights_for
from ck_engine.game.notation import to_rows
from ck_engine.protocols import two_connect_two
from tuning import export_weights, play_match


def kaggle_board(position):
    return list(b"".join(to_rows(position.game, position.cells)))


@pytest.mark.parametrize("game", ["7x6k4", "9x7k5", "4x5k3"])
def test_the_kaggle_agent_scores_as_the_engine_does(game):
    weights = random_weights(game, custom=[noise])
    agent, searcher = (
        runpy.run_path(str(export_weights(weights, "kaggle", "agent.py"))),
        Searcher(game, weights),
    )
    for position in random_positions(game, 40):
        for seat in (0, 1):
            assert agent["evaluate"](kaggle_board(position), seat + 1) == searcher.evaluate(
                position, seat
            )
        expected = searcher.search(position, Limit(depth=2)).score
        root = agent["read_board"](kaggle_board(position))
        found = agent["Search"](position.turn, float("inf")).negamax(root, 2, -(2**30), 2**30)
        assert found / agent["tables"]().scale == expected.value


def test_the_kaggle_file_stands_alone():
    source = export_weights("tuned", "kaggle", "agent.py").read_text()
    assert [node.name for node in ast.parse(source).body if hasattr(node, "name")][-1] == "agent"
    observation = {"board": kaggle_board(Position("connect4", "445")), "mark": 2}
    configuration = {"columns": 7, "rows": 6, "inarow": 4, "actTimeout": 2}
    script = f"{source}\nprint(repr(agent({observation}, {configuration})))"
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-"], input=script, capture_output=True, text=True
    )
    assert result.stdout in ("2\n", "5\n")


def test_an_exported_engine_plays_like_its_weights(small_run):
    folder = export_weights(small_run, "engine", "l'été $HOME", limit=Limit(depth=3))
    match = play_match(
        f'connectk:"{sys.executable}" "{folder / "connectk.py"}"@time=60',
        small_run,
        pairs=1,
        depth=3,
    )
    assert (match.forfeit_reasons, match.distinct_games) == ([], 1)


@pytest.mark.skipif(sys.platform == "win32", reason="runs a script by its first line")
def test_launchers_need_no_arguments(ck):
    ck.json("export", "tuned@depth=2", "--game", "2c2", "--out", "engine")
    assert "@depth=2" in Path("engine/2c2.py").read_text()
    request = two_connect_two.format_request(Position("2c2", "1 8 2 8 3g 7"))
    result = subprocess.run(
        [Path("engine/2c2.py").resolve()], input=request, capture_output=True, text=True, cwd="/"
    )
    assert result.stdout == "(4,g)\n"


def test_csv_has_every_weight(small_run):
    rows = csv.DictReader(export_weights(small_run, "csv", "weights.csv").read_text().splitlines())
    assert {row["feature"]: float(row["weight"]) for row in rows} == small_run.weights.nonzero()


def test_export_warns_of_no_gain_and_overwrites_nothing(ck, caplog, small_run):
    Weights("connect4", weights_for("winpaths"), source={"gain_confirmed": False}).save("flat.json")
    ck.json("export", "flat.json", "--format", "csv", "--out", "flat.csv")
    assert "no gain" in caplog.text
    assert "not an exported engine" in ck.refuses("export", "tuned", "--out", small_run.path)
    assert "with gravity" in ck.refuses(
        "export", "tuned", "--game", "gomoku", "--format", "kaggle", "--out", "a.py"
    )
