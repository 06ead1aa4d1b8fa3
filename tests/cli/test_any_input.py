"""Right text gives its value, wrong text is refused, and any text does one or the other."""

import io
import json
from pathlib import Path

import pytest
from fuzzing import attempt, near
from hypothesis import given, settings, strategies as st
from mocks import Stopwatch

from ck_engine import Game, Limit, Position, Weights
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


def saved(text, name="input"):
    Path(name).write_bytes(text.encode(errors="replace"))
    return Path(name)


RECORD = "".join(
    json.dumps(event) + "\n"
    for event in (
        {
            "event": "study",
            "format": 1,
            "study": {
                "game": ["7x6k4"],
                "optimizer": "spsa",
                "games": 100,
                "confirmation_games": 0,
            },
            "identity": {},
            "start": {"format": 1, "game": "7x6k4", "weights": {}},
            "names": ["paths.empty"],
        },
        {"event": "leg", "budget": 100},
        {"event": "step", "stage": "spsa", "games": 4, "seconds": 1, "outcomes": []}
        | {"weights": [2], "defense": [1, 1]},
    )
)


STUDY = (
    'game = "7x6"\ngames = 4000\ntime = "5ms"\nstart = "a.json"\nopponents = ["self"]\n'
    "[bounds]\ngap = [0, 1]\n"
)
WEIGHTS = (
    '{"format": 1, "game": "7x6", "weights": {"x.y": 1.5}, "custom": [{"family": "x", "game": '
    '"7x6", "features": {"y": {"meaning": "", "guess": 0, "states": [3], "values": [1]}}}]}'
)
KAGGLE_LINE = json.dumps({"board": [0] * 42, "move score": [0] * 7})
CONNECTK = connectk.format_request(Position("3x3k3", "12"), 5)
TWO_CONNECT_TWO = two_connect_two.format_request(Position("4x4-2c2", "1 2g"))
BAD_REPLY = "ReturningTheMoveMade x 1"
GOMOCUP = "START 5\nINFO time_left 10\nBOARD\n1,1,2\nDONE\nTURN 0,0\nTAKEBACK 0,0"


def game_name(text):
    return str(Game.parse(text))


def moves_in(game):
    return lambda text: Position(game, text).moves


def board(text):
    return Position("tictactoe", board=text).board


def player_limit(text):
    player = make_player(text, CONNECT4, Limit(depth=1))
    return getattr(player, "limit", player.name)


def positions(text):
    records = read_positions(saved(text), CONNECT4)
    return [(record.position.moves, record.score) for record in records]


def perfect_share(text):
    return accuracy(saved(text), "random", solve_time=0.001).perfect


def study_games(text):
    study = Study.load(saved(text))
    assert study.to_toml()
    return study.games


def weight_sum(text):
    return sum(Weights.load(saved(text)).values())


def run_summary(text):
    run = Run(saved(text, "record.jsonl").parent)
    assert "unconfirmed" in str(run)
    assert run.weights["paths.empty"] == run.weight_history().iloc[-1, 0]
    return run.games, run.weights["paths.empty"]


def moves_served(protocol):
    def serve(text):
        engine, replies = Stopwatch(), io.StringIO()
        engine.seconds = []
        protocol.serve(engine, io.StringIO(text), replies)
        moves = [line for line in replies.getvalue().splitlines() if not line.startswith("depth")]
        assert protocol is gomocup or len(moves) == len(engine.seconds)
        return len(engine.seconds)

    return serve


def reply_in(protocol, game):
    return lambda text: str(protocol.parse_reply(text, Position(game)))


# For each kind of text: its reader, right samples with their values, and a wrong sample.
KINDS = {
    "game": (game_name, {"7x6": "7x6k4", "9x7k5-nogravity": "9x7k5-nogravity"}, "7x1 6"),
    "columns": (moves_in("12x6"), {"4, 12": "4 12"}, "412"),
    "neutral moves": (moves_in("2c2"), {"44g 12": "4 4g 1 2"}, "4x"),
    "squares": (moves_in("tictactoe"), {"A1 b2c3": "a1 b2 c3"}, "a1 a1"),
    "board": (board, {".../.X./..o": ".../.x./..o"}, ".../.x./..x"),
    "player": (
        player_limit,
        {
            "winpaths@depth=4,vary=on": Limit(depth=4),
            "untuned@nodes=40_000,time=500ms": Limit(nodes=40_000, time=0.5),
        },
        "winpaths@depth=0",
    ),
    "positions": (
        positions,
        {"4453\tnote\n1 2\n": [("4 4 5 3", None), ("1 2", None)], "4473 -2\n": [("4 4 7 3", -2)]},
        "4444444",
    ),
    "kaggle line": (perfect_share, {KAGGLE_LINE: 1}, KAGGLE_LINE.replace("[0, ", "[", 1)),
    "study": (study_games, {STUDY: 4000}, STUDY.replace("4000", "-1")),
    "weights": (weight_sum, {WEIGHTS: 1.5}, WEIGHTS.replace("1.5", "NaN")),
    "record": (run_summary, {RECORD: (4, 2)}, RECORD.replace('"study",', '"study"')),
    "connectk": (moves_served(connectk), {CONNECTK: 1}, CONNECTK[:-4]),
    "2c2": (moves_served(two_connect_two), {TWO_CONNECT_TWO: 1}, TWO_CONNECT_TWO[:-4]),
    "connectk reply": (reply_in(connectk, "7x6"), {"ReturningTheMoveMade 1 1": "2"}, BAD_REPLY),
    "2c2 reply": (reply_in(two_connect_two, "2c2"), {"(1,g)": "1g"}, "(1,x)"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_right_text_is_read_and_wrong_text_is_refused(kind):
    read, right, wrong = KINDS[kind]
    assert {text: read(text) for text in right} == right
    assert not attempt(read, wrong)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=80)
@given(data=st.data())
def test_any_text_gives_a_result_or_one_line(kind, data):
    read, right, _ = KINDS[kind]
    value = attempt(read, data.draw(near(*right)))
    if isinstance(value, str) and not kind.endswith("reply"):
        assert read(value) == value


@given(near("connectk:ck-engine 'a b'@time=1,clock=2", "random"))
def test_other_players(text):
    player = attempt(make_player, text, CONNECT4, Limit(depth=1))
    assert text != "random" or player.name == "random"


@given(near(GOMOCUP))
def test_a_gomocup_engine_outlives_any_command(text):
    moves = moves_served(gomocup)(f"{text}\nDONE\nSTART 5\nBEGIN\n")
    assert moves == 1 or "END" in text.upper()


def test_any_study_setting():
    @given(st.sampled_from(list(Study.model_fields)), VALUES)
    def check(key, value):
        outcomes.add(attempt(lambda: Study(**{key: value}).limit) is None)

    outcomes = set()
    check()
    assert outcomes == {False, True}


def test_any_field_of_a_weights_file():
    @given(
        st.sampled_from(["format", "game", "other_games", "weights", "custom", "source"]), VALUES
    )
    def check(key, value):
        document = {"format": 1, "game": "7x6", "weights": {}} | {key: value}
        outcomes.add(attempt(weight_sum, json.dumps(document)) is None)

    outcomes = set()
    check()
    assert outcomes == {False, True}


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
