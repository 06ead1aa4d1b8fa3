import io
import re
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path

import pytest
from mocks import Stopwatch
from support import CK_ENGINE, random_positions

from ck_engine import Position, Weights, weights_for
from ck_engine.players import Reply, parse_spec
from ck_engine.protocols import connectk, gomocup, two_connect_two
from ck_engine.protocols.streams import FALLBACK_NOTICE
from ck_engine.protocols.timed_player import TimedPlayer, quick_move
from tuning import play_match


def engine(protocol, text, player="untuned@depth=2"):
    return subprocess.run(
        [CK_ENGINE, "--protocol", protocol, "--player", player],
        input=text,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("protocol", "game"),
    [
        ("connectk", "7x6k4"),
        ("connectk", "6x5k4-nogravity"),
        pytest.param("2c2", "4x4-2c2", marks=pytest.mark.slow),  # a process for each move
        ("gomocup", "9x7k5-nogravity"),
    ],
)
@pytest.mark.slow
def test_whole_games_through_ck_engine_match_the_built_in_player(protocol, game):
    outside = f"{protocol}:ck-engine --protocol {protocol} --player untuned@depth=2@time=60"
    match = play_match(outside, "untuned@depth=2", game, pairs=1)
    assert (match.forfeit_reasons, match.distinct_games) == ([], 1)


def test_gomocup_commands():
    dialogue = [
        ("BEGIN", "ERROR"),
        ("START 21", "ERROR"),
        ("rectstart 20,10", "OK"),
        ("BOARD\n0,0,1\n9,9,2\n1,0,1\n8,9,2\n2,0,1\n0,9,2\n3,0,1\n1,9,2\nDONE", "4,0"),
        ("TAKEBACK 4,0", "OK"),
        ("TURN 0,0", "ERROR"),
        ("BOARD\n99,0,1\n1,1,2\nDONE", "ERROR"),
        ("ABOUT", 'name="ck-engine",'),
        ("DANCE", "UNKNOWN"),
        ("RESTART", "OK"),
        ("INFO rule 4\nBEGIN", "ERROR"),
    ]
    replies = engine("gomocup", "\n".join(request for request, _ in dialogue)).stdout.splitlines()
    replies = [reply for reply in replies if not reply.startswith("MESSAGE ")]
    assert [reply.split()[0] for reply in replies] == [reply for _, reply in dialogue]


@pytest.mark.parametrize(
    ("protocol", "request_text"),
    [
        ("connectk", "makeMoveWithState: 1 7 6 -1 -1 5000 4 0 0"),
        ("connectk", "makeMoveWithState: 1 3 3 0 1 5000 3 0 -1 0 0 0 0 0 0 0"),
        ("connectk", "makeMoveWithState: 1 3 3 0 1 5000 3 1 1 0 0 0 0 0 0 0"),
        ("2c2", "(4,4,0,s,s,x)"),
        ("2c2", ""),
    ],
)
def test_a_malformed_request_gets_one_line_and_no_move(protocol, request_text):
    result = engine(protocol, request_text)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_requests_round_trip():
    for position in random_positions("7x6k4", 20) + random_positions("5x4k4-nogravity", 20):
        assert connectk.parse_request(connectk.format_request(position, 5)) == (position, 5)
    for position in random_positions("2c2", 20):
        assert two_connect_two.parse_request(two_connect_two.format_request(position)) == position
    assert connectk.format_request(Position("connect4", "11"), 5).startswith(
        "makeMoveWithState: 1 7 6 0 1 5000 4 1 -1 0 "
    )
    assert two_connect_two.format_request(Position("4x4-2c2", "1 2g 4")).endswith("s,b,g,s,b)")


def test_time_is_budgeted_from_the_game_limit():
    player = Stopwatch()
    script = (
        "START 15\nINFO timeout_turn 30000\nBEGIN\nINFO time_left 2000\nTURN 0,0\nINFO time_left "
        "-5\nTURN 0,1"
    )
    gomocup.serve(player, io.StringIO(script), io.StringIO())
    two_connect_two.serve(
        player, io.StringIO(two_connect_two.format_request(Position("2c2"))), io.StringIO()
    )
    assert player.seconds[:3] == [30, 0.1, 0]
    assert 1000 < 28 * player.seconds[3] < 1200


@pytest.mark.parametrize(("moves", "best"), [("121212", "1"), ("12121", "1"), ("", "4")])
def test_the_move_made_without_the_kernel(moves, best):
    assert str(quick_move(Position("connect4", moves))) == best


def test_the_engine_imports_nothing_from_the_toolkit():
    script = (
        "import sys, ck_engine.protocols.gomocup, ck_engine.search.searcher; print('tuning' in "
        "sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
        == "False\n"
    )


