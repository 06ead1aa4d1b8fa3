"""The C++, Java and Python engines. Each is built once, with tables for every kind of game."""

import re
import subprocess
import sys
import threading
from functools import cache

import numpy as np
import pytest
from support import noise, random_positions

from ck_engine import Limit, Position, Searcher, Weights, weights_for
from ck_engine.protocols import connectk, two_connect_two
from tuning import export_weights
from tuning.export import cpp, java, kaggle
from tuning.export.proof import MissingToolError, departures, disagreements
from tuning.players.parsing import make_player

GRAVITY = ["7x6k4", "9x7k5", "4x5k3"]
FREE = ["tictactoe", "5x4k4-nogravity", "9x7k5-nogravity"]
GAMES = {"cpp": [*GRAVITY, *FREE, "6x5-2c2"], "java": [*GRAVITY, *FREE], "kaggle": GRAVITY}
BUILDERS = {
    "cpp": (".cpp", cpp.build),
    "java": (".java", java.build),
    "kaggle": (".py", kaggle.Agent),
}
COMPILED = [pytest.param(format, marks=pytest.mark.slow) for format in ("cpp", "java")]
EVERY = pytest.mark.parametrize("format", [*COMPILED, "kaggle"])
# All that could end a comment or a string, or start code, in any of the three languages.
NASTY = 'a"b\'c """ */ \\u000a int x; ??/\n#error no\r\nraise SystemExit \u2028 \0 é \\'


@cache
def weights_of(game):
    """Every feature at random: built in, custom, defensive and tuples."""
    blank = Weights(game, custom=[noise], tuples=["2x2"])
    weights = blank.with_array(np.random.default_rng(0).normal(size=len(blank)))
    if game == "9x7k5":
        weights = weights.with_searcher({"lateness": 1.5, "reduction": 0.7})
    weights.source["verdict"] = NASTY
    return weights


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    @cache
    def build(format):
        suffix, builder = BUILDERS[format]
        sources = list(map(weights_of, GAMES[format]))
        out = tmp_path_factory.mktemp(format) / f"OurAI{suffix}"
        path = export_weights(sources, format, out, name="OurAI", check=0)
        try:
            return builder(path), path.read_text()
        except MissingToolError as error:
            pytest.skip(str(error))

    return build


def talk(program, requests):
    command = [*program.command, *program.hurry]
    return subprocess.run(command, input=requests.encode(), capture_output=True, timeout=60)


@EVERY
@pytest.mark.slow
def test_scores_are_the_engines(built, format):
    program, _ = built(format)
    for game in GAMES[format]:
        questions = [
            (position, depth) for position in random_positions(game, 15) for depth in (1, 2, 3, 4)
        ]
        assert disagreements(program, weights_of(game), questions) == []


@EVERY
def test_deep_scores_are_the_engines(built, format):
    """From depth 5, null windows and the table do most of the work."""
    questions = [
        (position, depth) for position in random_positions("4x5k3", 12) for depth in (6, 9)
    ]
    questions += [(Position("4x5k3"), 8)]
    assert disagreements(built(format)[0], weights_of("4x5k3"), questions) == []


@pytest.mark.parametrize("format", COMPILED)
def test_under_a_node_limit_the_search_is_the_engines(built, format):
    program, _ = built(format)
    for game in GAMES[format]:
        positions = random_positions(game, 20)
        for nodes in (5, 100, 4000):
            assert departures(program, weights_of(game), positions, nodes) == []
    other = weights_of("7x6k4").with_searcher({"razoring": 3})
    assert departures(program, other, random_positions("7x6k4", 20), 4000)


@EVERY
def test_other_boards_are_scored_like_tuned(built, format):
    """The entry's own weights have tuples, so they do not carry over."""
    games = ["6x7k4", "9x9k4", "7x12k5", "11x7k6", "5x4k3", "9x4k8"]
    games += [] if format == "kaggle" else ["5x5k4-nogravity", "13x11k6-nogravity"]
    for game in [*games, *["7x5-2c2"] * (format == "cpp")]:
        searcher = Searcher(game, weights_for("tuned", game))
        scores = {
            at: searcher.search(at, Limit(depth=1)).score for at in random_positions(game, 60)
        }
        quiet = [at for at, score in scores.items() if not score.plies]
        answers = [score for score, _ in built(format)[0].analyze([(at, 1) for at in quiet])]
        assert np.corrcoef(answers, [scores[at].value for at in quiet])[0, 1] > 0.9999


