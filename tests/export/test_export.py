import csv
import itertools
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import CK_ENGINE, sources_of

from ck_engine import InputError, Limit, Position, Weights, weights_for
from ck_engine.game.notation import to_rows
from ck_engine.protocols import connectk, two_connect_two
from tuning import export_weights, play_match
from tuning.export import kaggle
from tuning.export.entry import Entry
from tuning.export.launchers import batch_file

pytestmark = pytest.mark.usefixtures("no_stand_ins")


def test_export_proves_itself(ck):
    result = ck.json("export", "tuned", "--format", "kaggle", "--out", "agent.py")
    assert result["checked"]
    assert "played a game" in result["note"]


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("MISSING_TWO = 64", "MISSING_TWO = 0", "failed its check"),
        ("    return column\n", "    return 99\n", "failed its game"),
    ],
)
def test_a_wrong_export_is_not_written(monkeypatch, right, wrong, message):
    broken = kaggle.read_source("agent.py").replace(right, wrong)
    monkeypatch.setattr(kaggle, "read_source", lambda name: broken)
    with pytest.raises(OSError, match=message):
        export_weights("tuned", "kaggle", "agent.py")
    assert not Path("agent.py").exists()


@pytest.mark.parametrize(
    ("format", "path"), [("cpp", "out/TeamAI.cpp"), ("java", "out/TeamAI.java")]
)
def test_export_says_when_it_has_no_compiler(ck, monkeypatch, format, path):
    monkeypatch.setenv("PATH", os.getcwd())
    result = ck.json("export", "tuned@depth=7", "--format", format, "--out", "out")
    assert (Path(result["path"]), result["checked"]) == (Path(path), False)
    assert "neither built nor played" in result["note"]
    assert "MAX_DEPTH = 7;" in Path(path).read_text()


@pytest.mark.slow
def test_each_board_takes_the_source_that_fits_it(ck, small_run):
    weights_for("untuned", "5x5k4-nogravity").save("free.json")
    games = ["--game", "7x6k4", "--game", "6x6k4-nogravity", "--game", "connect4"]
    options = ["--format", "cpp", "--out", "a.cpp", "--check", "0"]
    ck.json("export", "free.json", small_run.path, *games, *options)
    header = " ".join(Path("a.cpp").read_text()[:3000].replace("//", "").split())
    assert f"7x6k4: weights from {small_run.name}. {small_run.verdict}" in header
    assert "6x6k4-nogravity: weights from free. They were made for 5x5k4-nogravity" in header
    assert header.count("7x6k4:") == 1
    assert "no board" in ck.refuses("export", "free.json", "tuned", "--game", "7x6k4", *options)
    assert "cannot play" in ck.refuses("export", small_run.path, *games, *options)
    assert "one board" in ck.refuses("export", "tuned", *games, "--out", "engine")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="there is no g++")
def test_the_entrys_own_limits_do_not_cut_its_check_short(ck):
    limits = ["--nodes", 20, "--time", "1ms", "--check", 2]
    assert ck.json("export", "winpaths", "--format", "cpp", "--out", "a.cpp", *limits)["checked"]


@pytest.mark.parametrize("format", ["engine", "cpp", "java", "kaggle", "csv"])
def test_a_name_that_is_not_plain_is_refused(ck, format):
    for name in ['a"AI', "a*/AI", "a\\u000aAI", "aAI\n", "../AI", "", "1AI"]:
        assert "name" in ck.refuses(
            "export", "tuned", "--format", format, "--name", name, "--out", "x"
        )
    assert not Path("x").exists()


def test_java_is_refused_where_the_tournament_would_not_load_it(ck):
    java = ["export", "tuned", "--format", "java", "--out"]
    assert "end in AI" in ck.refuses(*java, "out", "--name", "Team")
    assert "must be in TeamAI.java" in ck.refuses(*java, "OtherAI.java", "--name", "TeamAI")
    assert "'class'" in ck.refuses(*java, "out", "--name", "WorldclassAI")
    assert "cannot play" in ck.refuses(*java, "out", "--game", "2c2")


def test_the_kaggle_agent_draws_on_its_bank_only_when_in_doubt():
    """On a clock that ticks a millisecond for each node."""
    names = runpy.run_path(str(export_weights("tuned@depth=99", "kaggle", "agent.py", check=0)))
    agent, configuration = names["agent"], {"columns": 7, "rows": 6, "inarow": 4, "actTimeout": 1}

    def seconds(moves, bank):
        ticks = itertools.count()
        agent.__globals__["time"] = SimpleNamespace(monotonic=lambda: next(ticks) / 1000)
        position = Position("connect4", moves)
        board = list(b"".join(to_rows(position.game, position.cells)))
        assert type(agent({"board": board, "remainingOverageTime": bank}, configuration)) is int
        return next(ticks) / 1000

    openings = ["", "4", "44", "43", "4453", "1", "26", "357"]
    assert max(seconds(moves, bank=5) for moves in openings) < 1
    spent = [seconds(moves, bank=14) for moves in openings]
    assert min(spent) < 1 < max(spent) < 3
    assert seconds("12121", bank=60) < 0.01


