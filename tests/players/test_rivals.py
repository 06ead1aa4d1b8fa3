"""Outside engines, Kaggle agents and functions as players."""

import ast
import json
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import mocks
import pytest
from mocks import lines_of, living_mocks, mock, wait_until

from ck_engine import Game, Limit, Move, Position
from ck_engine.search import Stop
from tuning import play_match
from tuning.players import Engines, ForfeitError, play_game
from tuning.players.clock import Clock, TimeControl
from tuning.players.commands import split_command
from tuning.players.parsing import make_player

CONNECT4, SMALL = Game.parse("connect4"), Game.parse("6x6k5-nogravity")


def forfeit_of(rival, game):
    """Why it forfeits a game from the empty board, if it does."""
    with closing(Engines()) as engines:
        result = play_game(Position(game), [rival, player("random", game)], 0, engines, Stop())
    return result.forfeit and str(result.forfeit)


def first_move(position):
    return position.legal_moves()[0]


def player(text, game=CONNECT4):
    return make_player(text, game, Limit())


def brief(a, game=None, b="random", **options):
    return play_match(a, b, game, **{"pairs": 1, "openings": 0, "workers": 1} | options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("protocol", "quirk", "options", "reason"),
    [
        *(
            (protocol, quirk, "time=30", reason)
            for protocol in ("connectk", "2c2", "gomocup")
            for quirk, reason in (
                ("crash", "exited with status 3"),
                ("flood", "flooded"),
                ("illegal", "illegal move"),
            )
        ),
        ("connectk", "flood-errors", "time=30", "flooded"),
        ("gomocup", "error", "time=30", "answered 'ERROR no move'"),
        ("connectk", "hang", "time=0.1,margin=0.4,startup=20", "move limit of 0.1 s"),
        ("connectk", "hang", "time=30,clock=0.5,margin=0,startup=20", "game limit of 0.5 s"),
    ],
)
def test_a_misbehaving_engine_forfeits_and_leaves_no_process(protocol, quirk, options, reason):
    match = brief(mock(protocol, f"{quirk} child", options))
    assert (match.losses, len(match.forfeit_reasons)) == (2, 2)
    assert all(reason in text and "out of ideas" in text for _, text in match.forfeit_reasons)
    assert "2 of 2 games were decided by FORFEIT" in str(match).splitlines()[0]
    wait_until(lambda: not living_mocks())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("quirks", "options", "game", "cause"),
    [
        ("crash at-once", "", SMALL, "status 3 before moving; its last words: out of ideas"),
        ("mute", "startup=0.2", SMALL, "did not start within 0.2 s"),
        ("square", "", "7x6k5-nogravity", "answered 'UNKNOWN'"),
    ],
)
def test_an_engine_that_never_moves_is_an_error(ck, quirks, options, game, cause):
    engine = mock("gomocup", quirks, options)
    line = ck.refuses("match", engine, "winpaths", "--game", game, "--sprt", 0, 50, "--pairs", 20)
    assert "mock_engine never made a move" in line
    assert cause in line


@pytest.mark.slow
@pytest.mark.parametrize(
    ("quirks", "processes"),
    [
        ("", 1),
        ("cr lower", 1),
        ("lf chatter", 1),
        ("suggest", 1),
        ("immortal", 1),
        ("no-restart", 4),
        ("exit-on-restart", 4),
        ("deaf-to-restart", 4),
    ],
)
def test_gomocup_quirks_change_no_game(quirks, processes, monkeypatch):
    if quirks == "deaf-to-restart":
        monkeypatch.setattr("tuning.players.outside._RESTART_SECONDS", 0.05)
    match, expected = (
        brief(rival, SMALL, pairs=2, openings=3) for rival in (mock("gomocup", quirks), first_move)
    )
    assert [end.moves for end in match.positions()] == [end.moves for end in expected.positions()]
    assert (match.forfeit_reasons, len(lines_of("pids")), living_mocks()) == ([], processes, [])
    assert Path("ended").exists() == (quirks != "immortal")


def test_a_reply_tells_that_ck_engine_moved_without_its_search():
    rival = player("connectk:ck-engine --protocol connectk@time=1ms,margin=60")
    with rival.start(CONNECT4, 0) as mover:
        assert mover(Position(CONNECT4), None, threading.Event()).is_fallback