@EVERY
def test_a_k_without_weights_is_played_on_open_lines(built, format):
    squares = {f"paths.missing{9 - pieces}": pieces**2 for pieces in range(1, 9)}
    searcher, position = Searcher("9x9k9", Weights("9x9k9", squares)), Position("9x9k9", "55463")
    [(score, _)] = built(format)[0].analyze([(position, 2)])
    assert score == round(searcher.search(position, Limit(depth=2)).score.value)


@EVERY
def test_it_wins_and_blocks(built, format):
    program, _ = built(format)
    for game, moves, best in [("7x6k4", "121212", "1"), ("8x8k4", "88776", "5")]:
        position = Position(game, moves)
        player = make_player(program.quick_player(position.game), position.game, Limit())
        with player.start(position.game, 0) as mover:
            assert str(mover(position, None, threading.Event()).move) == best


@EVERY
def test_it_reports_its_search_in_the_units_of_the_weights(built, format, capsys):
    program, _ = built(format)
    won = Position("7x6k4", "4455")
    for position in (won, Position("7x6k4", "4453")):
        if format == "kaggle":
            program._names["agent"](*kaggle._request(position))
            output = capsys.readouterr().err
        else:
            output = talk(program, connectk.format_request(position, 1.0) + "\n").stdout.decode()
        depth, score = re.search(r"depth (\d+), score (.*), nodes [1-9]", output).groups()
        assert int(depth) > 0
        assert score == "win in 3" if position == won else abs(float(score)) < 1000


@EVERY
def test_the_board_may_change_between_requests(built, format):
    program, _ = built(format)
    questions = [(Position(game, "23"), 3) for game in ("7x6k4", "6x6k4", "4x5k3", "7x6k4")]
    first, *_, last = program.analyze(questions)
    assert first == last


def test_kaggle_can_load_the_agent(built):
    """It has only the standard library, and takes the last callable."""
    position = {"board": [0] * 30 + [2] + [0] * 6 + [1, 1, 0, 0, 0], "mark": 2}
    configuration = {"columns": 7, "rows": 6, "inarow": 4, "actTimeout": 60}
    script = f"""
names = {{}}
exec(open(0).read(), names)
names["MAX_DEPTH"] = 4
agent = [value for value in names.values() if callable(value)][-1]
print(repr(agent({position}, {configuration})))
"""
    command = [sys.executable, "-I", "-S", "-c", script]
    result = subprocess.run(command, input=built("kaggle")[1], capture_output=True, text=True)
    assert result.stdout in ("1\n", "4\n")


@EVERY
def test_users_text_stays_in_the_header(built, format):
    """The file has been built, with NASTY as its verdict."""
    _, source = built(format)
    header = source[: source.index("Build it" if format != "kaggle" else "Submit")]
    assert "#error no" in re.sub(r"\n(//|#) +", " ", header)
    assert all(line.startswith(("//", "#")) for line in header.splitlines())
    assert source.isascii()
    assert not re.search(r"\\|\*/|\?\?", header)


@pytest.mark.slow
def test_cpp_takes_its_side_from_the_last_move(built):
    """In its return game, the shell can send the receiver's pieces as -1."""
    program, _ = built("cpp")
    for moves, win in [("121212", "0 3"), ("1212127", "1 3")]:
        request = connectk.format_request(Position("7x6k4", moves), 1.0).split()
        inverted = " ".join(request[:8] + [str(-int(cell)) for cell in request[8:]])
        assert talk(program, inverted).stdout.split()[-2:] == win.encode().split()


@pytest.mark.slow
def test_cpp_reports_bad_requests_and_goes_on(built):
    good = connectk.format_request(Position("7x6k4", "121212"), 1.0)
    floating = good[: -len(" 0 0")] + " 1 -1"
    over = "makeMoveWithState: 0 3 3 1 1 100 3 1 1 1 -1 -1 0 -1 0 0"
    bad = [good[:40], good + " 0", floating, over, good.replace(" 7 6 ", " 99 6 "), "hello"]
    done = talk(built("cpp")[0], "\ufeff" + "\r\n".join([*bad, "", good.lower(), "end", good]))
    assert (done.returncode, done.stdout.splitlines()[1:]) == (2, [b"ReturningTheMoveMade 0 3"])
    assert len(done.stderr.splitlines()) == len(bad)