@pytest.mark.slow
def test_an_exported_engine_plays_like_its_weights(small_run):
    folder = export_weights(small_run, "engine", "l'été $HOME", limit=Limit(depth=3))
    match = play_match(
        f'connectk:"{sys.executable}" "{folder / "connectk.py"}"@time=60',
        f"{small_run.path}@depth=3,time=60",  # on a clock too, so that it breaks ties alike
        pairs=1,
    )
    assert (match.forfeit_reasons, match.distinct_games) == ([], 1)


@pytest.mark.skipif(sys.platform == "win32", reason="runs a script by its first line")
@pytest.mark.slow
def test_launchers_need_no_arguments(ck):
    ck.json("export", "tuned@depth=2", "--game", "2c2", "--out", "engine")
    assert "@depth=2" in Path("engine/2c2.py").read_text()
    request = two_connect_two.format_request(Position("2c2", "1 8 2 8 3g 7"))
    result = subprocess.run(
        [Path("engine/2c2.py").resolve()], input=request, capture_output=True, text=True, cwd="/"
    )
    assert result.stdout == "(4,g)\n"


def test_the_tournaments_launcher_exits_at_the_end_of_its_input():
    folder = export_weights("tuned@depth=2", "engine", "engine", name="OurAI", check=0)
    request = connectk.format_request(Position("connect4", "121212"), 60)
    result = subprocess.run(
        [sys.executable, folder / "OurAI.py"], input=request, capture_output=True, text=True
    )
    assert result.returncode == 0
    assert result.stdout.endswith("\nReturningTheMoveMade 0 3\n")


def test_the_batch_file_names_the_exporting_interpreter():
    lines = batch_file(r"C:\O'Neil & 100%\python.exe").split("\r\n")
    assert lines == ["@echo off", r""""C:\O'Neil & 100%%\python.exe" "%~dpn0.py" %*""", ""]
    assert "chcp 65001" in batch_file(r"C:\Zoë\python.exe")


def test_csv_has_every_weight(small_run):
    rows = csv.DictReader(export_weights(small_run, "csv", "weights.csv").read_text().splitlines())
    assert {row["feature"]: float(row["weight"]) for row in rows} == small_run.weights.nonzero()


def test_export_warns_of_no_gain_and_overwrites_nothing(ck, caplog, small_run):
    Weights("connect4", weights_for("winpaths"), source={"gain_confirmed": False}).save("flat.json")
    ck.json("export", "flat.json", "--format", "csv", "--out", "flat.csv")
    assert "no gain" in caplog.text
    Weights("connect4", weights_for("winpaths"), source={"unconfirmed": True}).save("early.json")
    ck.json("export", "early.json", "--format", "csv", "--out", "early.csv")
    assert "unfinished" in caplog.text
    assert "not an exported engine" in ck.refuses("export", "tuned", "--out", small_run.path)
    assert "with gravity" in ck.refuses(
        "export", "tuned", "--game", "gomoku", "--format", "kaggle", "--out", "a.py"
    )


def test_weights_for_two_games_export_both_boards(ck):
    games = ["5x4k3", "6x5k4"]
    values = {"paths.missing1": 5, "paths.missing3": 1}  # only K = 4 has the second
    Weights(games, values).save("both.json")
    for out in ("a.py", "a.csv", "engine"):
        assert ck.json("export", "both.json", "--out", out, "--check", 0)["games"][:2] == games
    assert sources_of("a.py") == {"5x4k3": "both", "6x5k4": "both", "7x6k4": "champion"}
    rows = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert [(row["feature"], float(row["weight"])) for row in rows] == list(values.items())
    assert list(map(str, Weights.load("engine/weights.json").games)) == games
    # A built-in does not take the second board from the weights that were tuned for it.
    named = ["--game", "6x5k4", "--game", "5x5k4"]
    ck.json("export", "winpaths", "both.json", *named, "--out", "a.py", "--check", 0)
    assert sources_of("a.py")["6x5k4"] == "both"


def test_an_entry_covers_its_tournaments_boards_with_the_nearest_weights(ck):
    weights_for("winpaths", "gomoku").save("free.json")
    weights_for("winpaths", "9x7k5").save("drops.json")
    result = ck.json("export", "free.json", "drops.json", "--out", "a.cpp", "--check", 0)
    assert result["games"] == list(sources_of("a.cpp"))
    assert sources_of("a.cpp") == {
        "15x15k5-nogravity": "free",
        "20x20k5-nogravity": "free",
        "9x7k5": "drops",
        "5x9k5": "champion",  # which has weights for that very board
        "9x7k5-nogravity": "champion",
        "5x9k5-nogravity": "champion",
        "8x8k4": "champion",
        "8x7-2c2": "champion",
    }
    printed = ck("export", "tuned", "--game", "9x7k5", "--out", "OurAI.java", "--check", 0).out
    assert "Plays 5x9k5 with weights from tuned." in printed
    ck.json("export", "drops.json", "--out", "a.py", "--check", 0)
    assert sources_of("a.py") == {"9x7k5": "drops", "7x6k4": "champion"}


