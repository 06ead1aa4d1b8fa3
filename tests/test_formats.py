"""Every file format gives the right records, also as people save it, or else names the cause."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from support import KINDS, random_game
from test_any_input import near, result_or_one_line

from ck_engine import Game, InputError, Position
from ck_engine.game import replay
from tuning import play_match, read_positions
from tuning.data import reading
from tuning.data.listed import result_of

FILES = Path(__file__).parent / "fixtures" / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text())
SAMPLES = {name: (FILES / name).read_text() for name in EXPECTED}


def saved(text, name="input"):
    Path(name).write_bytes(text.encode(errors="replace"))
    return name


def read(text, game=None, input_format=None):
    return [listed.to_dict() for listed in read_positions(saved(text), game, input_format)]


def moves_of(text, game=None, input_format=None):
    return [record["moves"] for record in read(text, game, input_format)]


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(ck, name):
    found = ck.json("convert", FILES / name)
    scores = [record.pop("score") for record in found["records"] if "score" in record]
    assert found == EXPECTED[name]
    assert scores == {"pons_from0.txt": [9, 4, 6, -2], "scores.csv": [10, 5, 7, -1]}.get(name, [])


@pytest.mark.parametrize("name", EXPECTED)
def test_samples_as_people_save_them(name):
    text = SAMPLES[name]
    for changed in (
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace("\n", " \n \n") + "\n\n",
        text.rstrip(),
        text.upper().replace("NULL", "null").replace("TRUE", "true").replace("FALSE", "false"),
    ):
        assert read(changed) == read(text)


@pytest.mark.parametrize(
    "text",
    [
        "226744515337,7",
        '"226744515337";"7";\n;;\n',
        "226744515337\t7",
        "My results,\n,\n Score ,note,MOVES\n7.0,x,2.26744515337E+11\n",
        'sep=;\nmoves;score\n"2 2 6 7 4 4 5 1 5 3 3 7";+7\n',
        "```\nSolved on Monday\n115633404226 7\n```\n",
    ],
)
def test_tables(text):
    assert read(text) == [{"moves": "2 2 6 7 4 4 5 1 5 3 3 7", "score": 7}]


def test_flat_boards_in_every_spelling():
    cells = [0] * 38 + [1, 2, 0, 0]
    signed = ",".join(str(-1.0 if cell == 2 else float(cell)) for cell in cells)
    header = ",".join(f"pos_{number}" for number in range(42))
    board = {"board": "......./" * 5 + "...XO.."}
    for text in (
        " ".join(map(str, cells)),
        json.dumps(cells),
        json.dumps([cells], indent=1),
        json.dumps({"board": cells, "mark": 1}),
        f"id,board\n9,{''.join(map(str, cells))}",
        signed,
    ):
        assert read(text) == [board]
    assert read(f"{header},winner\n{signed},-1") == [board | {"result": "0-1"}]


@pytest.mark.parametrize(
    ("text", "game", "readings"),
    [
        ("11223 -7", "5x4k4", {"pons": "1 1 2 2 3", "pons0": "2 2 3 3 4"}),
        ("moves,score\n4453,2", None, {"csv": "4 4 5 3", "csv0": "5 5 6 4"}),
        ("47,5", None, {"csv": "4 7", "positions": "4 7 5"}),
        ("1,2, 3,4", None, {"offset": "i6 k4", "positions": "1 2 3 4"}),
    ],
)
def test_a_file_with_two_readings_is_refused(text, game, readings):
    with pytest.raises(InputError) as refusal:
        read(text, game)
    for name, moves in readings.items():
        assert f"--input-format {name} " in f"{refusal.value} "
        assert moves_of(text, game, name) == [moves]


def test_columns_from_zero(caplog):
    assert moves_of("3 3\n0 6\n") == ["4 4", "1 7"]
    assert "counted from 0, since line 2" in caplog.text
    assert moves_of("10 0 11", "12x6k4") == ["11 1 12"]
    assert moves_of("10 1 11", "12x6k4") == ["10 1 11"]


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("game.psq", "3,9,2205", "5,9,2205", "line 7: move 6: cannot play e7: the square is taken"),
        ("game.psq", "3,9,2205", "16,9,2205", "line 7: the move is off the 15x15 board"),
        ("game.psq", "3,9,2205", "3;9;2205", "line 8: a move follows a line that is not one"),
        ("games.sgf", "B[kl]", "B[km]", "line 7: move 5: cannot play k3"),
        ("games.sgf", "B[kl]", "W[kl]", "line 7: W moves out of turn"),
        ("games.sgf", "GM[4]", "GM[1]", "line 1: GM is '1'"),
        ("games.sgf", "388ms])", "388ms]", "line 7: not valid SGF"),
        ("AlderAI.log", "move 6, 0", "move 7, 0", "line 16: the move is off the 7x6 board"),
        ("AlderAI.log", "move 4, 0", "move 0, 0", "line 27: the winner has no line in 7x6k4"),
        ("pons_from0.txt", "5605654", "5607654", "line 1: has a column 0, but line 3 has"),
        ("scores.csv", "414414744361232775556", "4.14415E+20", "line 2: a spreadsheet has rounded"),
        ("scores.csv", "414414744361232775556", "#N/A", "line 2: cannot read move '#n/a'"),
        ("scores.csv", ",10", ",0.53", "line 2: the score must be a whole number"),
        ("connect-4.data", "\no,b", "\nb,o", "line 3: a piece floats"),
        ("connect-4.data", "draw", "tie", "line 3: must be 42 cells, then win"),
        ("boards_digits.txt", "100000210201", "100000210101", "line 1: the first player has 4"),
        ("boards_digits.txt", "100000210201", "10000021020", "line 1: has 41 cells"),
        ("openings_pos.txt", "j5i9", "j5j5", "line 2: move 4"),
        ("openings_offset.txt", "3,1", "8,1", "line 2: the move is off"),
        ("episode.json", '"action": 4', '"action": 9', "step 9: the move is off"),
    ],
)
def test_errors_name_the_file_and_the_line(ck, name, old, new, cause):
    assert old in SAMPLES[name]
    message = ck.refuses("convert", saved(SAMPLES[name].replace(old, new), name))
    assert message.startswith(f"error: {name}")
    assert cause in message


def test_a_file_of_another_game(ck):
    assert "but the game is 8x8k4" in ck.refuses("convert", FILES / "game.psq", "--game", "8x8")


def test_kaggle_forfeits_and_old_rewards():
    episode = json.loads(SAMPLES["episode.json"])
    episode["steps"] = episode["steps"][:4]
    episode["steps"][3][0] |= {"action": None, "status": "TIMEOUT", "reward": None}
    assert read(json.dumps(episode)) == [{"moves": "4 1", "result": "0-1"}]
    episode["steps"][3] = [{"action": 2, "status": "DONE"}] * 2
    episode["rewards"] = [0.5, 0.5]
    assert read(json.dumps(episode)) == [{"moves": "4 1 3", "result": "1/2-1/2"}]


@pytest.mark.parametrize(
    ("ending", "result"),
    [
        ("a.exe\nb.exe\n0\n", None),
        ("-1\n0,Freestyle\n", "1/2-1/2"),
        ("-1\n1,Freestyle\n", "0-1"),  # the opening is odd, so the second player moved first
        ("-1\n2,Freestyle\n", "1-0"),
        ("8,8,5\n-1\n", "0-1"),  # a move on a taken square
    ],
)
def test_psq_results(ending, result):
    (record,) = read(f"Piskvorky 15x15, 11:11, 0\n8,8,0\n9,9,12\n{ending}")
    assert (record["moves"], record.get("result")) == ("h8 i7", result)


def test_a_result_that_the_board_contradicts(caplog):
    assert read(SAMPLES["games.sgf"].replace("B+1", "W+1"))[0]["result"] == "1-0"
    assert "line 1 says 0-1, but the board shows 1-0" in caplog.text


def test_logs_of_parallel_games_with_a_draw_and_a_forfeit():
    draw = ["Player {}  returns move {}, {}.".format(1 + n % 2, *divmod(square, 3))
            for n, square in enumerate([4, 0, 2, 6, 3, 5, 1, 7, 8])]  # fmt: skip
    forfeit = ["Player 1 [A]  returns move 0, 0.", "Player 2 [B]  returned a bad move null."]
    lines = [
        f"2016-11-20 14:00:00 [thread-{thread}] DEBUG connectK.ConnectK - {events[at]}\n"
        for at in range(10)
        for thread, events in enumerate([[*draw, "DRAW!"], forfeit])
        if at < len(events)
    ]
    drawn = {"moves": "b2 a1 a3 c1 b1 b3 a2 c2 c3", "result": "1/2-1/2"}
    twice = "".join(line * 2 for line in lines)
    assert read(twice, "tictactoe") == [drawn, {"moves": "a1", "result": "1-0"}]
    assert read("\n".join(draw * 2), "tictactoe") == [drawn, drawn]


def test_saved_games_old_and_new():
    released = "# 5x4k4: A is a, B is b\n1 2 1 2 1 2 1\t1-0\tA moved first\n"
    assert read(released) == [{"moves": "1 2 1 2 1 2 1", "result": "1-0"}]
    newer = "1 2 1\t1-0\tB moved first\tforfeit: time\topening 2\tbot#2 against b\n"
    first, second = read_positions(saved(f"{newer}\t0-1\tA moved first\n"))
    assert (first.players, first.opening) == (("bot#2", "b"), 2)
    assert (second.moves, second.result) == ("", "0-1")
    match = play_match("winpaths", "random", "2c2", pairs=3)
    match.save_games("games.txt")
    assert [it.position for it in read_positions("games.txt")] == match.positions()


@pytest.mark.parametrize("game", KINDS)
def test_the_bulk_rules_agree_with_position(game):
    generator, words = random.Random(game), [str(it) for it in Position(game).legal_moves()]
    for seed in range(12):
        start = generator.choice(random_game(game, seed)[-4:])
        for extra in range(4):
            moves = " ".join([start.moves, *generator.choices(words, k=extra)])
            try:
                position = Position(game, moves)
            except InputError as error:
                with pytest.raises(InputError, match=f"line 1: {error}"):
                    read(moves, game, "positions")
                continue
            for listed in read_positions(saved(f"{moves}\n{position.board}"), game, "positions"):
                assert (listed.position, listed.ending) == (position, result_of(position))
                assert replay(listed.game, reading.move_numbers([listed])[0]) == position


@pytest.mark.parametrize("suffix", ["txt", "sgf", "psq"])
@pytest.mark.parametrize("name", EXPECTED)
def test_converting_keeps_positions_and_results(ck, name, suffix):
    assert ck("convert", FILES / name, "--out", f"out.{suffix}").status == 0
    before = read_positions(FILES / name)
    after = [it for path in sorted(Path().glob("out*")) for it in read_positions(path)]
    assert [(it.position, it.result, it.opening) for it in after] == [
        (it.position, it.result, it.opening) for it in before
    ]
    if suffix == "txt":
        assert [(it.score, it.players) for it in after] == [(it.score, it.players) for it in before]


def test_converting_never_replaces_its_input(ck):
    name = saved(SAMPLES["games.sgf"], "games-2.psq")
    for out in (name, "games.psq"):
        assert "is an input" in ck.refuses("convert", name, "--out", out)
    assert Path(name).read_text() == SAMPLES["games.sgf"]


def test_openings_from_games_and_boards():
    def openings(name):
        game = Game.parse(EXPECTED[name]["game"])
        return [replay(game, row) for row in reading.read_openings(FILES / name, game)]

    assert [it.moves for it in openings("games.sgf")] == ["d11 e9 d8", "k3 i8 e4"]
    assert [it.moves for it in openings("episode.json")] == ["4 1 6 1"]
    assert [it.board.upper() for it in openings("connect-4.data")] == [
        record["board"] for record in EXPECTED["connect-4.data"]["records"]
    ]
    with pytest.raises(InputError, match="line 1: found no order of moves"):
        reading.read_openings(saved(".../x../o.."), Game.parse("3x3k3"))


def test_limits(ck):
    with Path("large").open("wb") as file:
        file.truncate((reading.MAX_MEGABYTES << 20) + 1)
    assert "limit of 256 MB" in ck.refuses("convert", "large")
    assert "2,000,000 lines" in ck.refuses("convert", saved("4\n" * 2_000_001))
    assert "line 1: is too long" in ck.refuses("convert", saved("4" * 1_000_000))


@settings(max_examples=400)
@given(near(*SAMPLES.values()), st.sampled_from([None] * 20 + list(reading.FORMAT_NAMES)))
def test_any_text_gives_legal_positions_or_one_line(text, input_format):
    records = []
    with result_or_one_line():
        records = read_positions(saved(text), input_format=input_format)
    # Outside the block, since a record that was accepted must not fail later.
    for listed in records:
        assert listed.ending == result_of(listed.position)


def test_packed_squares_are_flipped_only_on_gomocups_boards_and_never_in_silence(caplog):
    def moves(game, input_format=None):
        return read_positions(saved("c2d3"), game, input_format)[0].position.moves

    assert moves("9x7k5-nogravity") == moves("gomoku", "positions") == "c2 d3"
    assert not caplog.text
    assert moves("gomoku") == "c14 d13"
    assert "counted from the top" in caplog.text