def test_inverted_signs_give_the_same_position():
    for moves in ("4", "45", "453"):
        position = Position("connect4", moves)
        words = connectk.format_request(position, 5).split()
        inverted = " ".join(words[:8] + [str(-int(cell)) for cell in words[8:]])
        assert connectk.parse_request(inverted) == (position, 5)


def test_piskvork_gets_only_protocol_lines_on_either_stream():
    result = engine("gomocup", "start 20 20\r\nINFO timeout_turn 60000\r\nBEGIN", "tuned@depth=2")
    lines = result.stdout.splitlines()
    assert result.stderr == ""
    assert any(line.startswith("MESSAGE ") and "carry over" in line for line in lines)
    assert re.fullmatch(r"MESSAGE depth 2, score \S+, nodes [1-9][0-9]*", lines[-2])
    assert [line for line in lines if not line.startswith("MESSAGE ")] == ["OK", lines[-1]]


@pytest.mark.parametrize(
    ("protocol", "requests", "moves"),
    [
        (connectk, (connectk.format_request(Position("connect4"), 0.001) + "\n") * 2, 2),
        (two_connect_two, two_connect_two.format_request(Position("2c2")), 1),
        (gomocup, "START 6\nINFO timeout_turn 0\nBEGIN\nTURN 0,0\n", 2),
    ],
)
def test_each_move_without_the_kernel_is_announced(monkeypatch, capfd, protocol, requests, moves):
    monkeypatch.setattr("ck_engine.protocols.timed_player.in_background", lambda work: Future())
    log = io.StringIO()
    player = TimedPlayer([parse_spec("winpaths")], 0, time.monotonic() - 100, log)
    protocol.serve(player, io.StringIO(requests), io.StringIO())
    assert capfd.readouterr().err.splitlines() == [FALLBACK_NOTICE] * moves
    assert log.getvalue().splitlines() == [FALLBACK_NOTICE] * moves


def test_start_up_counts_only_against_the_first_answer():
    player = TimedPlayer([parse_spec("random")], 0, started=time.monotonic() - 100)
    asked = time.monotonic()
    assert player._due(asked, 200) < asked + 150
    assert asked + 0.18 < player._due(asked, 0.2) < asked + 0.2


def served(protocol, requests, *players):
    """The lines that ck-engine answers with, in this process, and the notices that it logs."""
    sink, log = io.StringIO(), io.StringIO()
    player = TimedPlayer(list(map(parse_spec, players)), 0, time.monotonic(), log)
    protocol.serve(player, io.StringIO(requests), sink)
    return sink.getvalue().splitlines(), log.getvalue().splitlines()


def test_gomocup_heeds_the_managers_nodes_and_depth():
    sample = (Path(__file__).parents[1] / "fixtures/reported/max-node.in").read_text()

    def effort(info, player="winpaths"):
        requests = sample.replace("2000", "600000").replace("max_node 1000", info)
        return gomocup.parse_effort(served(gomocup, requests, player)[0][-2])

    assert 900 <= effort("max_node 1000")["nodes"] <= 1300
    assert effort("max_depth 2")["depth"] == 2
    assert effort("max_depth 3", "winpaths@depth=2")["depth"] == 2
    assert (
        effort("max_depth 1\nINFO max_depth 0\nINFO max_node -1", "winpaths@depth=2")["depth"] == 2
    )


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("nan", 1), ("inf", 1), ("1e999", 1), ("soon", 1), ("", 1), ("250.0", 0.25)],
)
def test_gomocup_reads_any_finite_time_and_passes_over_others(value, seconds):
    player = Stopwatch()
    requests = f"START 15\nINFO timeout_turn 1000\nINFO timeout_turn {value}\nBEGIN"
    gomocup.serve(player, io.StringIO(requests), io.StringIO())
    assert player.seconds == [seconds]


@pytest.mark.parametrize(
    ("game", "tuples", "chosen"),
    [
        ("7x6k4", True, "mine.json"),
        ("6x7k4", False, "mine.json"),
        ("6x7k4", True, "champion"),
        ("8x8k4", False, "champion"),
        ("9x7k5", False, "champion"),
        ("7x6k4-nogravity", False, "champion"),
    ],
)
def test_each_board_gets_the_nearest_weights(monkeypatch, game, tuples, chosen):
    Weights("7x6k4", weights_for("winpaths"), tuples=["2x2"] if tuples else False).save("mine.json")
    started = []

    def start(self, player, game):
        started.append(player.name)
        return lambda position, limit: Reply(quick_move(position))

    monkeypatch.setattr(TimedPlayer, "_start", start)
    request = connectk.format_request(Position(game), 600) + "\n"
    _, notices = served(connectk, request * 2, "mine.json", "champion")
    assert started == [chosen]
    assert [game in notice for notice in notices] == [True] * (chosen == "champion")