@pytest.mark.slow
def test_the_default_folder_plays_another_board_like_champion():
    folder = export_weights("champion@depth=2", "engine", "engine", check=0)
    positions = [Position("9x7k5", moves) for moves in ("", "5", "55", "546", "5544", "12345")]
    requests = "".join(connectk.format_request(position, 600) + "\n" for position in positions)

    def answers(*command):
        done = subprocess.run(command, input=requests, capture_output=True, text=True)
        return done.stdout.splitlines()

    notice, *moves = answers(sys.executable, folder / "connectk.py")
    assert "not made for 9x7k5" in notice
    assert moves == answers(CK_ENGINE, "--protocol", "connectk", "--player", "champion@depth=2")
    assert re.fullmatch(r"depth 2, score [-+][0-9.]+, nodes [0-9]+", moves[0])


def test_the_suffix_gives_the_format(ck):
    for out, start in [("a.py", "# TeamAI"), ("a.CSV", "feature,"), ("OurAI.java", "// OurAI")]:
        ck.json("export", "minimax", "--out", out, "--check", 0)
        assert Path(out).read_text().startswith(start)
    assert "--format" in ck.refuses("export", "--out", "best.json")
    ck.json("export", "minimax", "--out", "engine-1.5", "--check", 0)
    assert Path("engine-1.5/connectk.py").is_file()


@pytest.mark.parametrize(
    ("format", "out", "file"),
    [
        ("cpp", "a.cpp", "a.cpp"),
        ("java", "src", "src/TeamAI.java"),
        ("kaggle", "a.py", "a.py"),
        ("csv", "a.csv", "a.csv"),
        ("engine", "engine", "engine/TeamAI.py"),
        ("engine", "engine", "engine/weights.json"),
    ],
)
def test_only_an_unedited_export_is_replaced(monkeypatch, format, out, file):
    monkeypatch.setattr(Entry, "covering", lambda entry, games: entry)  # for speed

    def export(source, **options):
        export_weights(source, format, out, game="3x3k3", check=0, **options)
        return file.read_text()

    def check_refused(text):
        file.write_text(text)
        with pytest.raises(InputError, match="--force"):
            export("untuned")
        assert file.read_text() == text

    file = Path(file)
    file.parent.mkdir(exist_ok=True)
    check_refused("my own work\n")
    first = export("winpaths", force=True)
    file.write_text(first, newline="\r\n")
    second = export("in-a-row")
    assert second != first
    check_refused(second.replace("e", "E", 1))
    check_refused(second + "my own work\n")


@pytest.mark.skipif(sys.platform == "win32", reason="runs a script by its first line")
@pytest.mark.parametrize(("tool", "out"), [("javac", "TeamAI.java"), ("g++", "a.cpp")])
def test_a_compiler_that_cannot_start_is_not_called_missing(ck, monkeypatch, tool, out):
    Path(tool).write_text("#!/bin/sh\necho Could not reserve enough space\nexit 1\n")
    Path(tool).chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd())
    monkeypatch.setattr(Entry, "covering", lambda entry, games: entry)
    note = ck.json("export", "minimax", "--out", out)["note"]
    assert f"{tool} is on the PATH but cannot start" in note
    assert "Could not reserve enough space" in note


@pytest.mark.parametrize("time", [float("nan"), float("inf"), None])
def test_the_kaggle_agent_passes_over_a_time_that_is_no_number(time):
    agent = runpy.run_path(str(export_weights("minimax", None, "agent.py", check=0)))["agent"]
    ticks = iter(range(100))
    agent.__globals__["time"] = SimpleNamespace(monotonic=lambda: next(ticks) / 10)
    configuration = {"columns": 7, "rows": 6, "inarow": 4, "actTimeout": time}
    assert agent({"board": [0] * 42, "remainingOverageTime": time}, configuration) in range(7)


def test_a_launcher_that_makes_no_move_fails_its_check(monkeypatch):
    monkeypatch.setattr("tuning.export.launchers._LAUNCHER", "raise SystemExit('no engine here')")
    with pytest.raises(OSError, match=r"failed its test move.*no engine here"):
        export_weights("winpaths", "engine", "engine")


def test_a_file_and_a_folder_are_not_confused_even_by_force(ck):
    Path("folder.csv").mkdir()
    Path("file").touch()
    export = ["export", "minimax", "--force", "--out"]
    assert "expected the name of a file" in ck.refuses(*export, "folder.csv")
    assert "expected a folder" in ck.refuses(*export, "file")