def test_each_fallback_notice_belongs_to_its_own_move():
    with player(mock("connectk", "fallback")).start(CONNECT4, 0) as mover:
        positions = [Position(CONNECT4, moves) for moves in ("", "44") * 200]
        replies = [mover(position, None, threading.Event()) for position in positions]
    assert [reply.is_fallback for reply in replies] == [False, True] * 200


def test_what_a_gomocup_engine_hears():
    engine = player(mock("gomocup", "", "time=2,clock=60,option.Max_Depth=4,2"), SMALL)
    with engine.start(SMALL, 0) as mover:
        for moves in ("f6 e5 d4", "f6 e5 d4 a1 c3", ""):
            mover(Position(SMALL, moves), None, threading.Event())
    limits = "INFO timeout_turn 2000|INFO timeout_match 60000|INFO rule 0|INFO Max_Depth 4,2"
    heard = lines_of("heard")
    assert "|".join(line for line in heard if "time_left" not in line) == (
        f"START 6|{limits}|BOARD|5,5,2|4,4,1|3,3,2|DONE|TURN 2,2|RESTART|{limits}|BEGIN|END"
    )
    left = [int(line.split()[2]) for line in heard if "time_left" in line]
    assert 60_000 > left[0] >= left[1] >= left[2] > 0


def test_clocks():
    clock = Clock(TimeControl(time=5, clock=8, increment=1, margin=1))
    clock.charge_move(5.5)
    assert clock.allowance() == (3.5, 1, 3.5)
    clock.charge(4)
    assert clock.allowance() == (0, 0.5, -0.5)
    bank = Clock(TimeControl(time=2, margin=60, banked=True))
    for seconds in (1, 12, 2.5):
        bank.charge_move(seconds)
    assert bank.allowance()[:2] == (2, 49.5)


def test_options():
    Path("my engine's").mkdir()
    Path("my engine's/pbrain-x.py").touch()
    made = player(f"connectk:{sys.executable} pbrain-x.py 'a@time=1'@ Time=500ms, dir=my engine's")
    assert (made.name, made.words[2], made.folder) == (
        "x",
        "a@time=1",
        str(Path.cwd() / "my engine's"),
    )
    assert made.control == TimeControl(time=0.5, margin=0.5, startup=0.5)
    own = player("connectk:ck-engine --player tuned@time=1")
    assert (own.words[-1], own.limit.time) == ("tuned@time=1", 5)
    assert own.description == "connectk:ck-engine --player tuned@time=1 (5 s)"
    assert player("connectk:ck-engine --player tuned@name=me").name == "me"
    variants = ["clock=9", "clock=8", "clock=8,increment=1", "margin=0", "startup=1", "option.a=1"]
    assert len({player(f"connectk:ck-engine@{text}").description for text in variants}) == 6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("connectk:no-such-program", "not a program"),
        ("connectk:ck-engine@tme=1", "did you mean 'time'"),
        ("connectk:ck-engine@time=1,clok=2", "did you mean 'clock'"),
        ("connectk:ck-engine@time=1,time=2", "twice"),
        ("connectk:ck-engine@increment=1", "needs a clock"),
        ("connectk:ck-engine@dir=nowhere", "not a folder"),
        ("connectk:ck-engine@option.a=1\nEND", "one line"),
        ("connectk:./ai@depth=2", "takes only a time"),
        ("connectk:python3 ai.py@nodes=200", "takes only a time"),
        ("connectk:ck-engine@newline=cr", "can only be lf"),
        ("codingame:ck-engine", "cannot play 7x6k4"),
        ("gomocup:ck-engine", "cannot play 7x6k4"),
        ("kaggle:nothing.py", "not a file"),
    ],
)
def test_bad_player_strings(ck, text, cause):
    assert cause in ck.refuses("match", text, "random", "--game", "connect4")


def test_no_missing_file_is_blamed_for_a_player_of_the_wrong_kind(ck):
    assert "did you mean 'codingame'" in ck.refuses("match", "codinggame:./bot", "random")
    assert "has no weights" in ck.refuses("ablate", "connectk:./ai", "--searcher")


