"""`ck export --venue`, and CodinGame's entry, which is the only one with a protocol of its own."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import sources_of

from ck_engine import Game, InputError, Limit, Position, Searcher, Weights, weights_for
from ck_engine.evaluation import tuples_of
from tuning import export_weights
from tuning.export import VENUES, codingame, cpp, kaggle
from tuning.export.rounding import best_that_fit
from tuning.export.sources import read_source
from tuning.fit.positions import tuple_frequencies

pytestmark = pytest.mark.usefixtures("no_stand_ins")
GAME = Game.parse("9x7k4")
SHELL = ["9x7k5-nogravity", "5x9k5", "5x9k5-nogravity", "8x8k4"]
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="there is no g++")


@pytest.mark.parametrize(
    ("venue", "file", "games"),
    [
        ("connectk", "TeamAI.java", SHELL),
        ("Gomocup", "pbrain-TeamAI64.cpp", ["15x15k5-nogravity", "20x20k5-nogravity"]),
        ("kaggle", "submission.py", ["7x6k4"]),
        ("2c2", "TeamAI.cpp", ["8x7-2c2"]),
        pytest.param("codingame", "TeamAI.cpp", ["9x7k4"], marks=pytest.mark.slow),
    ],
)
def test_a_venue_picks_the_format_boards_and_name(ck, venue, file, games):
    result = ck.json("export", "tuned", "--venue", venue, "--out", "entry", "--check", 0)
    assert (Path(result["path"]), result["games"]) == (Path("entry", file), games)
    assert sources_of(result["path"]) == dict.fromkeys(games, "tuned")


@pytest.mark.parametrize("order", [1, -1])
def test_each_of_several_sources_plays_the_board_that_suits_it(order):
    Weights("7x6k4", {"paths.empty": 1}).save("four.json")
    Weights("9x7k5", {"paths.empty": 2}).save("five.json")
    sources = ["four.json", "five.json"][::order]
    played = sources_of(export_weights(sources, out="entry", venue="connectk", check=0))
    assert (played["8x8k4"], played["5x9k5"]) == ("four", "five")


def test_your_weights_play_the_venues_nearest_board():
    weights_for("winpaths", "8x6k5").save("mine.json")
    path = export_weights("mine.json", venue="connectk", out="OurAI.cpp", check=0)
    assert sources_of(path) == dict.fromkeys(SHELL, "champion") | {"5x9k5": "mine"}
    path = export_weights("mine.json", venue="kaggle", out="a.py", game="8x6k5", check=0)
    assert sources_of(path) == {"8x6k5": "mine", "7x6k4": "champion"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--venue kagle --out a", "kaggle"),
        ("--venue kaggle --out a.cpp", "must end in .py"),
        ("--venue gomocup --format java --out a", "does not take the java format"),
        ("--venue connectk --name Team --out a.cpp", "end in AI"),
        ("--venue codingame --game 7x6k4 --out a", "only 9x7k4"),
        ("free.json --venue codingame --out a", "cannot play the venue's boards"),
    ],
)
def test_what_a_venue_would_not_take_is_refused(ck, arguments, message):
    Weights("tictactoe").save("free.json")
    assert message in ck.refuses("export", *arguments.split())
    assert not list(Path().glob("a*"))


def test_kaggles_entry_knows_the_openings_unless_its_search_is_limited():
    def player(source):
        path = export_weights(source, venue="kaggle", out="a.py", check=0)
        move = kaggle.Agent(path).quick_player(Game.parse("connect4"))
        return lambda moves: str(move(Position("connect4", moves)))

    knowing, limited = player("minimax@time=0.001"), player("minimax@depth=1")
    assert knowing("43") in "67"
    assert knowing("45") in "12"
    assert knowing("3") in "3456"  # the second player's draws
    assert limited("43") == "4"


def test_kaggles_corrections_hold_for_a_board_and_its_mirror_image():
    path = export_weights("minimax@time=0.001", venue="kaggle", out="a.py", check=0)
    agent = runpy.run_path(str(path))["agent"]
    lines = read_source("corrections.txt").splitlines()
    assert lines
    for line in lines[::10]:
        name, winning = line.split()
        for way in (1, -1):
            columns = [pieces.ljust(6, "0") for pieces in name.split("/")[::way]]
            board = [int(column[row]) for row in reversed(range(6)) for column in columns]
            column = agent({"board": board}, {"columns": 7, "rows": 6, "inarow": 4})
            assert "1234567"[::way][column] in winning


def test_an_entry_beyond_the_venues_size_is_refused(monkeypatch):
    monkeypatch.setitem(VENUES, "2c2", VENUES["2c2"]._replace(most_characters=1000))
    with pytest.raises(InputError, match="room for 1,000"):
        export_weights("minimax", venue="2c2", out="a.cpp", check=0)


def with_random_tuples(game, shape):
    blank = weights_for("tuned", game).for_game(game).with_tuples([shape])
    count = len(tuples_of(blank))
    values = np.random.default_rng(0).normal(scale=0.5, size=count)
    return blank.with_array(np.append(blank.array[:-count], values))


def test_the_tuples_that_are_kept_are_the_large_and_common_ones():
    weights = with_random_tuples("5x4k4", "2x2")
    fitted = best_that_fit(
        weights, weights.game, lambda found: np.count_nonzero(tuples_of(found)) <= 100
    )
    kept, sizes, common = (
        tuples_of(fitted) != 0,
        abs(tuples_of(weights)),
        tuple_frequencies(weights),
    )
    assert kept.sum() == 100
    assert sizes[kept].mean() > sizes[~kept].mean()
    assert common[kept].mean() > 2 * common[~kept].mean()
    with pytest.raises(InputError, match="too large"):
        best_that_fit(weights, weights.game, lambda found: False)


@pytest.mark.slow
@needs_compiler
def test_codingames_entry_fills_its_room_and_is_proved(ck):
    with_random_tuples(GAME, "4x2").save("large.json")
    result = ck.json("export", "large.json", "--venue", "codingame", "--out", "a.cpp")
    text = Path("a.cpp").read_text()
    assert result["checked"]
    assert text.isascii()
    assert 99_000 < len(text.replace("\n", "\r\n")) <= 100_000
    assert re.search("it keeps [0-9,]+ of", text)


@pytest.mark.slow
@needs_compiler
def test_codingames_entry_steals_a_good_piece_and_opens_with_an_even_one():
    # With this defense, the sign of one side's score would not tell.
    weights = Weights(GAME, weights_for("untuned", GAME)).with_defense(2, 2)
    path = export_weights(weights, venue="codingame", out="a.cpp", limit=Limit(depth=4), check=0)
    command, searcher = cpp.build(path.resolve()).command, Searcher(GAME, weights)

    def talk(own_id, *turns):
        requests = f"{own_id} {1 - own_id}\n"
        for moves, index, last_action in turns:
            requests += codingame.format_turn(Position(GAME, moves), own_id, index, last_action)
        done = subprocess.run(command, input=requests, capture_output=True, text=True, timeout=60)
        return done.stdout.split(), done.stderr

    def score(moves, depth):
        return searcher.search(Position(GAME, moves), Limit(depth=depth)).score.value

    def owning(move, depth):
        return min(score(move + reply, depth - 1) for reply in "123456789")

    replies = np.array([score(move, 3) + score(move, 4) for move in "12345"])
    owned = np.array([owning(move, 3) + owning(move, 4) for move in "12345"])
    steals = [talk(1, (move, 1, int(move) - 1))[0] == ["STEAL"] for move in "12345"]
    assert steals == list(owned > replies)
    assert set(steals) == {True, False}

    # Once its piece is stolen, id 0 has the second seat: here with three in column 1.
    answers, log = talk(0, ("", 0, -1), ("5", 2, codingame.STEAL), ("5232427", 8, 6))
    opening, after_steal, win = answers
    assert int(opening) == np.argmax(np.minimum(replies, owned))
    assert (after_steal.isdigit(), win) == (True, "1")
    reported = re.findall(r"depth (\d+), score (.*), nodes [1-9]", log)
    assert (reported[1][0], reported[2][1]) == ("4", "win in 1")
    assert float(reported[1][1]) == pytest.approx(score("5", 4), rel=0.02)
