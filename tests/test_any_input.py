"""Any text gives a result or the product's own error."""

import contextlib
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, strategies as st
from test_protocols import Stopwatch

from ck_engine import Game, InputError, Limit, Position, Weights
from ck_engine.protocols import connectk, gomocup, two_connect_two
from tuning import Run, Study, accuracy
from tuning.data.reading import read_positions
from tuning.players.parsing import make_player

CONNECT4 = Game.parse("connect4")
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["7x6", "paths.empty"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["paths.empty", "family", "game", "features", "x"]), inner, max_size=3
        )
    ),
    max_leaves=6,
)


def near(*examples):
    """Text that is mostly right: an example with a few pieces replaced."""
    pieces = st.text(max_size=3) | st.sampled_from(
        ["-1", "0", "99", "9" * 5000, " ", "\n", ",", "\0", "nan", "\N{SUPERSCRIPT TWO}"]
    )
    edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), pieces), max_size=3)

    def edited(text, changes):
        for where, length, piece in changes:
            at = int(where * len(text))
            text = text[:at] + piece + text[at + length :]
        return text

    return st.builds(edited, st.sampled_from(examples), edits) | st.text()


@contextlib.contextmanager
def result_or_one_line():
    try:
        yield
    except InputError as error:
        message = str(error)
    else:
        return
    assert "\n" not in message
    assert len(message) < 500


def saved(text):
    Path("input").write_bytes(text.encode(errors="replace"))
    return Path("input")


@given(near("7x6k4", "9x7k5-nogravity", "8x7-2c2"))
def test_games(text):
    with result_or_one_line():
        assert Game.parse(str(Game.parse(text))) == Game.parse(text)


@given(
    st.sampled_from(["7x6", "12x6", "2c2", "tictactoe"]),
    near("4 4g 12", "a1 b2", ".../.x./..o"),
    st.booleans(),
)
def test_moves_and_boards(game, text, as_board):
    with result_or_one_line():
        position = Position(game, board=text) if as_board else Position(game, text)
        assert Position(game, board=position.board) == position


@given(
    near(
        "winpaths@depth=4,vary=on",
        "random",
        "untuned@nodes=40_000,time=500ms",
        "connectk:ck-engine 'a b'@time=1,clock=2",
    )
)
def test_players(text):
    with result_or_one_line():
        assert make_player(text, CONNECT4, Limit(depth=1)).name


@given(near("4453\tnote\n1 2\n", "4453 -2\n12 0\n"))
def test_positions_files(text):
    with result_or_one_line():
        assert read_positions(saved(text), CONNECT4)


@given(
    near(json.dumps({"board": [0] * 42, "move score": [0] * 7})).filter(
        lambda text: text.startswith("{")
    )
)
def test_kaggle_lines(text):
    with result_or_one_line():
        assert accuracy(saved(text), "random", solve_time=0.001).positions


@given(
    near(
        'game = "7x6"\ngames = 4000\ntime = "5ms"\nstart = "a.json"\nopponents = ["self"]\n'
        "[bounds]\ngap = [0, 1]\n"
    )
)
def test_study_files(text):
    with result_or_one_line():
        assert Study.load(saved(text)).to_toml()


@given(st.sampled_from(list(Study.model_fields)), VALUES)
def test_study_settings(key, value):
    with result_or_one_line():
        assert Study(**{key: value}).limit


@given(st.sampled_from(["format", "game", "other_games", "weights", "custom", "source"]), VALUES)
def test_weights_documents(key, value):
    with result_or_one_line():
        assert Weights.load(
            saved(json.dumps({"format": 1, "game": "7x6", "weights": {}} | {key: value}))
        )


@given(
    near(
        '{"format": 1, "game": "7x6", "weights": {"x.y": 1}, "custom": [{"family": "x", "game": '
        '"7x6", "features": {"y": {"meaning": "", "guess": 0, "states": [3], "values": [1]}}}]}'
    )
)
def test_weights_files(text):
    with result_or_one_line():
        assert Weights.load(saved(text))


RECORD = "".join(
    json.dumps(event) + "\n"
    for event in (
        {
            "event": "study",
            "format": 1,
            "study": {"optimizer": "spsa", "games": 100, "seed": 0},
            "identity": {},
            "start": {"format": 1, "game": "7x6k4", "weights": {}},
            "names": ["paths.empty"],
        },
        {"event": "leg", "budget": 100},
        {"event": "step", "stage": "spsa", "games": 4, "seconds": 1, "outcomes": []}
        | {"weights": [2], "defense": [1, 1]},
    )
)


@given(near(RECORD))
def test_records(text):
    Path("record.jsonl").write_bytes(text.encode())
    with contextlib.nullcontext() if text == RECORD else result_or_one_line():
        run = Run(".")
        assert "unconfirmed" in str(run)
        assert run.weights["paths.empty"] == run.weight_history().iloc[-1, 0]
        assert text != RECORD or (run.games, run.weights["paths.empty"]) == (4, 2)


@given(
    near(
        connectk.format_request(Position("3x3k3", "12"), 5),
        two_connect_two.format_request(Position("4x4-2c2", "1 2g")),
        "START 5\nINFO time_left 10\nBOARD\n1,1,2\nDONE\nTURN 0,0\nTAKEBACK 0,0",
        "ReturningTheMoveMade 1 1",
        "(1,g)",
    )
)
def test_protocols(text):
    brain = Stopwatch()
    for protocol in (connectk, two_connect_two, gomocup):
        brain.seconds, replies = [], io.StringIO()
        with result_or_one_line():
            protocol.serve(brain, io.StringIO(text), replies)
            assert protocol is gomocup or len(replies.getvalue().splitlines()) == len(brain.seconds)
    for protocol in (connectk, two_connect_two):
        with result_or_one_line():
            protocol.parse_reply(text, Position("connect4"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("match winpath random", "did you mean 'winpaths'"),
        ("match winpaths@dept=2 random", "did you mean 'depth'"),
        ("match winpaths random --pairs 0", "pairs must"),
        ("match winpaths random --workers 0", "workers must"),
        ("match winpaths random --depth 2 --time 1", "only one"),
        ("match winpaths random --sprt 5 0", "ELO0 below ELO1"),
        ("match winpaths random --save no/such/folder", "cannot write"),
        ("match winpaths", "Missing argument"),
        ("analyze --depth 0", "depth must"),
        ("analyze --time soon", "time must"),
        ("analyze --tree 9", "leaves"),
        ("solve --table 99999", "MB"),
        ("stats 0 0 0 0 0", "no pairs"),
        ("stats 1 2 3", "five"),
        ("report .", "not a run folder"),
        ("ablate random", "no weights"),
        ("tune --gmaes 5", "--games"),
    ],
)
def test_bad_command_lines(ck, command, cause):
    assert cause in ck.refuses(*command.split())