def test_files_of_the_wrong_kind_are_named(ck, samples):
    assert "web page; of Kaggle's replays, the JSON" in ck.refuses("convert", "replay.html")
    assert "fishtest and OpenBench" in ck.refuses("tune", "json_params.toml")


def test_a_codingame_bot_plays(ck, samples):
    bot = "codingame:python3 site_bot.py@time=30"
    match = ck.json("match", bot, "random", "--pairs", 1)
    assert (match["game"], match["games"], match["forfeits"]) == ("9x7k4", 2, 0)


def test_what_a_codingame_bot_hears():
    Path("bot.py").write_text(
        "heard = [input() for _ in range(20)]\n"
        "print(*heard, sep='|', file=open('heard', 'w'), flush=True)\n"
        "print('8 hello', flush=True)\n"
        "print(input() and 'STEAL', flush=True)"
    )
    game = Game.parse("9x7k4")
    with player("codingame:python3 bot.py@time=30", game).start(game, 0) as mover:
        assert mover(Position(game, "1 2 1"), None, threading.Event()).move == Move(8)
        with pytest.raises(ForfeitError, match="'STEAL' is not among the actions"):
            mover(Position(game, "1 2 1 9 9"), None, threading.Event())
    rows = ".........|" * 5 + "0........|01......."
    assert lines_of("heard") == [f"1 0|3|{rows}|9|0|1|2|3|4|5|6|7|8|0"]


def test_a_connectk_engine_may_report_its_depth_and_nodes():
    Path("e.py").write_text(
        "while words := input().split()[8:]:\n"
        "    print('depth 3, score 12, nodes 2500')\n"
        "    print('ReturningTheMoveMade', *divmod(words.index('0'), 6), flush=True)"
    )
    assert "average depth 3.0, 2,500 nodes a move" in str(brief("connectk:python3 e.py"))


@pytest.mark.slow
def test_an_engine_that_expects_lf_is_told_the_option(ck, samples):
    engine, rest = "gomocup:python3 lf_brain.py", ("random", "--pairs", 1, "--time")
    line = ck.refuses("match", engine, *rest, "0.1s")
    assert ("CR LF" in line, "@newline=lf" in line) == (True, True)
    assert ck.json("match", f"{engine}@newline=lf", *rest, "30s")["forfeits"] == 0


def test_each_system_splits_by_its_own_rules():
    windows = split_command(r"C:\O" + "'" + r'Hara\a.exe "C:\my dir\b" #1', None, windows=True)
    assert windows == ["C:\\O'Hara\\a.exe", "C:\\my dir\\b", "#1"]
    assert split_command(r"a\ b 'c d' #1", None, windows=False) == ["a b", "c d", "#1"]


def test_values_stay_single_words_and_no_shell_runs():
    engine = player(
        mock("gomocup", "--x={x} {other} ; $(touch touched) tell", "option.Y={y[0]}"), SMALL
    )
    assert forfeit_of(engine.with_values({"x": "1 ; {y[0]}", "y[0]": 2}), SMALL) is None
    words, variables = ast.literal_eval(Path("given").read_text())
    assert (words[:3], variables["CK_PARAM_Y_0"]) == (["--x=1 ; {y[0]}", "{other}", ";"], "2")
    assert "INFO Y 2" in lines_of("heard")
    assert engine.placeholders == ["x", "other", "y[0]"]
    assert not Path("touched").exists()


@pytest.mark.slow
def test_the_processes_of_many_candidates_do_not_pile_up():
    engine = player(mock("gomocup"), SMALL)
    with closing(Engines(spare=2)) as engines:
        for x in range(6):
            candidate = engine.with_values({"x": x})
            for players in ([engine, candidate], [candidate, engine]):
                play_game(Position(SMALL), players, 0, engines, Stop())
        assert len(living_mocks()) == 2
    assert (len(lines_of("pids")), living_mocks()) == (7, [])