@pytest.mark.slow
def test_cpp_speaks_two_connect_two(built):
    request = two_connect_two.format_request(Position("2c2", "1 8 2 8 3g 7"))
    assert talk(built("cpp")[0], request).stdout.split() == [b"(4,g)"]
    assert talk(built("cpp")[0], request.replace("g", "x")).returncode == 2


@pytest.mark.slow
def test_cpp_speaks_gomocup(built):
    four = "\n".join(f"{x},3,1\n{x + x},9,2" for x in range(4))
    conversation = [
        ("ABOUT", 'name="OurAI", version="1"'),
        ("BEGIN", "ERROR .*"),
        ("START 2", "ERROR .*"),
        ("start 15 15", "OK"),
        ("INFO folder C:\\a b\nINFO timeout_turn 0\nINFO time_left -5\nBEGIN", "7,7"),
        ("TURN 7,7", "ERROR .*"),
        ("TURN 15,0", "ERROR .*"),
        ("TAKEBACK 7,7", "OK"),
        ("TURN 7,7", "[0-9]+,[0-9]+"),
        ("BOARD\n1,1,1\n1,1,2\n2,2,1\nDONE", "ERROR .*"),
        ("RECTSTART 20,12", "OK"),
        (f"BOARD\n{four}\nDONE", "4,3"),
        ("RESTART", "OK"),
        ("SWAP2BOARD", "UNKNOWN.*"),
        ("INFO rule 4\nBEGIN", "ERROR .*rule.*"),
    ]
    requests = "\n".join(request for request, _ in conversation) + "\nEND\nABOUT\n"
    done = talk(built("cpp")[0], requests.replace("\n", "\r\n"))
    assert (done.returncode, done.stderr) == (0, b"")
    expected = "".join(f"{reply}\r\n" for _, reply in conversation)
    assert re.fullmatch(expected, re.sub("MESSAGE depth .*\n", "", done.stdout.decode()))


@pytest.mark.slow
def test_java_plays_any_board(built):
    """Even those that are too large for its tables, or too small for a line."""
    for width, height, k in [(40, 3, 5), (2, 2, 4), (3, 3, 1), (30, 30, 15)]:
        request = f"makeMoveWithState: 0 {width} {height} -1 -1 20 {k}" + " 0" * (width * height)
        assert b"ReturningTheMoveMade" in talk(built("java")[0], request + "\n").stdout


@pytest.mark.parametrize("format", COMPILED)
def test_the_tournaments_boards_are_scored_like_champion(built, format):
    for game in ["5x9k5", "8x8k4"] + ["20x20k5-nogravity"] * (format == "cpp"):
        # On 5x9k5 the entry's own weights for 9x7k5 would lose their tuples.
        questions = [(position, 2) for position in random_positions(game, 4)]
        assert disagreements(built(format)[0], weights_for("champion", game), questions) == []


@pytest.mark.parametrize("format", COMPILED)
def test_the_shell_hears_once_of_a_board_without_weights(built, format):
    for game, notices in [("9x9k9", 1), ("6x7k4", 0)]:
        request = connectk.format_request(Position(game), 1.0) + "\n"
        output = talk(built(format)[0], request * 2).stdout.decode()
        assert output.count(f"OurAI has no weights for {game}") == notices
        assert output.count(connectk.REPLY) == 2


def test_kaggle_hears_once_of_a_board_without_weights(built, capsys):
    program, _ = built("kaggle")
    program.analyze([(Position(game), 1) for game in ("9x7k9", "9x7k9", "5x7k4")])
    (notice,) = capsys.readouterr().err.splitlines()
    assert "OurAI has no weights for 9x7k9" in notice


@pytest.mark.slow
@pytest.mark.parametrize(
    "info",
    [
        "timeout_turn 0\nINFO timeout_turn nan\nINFO time_left nan",
        "timeout_turn 0\nINFO timeout_turn inf\nINFO timeout_turn 1e999",
        "timeout_turn 600000\nINFO max_node 1000",
        "timeout_turn 600000\nINFO max_depth 2",
    ],
)
def test_cpp_stops_at_the_managers_limits(built, info):
    requests = f"START 15\nINFO {info}\nBOARD\n7,7,2\n8,6,1\n6,6,2\nDONE\nEND\n"
    command = built("cpp")[0].command
    done = subprocess.run(command, input=requests, capture_output=True, text=True, timeout=30)
    assert re.fullmatch("OK\nMESSAGE depth .*\n[0-9]+,[0-9]+\n", done.stdout)