def test_a_kaggle_agent_is_loaded_and_called_as_on_kaggle():
    Path("agents").mkdir()
    Path("agents/helper.py").write_text("def free(board): return board.index(0)")
    Path("agents/mine.py").write_text(
        "import json, sys\n"
        "from helper import free\n"
        "calls = []\n"
        "def decoy(): pass\n"
        "def agent(obs, config):\n"
        "    calls.append(print('thinking'))\n"
        "    facts = [len(calls), '__file__' in globals(), any('agents' in p for p in sys.path)]\n"
        "    print(json.dumps([obs, config, facts]), file=open('seen', 'a'))\n"
        "    return free(obs.board[:config['columns']])\n"
        "def decoy(): pass\n"
        "if __name__ == '__main__': sys.exit()\n"
    )
    match, expected = (brief(rival, "5x4k4") for rival in ("kaggle:agents/mine.py", first_move))
    assert (match.a, match.positions()) == ("mine (2 s)", expected.positions())
    seen = [json.loads(line) for line in lines_of("seen")]
    firsts = [call for call in seen if call[2] == [1, False, False]]
    assert [(call[0]["step"], call[0]["mark"]) for call in firsts] == [(0, 1), (1, 2)]
    observation, configuration, _ = firsts[1]
    assert (observation["board"].index(1) >= 15, observation["remainingOverageTime"]) == (True, 60)
    assert [configuration[key] for key in ("rows", "inarow", "actTimeout")] == [4, 4, 2]


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("1 / 0", "raised ZeroDivisionError; its last words: "),
        ("True", "'True', not a plain int"),
        ("7", "off the 7x6 board"),
        ("__import__('time').sleep(60)", "its bank of 0.4 s"),
    ],
)
def test_a_kaggle_agent_forfeits(action, reason):
    Path("a.py").write_text(f"def agent(obs): return 3 if obs.step < 2 else {action}")
    assert reason in forfeit_of(player("kaggle:a.py@time=0.1,margin=0.4"), CONNECT4)


@pytest.mark.parametrize(
    ("text", "margin"),
    [
        ("kaggle:a.py@time=20ms", 0.6),
        ("kaggle:a.py@time=9", 60),
        ("kaggle:a.py@time=20ms,margin=5", 5),
        ("connectk:ck-engine@time=20ms", 0.25),
        ("connectk:ck-engine@time=2", 1),
    ],
)
def test_the_margin_shrinks_with_the_time(text, margin):
    Path("a.py").touch()
    assert player(text).control.margin == pytest.approx(margin)


@pytest.mark.slow
def test_a_slow_rival_forfeits_under_a_short_time():
    def slow(position):
        time.sleep(0.5)
        return first_move(position)

    Path("a.py").write_text("import time\ndef agent(obs): time.sleep(0.5); return obs.step % 7")
    for rival, reason in (("kaggle:a.py", "its bank of 0.6 s"), (slow, "move limit of 0.02 s")):
        assert reason in forfeit_of(make_player(rival, CONNECT4, Limit(time=0.02)), CONNECT4)


@pytest.mark.slow
def test_a_cut_bank_does_not_pay_for_loading_an_agent():
    Path("a.py").write_text("import time; time.sleep(0.7)\nagent = lambda o: o.board.index(0)")
    assert forfeit_of(player("kaggle:a.py@time=20ms"), CONNECT4) is None


def test_a_late_kaggle_agent_has_only_its_own_last_words():
    Path("a.py").write_text("import time\ndef agent(obs): time.sleep(9)")
    reason = forfeit_of(player("kaggle:a.py@time=20ms,margin=0"), CONNECT4)
    assert reason.endswith("did not move within its move limit of 0.02 s")


def test_a_kaggle_agent_can_copy_what_it_is_given():
    Path("a.py").write_text(
        "import copy, pickle\n"
        "def agent(obs, config):\n"
        "    for twin in copy.deepcopy(obs), copy.copy(obs), pickle.loads(pickle.dumps(obs)):\n"
        "        twin.mark = 7\n"
        "        assert (twin['mark'], twin.board) == (7, obs['board']) and obs.mark < 3\n"
        "    copy.deepcopy(obs).board.clear()\n"
        "    return obs.board[: copy.deepcopy(config).columns].index(0)"
    )
    assert forfeit_of(player("kaggle:a.py"), CONNECT4) is None


@pytest.mark.parametrize(("options", "folder"), [("", "engines"), ("@dir=.", ".")])
def test_a_gomocup_engine_runs_in_its_own_folder(options, folder):
    Path("engines").mkdir()
    Path("book.txt").touch()
    source = Path(mocks.__file__).with_name("mock_engine.py").read_text()
    Path("engines/e.py").write_text("import sys; open(sys.argv[2])\n" + source)
    engine = player(f"gomocup:{sys.executable} engines/e.py gomocup book.txt{options}", SMALL)
    assert forfeit_of(engine, SMALL) is None
    assert list(Path().rglob("heard")) == [Path(folder, "heard")]


@pytest.mark.parametrize("quirks", ["group", "session", "group crash", "session hang"])
def test_children_that_leave_the_process_group_end_with_the_game(quirks):
    engine = player(mock("connectk", quirks, "time=0.3,startup=20"))
    with closing(Engines()) as engines:
        play_game(Position(CONNECT4), [engine, player("random")], 0, engines, Stop())
        assert len(lines_of("pids")[0].split()) == 2
        wait_until(lambda: not living_mocks())


def test_an_engine_that_closes_its_output_forfeits():
    assert "closed its output" in forfeit_of(player(mock("connectk", "close")), CONNECT4)


def test_a_daemon_ends_with_the_match():
    assert "exited" in forfeit_of(player(mock("connectk", "session crash")), CONNECT4)
    wait_until(lambda: not living_mocks())


@pytest.mark.slow
def test_nothing_outlives_a_killed_controller():
    engine = mock("connectk", "group session hang at-once", "time=50")
    script = (
        "import threading; from ck_engine import *; from tuning.players import *\n"
        "game = Game.parse('connect4')\n"
        f"with make_player({engine!r}, game, Limit()).start(game, 0) as mover:\n"
        "    mover(Position(game), None, threading.Event())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as controller:
        wait_until(lambda: lines_of("heard"))
        assert len(living_mocks()) == 3
        controller.kill()
    wait_until(lambda: not living_mocks())


def test_windows_keeps_ctrl_c_from_the_engine_and_the_watchdog(monkeypatch):
    flags, popen = [], subprocess.Popen

    def spy(command, creationflags=0, **options):
        flags.append(creationflags)
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "Popen", spy)
    with player(mock("connectk")).start(CONNECT4, 0) as mover:
        mover(Position(CONNECT4), None, threading.Event())
    assert flags == [0x200, 0x200]


def test_tuned_parameters_are_a_player():
    Path("run").mkdir()
    Path("run/a.py").write_text("import os\nagent = lambda: int(os.environ['CK_PARAM_COLUMN'])")
    stored = {"format": 1, "game": "5x4k4", "engine": "kaggle:a.py", "dir": "run", "time": None}
    Path("run/parameters.json").write_text(json.dumps(stored | {"parameters": {"column": 2}}))
    match = brief("run")
    assert (match.game, match.positions()[0].history[1].moves) == ("5x4k4", "3")


def _spin(position):
    while True:
        pass


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (lambda position: {}["x"], "raised KeyError; its last words: "),
        (lambda position: sys.exit(), "raised SystemExit"),
        (lambda position: 3, "returned 3, not a Move or its text"),
        (lambda position: Move("a"), "not a Move"),
        (lambda position: "9", "off the 7x6 board"),
        (_spin, "move limit"),
    ],
)
def test_a_function_forfeits(fault, reason):
    threads = threading.active_count()
    rival = make_player(
        lambda board: fault(board) if board.count else "4", CONNECT4, Limit(time=0.01)
    )
    assert reason in forfeit_of(rival, CONNECT4)
    wait_until(lambda: threading.active_count() <= threads)


def test_rivals_play_at_the_table_and_are_scored(ck):
    Path("a.py").write_text("def agent(obs): return obs.board.index(0)")
    assert "wins" in ck("play", "kaggle:a.py", "winpaths", "--depth", 2).out
    Path("endings.txt").write_text("121212")
    assert ck.json("accuracy", "endings.txt", "--player", "kaggle:a.py")["perfect"] == 1
