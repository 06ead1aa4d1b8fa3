"""Every file format gives the right records, also as people save it, or else names the cause."""

import json
import random
from pathlib import Path

import pytest
from fuzzing import attempt, near
from hypothesis import given, settings, strategies as st
from support import KINDS, random_game

from ck_engine import Game, InputError, Position
from ck_engine.game import replay
from tuning import play_match, read_positions
from tuning.data import reading
from tuning.data.record import result_of
from tuning.data.replay import move_numbers

FILES = Path(__file__).parents[1] / "fixtures" / "files"
REPORTED = FILES.with_name("reported")
EXPECTED = json.loads((FILES / "expected.json").read_text())
SAMPLES = {name: (FILES / name).read_text() for name in EXPECTED}


def saved(text, name="input"):
    Path(name).write_bytes(text.encode(errors="replace"))
    return name


def read(text, game=None, input_format=None):
    return [record.to_dict() for record in read_positions(saved(text), game, input_format)]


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
        ("game.psq", "3,9,2205", "16,9,2205", "line 7: move 6: the move is off the 15x15 board"),
        ("game.psq", "3,9,2205", "3;9;2205", "line 8: a move follows a line that is not a move"),
        ("games.sgf", "B[kl]", "B[km]", "line 7: move 5: cannot play k3"),
        ("games.sgf", "B[kl]", "W[kl]", "line 7: W moves out of turn"),
        ("games.sgf", "GM[4]", "GM[1]", "line 1: GM is '1'"),
        ("games.sgf", "388ms])", "388ms]", "line 7: not valid SGF"),
        ("AlderAI.log", "move 6, 0", "move 7, 0", "move 8: the move is off the 7x6 board"),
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
    assert "line 1: says 0-1, but the board shows 1-0" in caplog.text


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
    assert [record.position for record in read_positions("games.txt")] == match.positions()


@pytest.mark.parametrize("game", KINDS)
def test_the_bulk_rules_agree_with_position(game):
    generator, words = random.Random(game), [str(move) for move in Position(game).legal_moves()]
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
            for record in read_positions(saved(f"{moves}\n{position.board}"), game, "positions"):
                assert (record.position, record.ending) == (position, result_of(position))
                assert replay(record.game, move_numbers([record])[0]) == position


@pytest.mark.parametrize(
    ("name", "suffix"),
    [(name, suffix) for name in EXPECTED for suffix in ("txt", "sgf")]
    + [(name, "psq") for name in EXPECTED if EXPECTED[name]["game"].endswith("nogravity")],
)
def test_converting_keeps_positions_and_results(ck, name, suffix):
    assert ck("convert", FILES / name, "--out", f"out.{suffix}").status == 0
    before = read_positions(FILES / name)
    after = [record for path in sorted(Path().glob("out*")) for record in read_positions(path)]
    assert [(record.position, record.result, record.opening) for record in after] == [
        (record.position, record.result, record.opening) for record in before
    ]
    if suffix == "txt":
        assert [(record.score, record.players) for record in after] == [
            (record.score, record.players) for record in before
        ]


def test_converting_never_replaces_its_input(ck):
    name = saved(SAMPLES["games.sgf"], "games-2.psq")
    for out in (name, "games.psq"):
        assert "is an input" in ck.refuses("convert", name, "--out", out)
    assert Path(name).read_text() == SAMPLES["games.sgf"]


def test_openings_from_games_and_boards():
    def openings(name):
        game = Game.parse(EXPECTED[name]["game"])
        return [replay(game, row) for row in reading.read_openings(FILES / name, game)]

    assert [opening.moves for opening in openings("games.sgf")] == ["d11 e9 d8", "k3 i8 e4"]
    assert [opening.moves for opening in openings("episode.json")] == ["4 1 6 1"]
    assert [opening.board.upper() for opening in openings("connect-4.data")] == [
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


@settings(max_examples=200)
@given(near(*SAMPLES.values()), st.sampled_from([None] * 20 + list(reading.FORMAT_NAMES)))
@pytest.mark.slow
def test_any_text_gives_legal_positions_or_one_line(text, input_format):
    for record in attempt(read_positions, saved(text), None, input_format) or ():
        assert record.ending == result_of(record.position)


@pytest.mark.parametrize(
    ("text", "game", "moves", "side"),
    [
        ("c2d3", "gomoku", "c14 d13", "top"),
        ("c2d3\nh8i7\tmy note", "gomoku", "c14 d13", "top"),
        ("c2d3\t1-0", None, "c14 d13", "top"),
        ("# 15x15k5-nogravity\nc2d3", None, "c2 d3", "bottom"),
        ("c2d3", "9x7k5-nogravity", "c2 d3", "bottom"),
        ("moves,result\nc2d3,1-0", "gomoku", "c2 d3", "bottom"),
    ],
)
def test_the_format_decides_how_packed_rows_count(caplog, text, game, moves, side):
    assert moves_of(text, game)[0] == moves
    assert f"rows are counted from the {side}" in caplog.text


def test_one_line_never_flips_a_file():
    text = "c2d3\n" * 30 + "h8 i7\n"
    with pytest.raises(InputError, match="line 31: has moves that stand apart"):
        read(text, "gomoku")
    assert moves_of(text, "gomoku", "positions")[0] == "c2 d3"


@pytest.mark.parametrize(
    ("heading", "given", "game"),
    [
        ("# my games\n# 9x7k5: A is a", None, "9x7k5"),
        ("My games\n\n# 9x7k5", None, "9x7k5"),
        ("# 9x7k5 my games", None, "9x7k5"),
        ("# my 9x7k5 games", None, "9x7k5"),
        ("#Game: 9 x 7 k5", None, "9x7k5"),
        ("# 2c2", None, "8x7-2c2"),
        ("# 9x7 openings", "9x7k5", "9x7k5"),
        ("# Connect Four openings", "8x8k4", "8x8k4"),
        ("# played by 9x7k5.json\n4\n# 3x3 block", None, "7x6k4"),
    ],
)
def test_headings(heading, given, game):
    assert str(read_positions(saved(f"{heading}\n4 4\n"), given)[-1].game) == game


def test_joined_files_of_different_games(ck, caplog):
    text = "# 7x6k4: A is a\n4 4\t1-0\n\ufeff# 9x7k5: A is a\n5 5\t0-1\n# 7x6k4\n3\n"
    assert "7x6k4 and 9x7k5; choose one with --game" in ck.refuses("convert", saved(text))
    assert "but the game is 8x8k4" in ck.refuses("convert", saved(text), "--game", "8x8")
    found = read_positions(saved(text), "7x6k4")
    assert [(record.line, record.moves) for record in found] == [(2, "4 4"), (6, "3")]
    assert "line 3: the positions of 9x7k5 are left out" in caplog.text
    assert moves_of(text, "9x7k5") == ["5 5"]
    assert "choose one" in ck.refuses("convert", saved("4 4\n# 9x7k5\n5 5\n"))


@pytest.mark.parametrize(
    ("note", "meaning"),
    [
        ("Draw", {"result": "1/2-1/2"}),
        ("\xbd-\xbd", {"result": "1/2-1/2"}),
        ("1\N{EN DASH}0", {"result": "1-0"}),
        ("0 : 1", {"result": "0-1"}),
        ("score +2", {"score": 2}),
        ("Score: \N{MINUS SIGN}2", {"score": -2}),
        ("draw, play 4", {}),
    ],
)
def test_notes_as_people_type_them(note, meaning):
    assert read(f"4 4\t{note}") == [{"moves": "4 4"} | meaning]
    if meaning:
        assert read(f"4 4,{note}") == [{"moves": "4 4"} | meaning]


SAMPLE_MOVES = ["h8 i7 g9", "h8 i7 g9 i8"]
THE_GAME = {"moves": "h8 h7 i8 i7 j8 g9 g8 f8 k8"}


@pytest.mark.parametrize(
    ("name", "game", "records"),
    [
        ("marked-go.sgf", "gomoku", [THE_GAME]),
        ("charset.sgf", None, [THE_GAME]),
        ("arena.json", None, [{"moves": "4 3 4 3 4 3 4", "result": "1-0"}]),
        ("overline.psq", None, [{"moves": "c8 c13 d8 d13 e8 e13 g8 l4 h8 f13"}]),
        ("samples.csv", "gomoku", [{"moves": moves, "result": "1-0"} for moves in SAMPLE_MOVES]),
    ],
)
def test_files_of_other_tools(name, game, records):
    assert [record.to_dict() for record in read_positions(REPORTED / name, game)] == records


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("packed-uci.csv", "format is unknown; these are read: kaggle-lines, kaggle, psq"),
        ("early.rec", "format is unknown"),
        ("games.rif", "format is unknown"),
        ("wide-openings.txt", "--game 20x20k5-nogravity"),
    ],
)
def test_files_of_other_tools_that_are_refused(ck, caplog, name, cause):
    assert cause in ck.refuses("convert", REPORTED / name)
    assert not caplog.text


def test_an_overline_sinks_no_collection(caplog):
    overline = (REPORTED / "overline.psq").read_text()
    ends_there = overline.replace("7,3,51\n", "")
    no_rules = overline.replace("2,Standard1\n", "")
    freestyle = ends_there.replace("Standard1", "Freestyle")
    found = read(overline + ends_there + no_rules + freestyle + SAMPLES["game.psq"])
    assert [record.get("result") for record in found] == [None, None, None, "1-0", "1-0"]
    assert "line 1 and 1 more: under 'Standard1' rules" in caplog.text


@pytest.mark.parametrize("times", [(0, 0, 0), (0, 7, 0)])
def test_a_verdict_after_an_opening_of_doubtful_length(times):
    text = "Piskvorky 15x15, 11:11, 0\n8,8,{}\n9,9,{}\n7,7,{}\n-1\n2,Freestyle\n".format(*times)
    assert read(text) == [{"moves": "h8 i7 g9"}]


@pytest.mark.parametrize(
    ("nodes", "moves", "result"),
    [
        (";AB[hh][ii];AW[aa];W[bb]", "h8 a15 i7 b14", None),
        (";B[hh];W[ii];AB[aa]AW[bb];B[cc]", "h8 i7 a15 b14 c13", None),
        (";B[hh];W[resign]", "h8", "1-0"),
        (";B[hh];W[tt]", "h8", None),
    ],
)
def test_sgf_nodes(nodes, moves, result):
    (record,) = read(f"(;GM[4]SZ[15]{nodes})")
    assert (record["moves"], record.get("result")) == (moves, result)


def test_sgf_of_go_and_in_other_charsets(ck):
    assert "with no GM the game is Go" in ck.refuses("convert", saved("(;SZ[19];B[pd];W[dp])"))
    assert moves_of("(;GM[4]SZ[20];B[tt])") == ["t1"]
    # In Shift JIS this name ends in the byte of a backslash.
    for charset, stated, name in (
        ("shift_jis", "CA[Shift_JIS]", "\u8868"),
        ("latin-1", "", "\xe9"),
    ):
        Path("game").write_bytes(f"(;GM[4]{stated}PB[{name}]PW[b];B[hh])".encode(charset))
        assert read_positions("game")[0].players == (name, "b")
    Path("game").write_bytes("4 4".encode("utf-16"))
    assert "not UTF-8" in ck.refuses("convert", "game")


def test_a_tournament_log_with_a_forfeit_and_three_boards(ck):
    text = "\n".join(
        f"2016-11-20 14:00:00 [main] DEBUG connectK.ConnectK - {message}"
        for message in (
            "Players: [A vs B];Game 0. H: 9, W: 5, K: 5, G: true",
            "Player 1 [A]  returns move 4, 0.",
            "Player 2 [B]  returned a bad move null or went over time (5012).",
            "Player 1 [A]  (A) wins!",
            "Players: [A vs B];Game 1. H: 7, W: 9, K: 5, G: false",
            "Player 1 [A]  returns move 8, 6.",
            "Players: [A vs B];Game 2. H: 6, W: 7, K: 4, G: true",
            "Player 1 [A]  returns move 3, 0.",
        )
    )
    (forfeited,) = read_positions(saved(text), "5x9k5")
    assert (forfeited.moves, forfeited.result, forfeited.is_forfeit) == ("5", "1-0", True)
    assert moves_of(text, "9x7k5-nogravity") == ["i7"]
    assert "5x9k5 and 9x7k5-nogravity and 7x6k4; choose" in ck.refuses("convert", saved(text))


@pytest.mark.parametrize("game", ["7x6k4", "9x7k5", "9x7k4-nogravity", "7x6k5-nogravity"])
def test_psq_is_refused_for_a_game_that_would_come_back_as_another(ck, game):
    name = saved(f"# {game}\n{Position(game).legal_moves()[0]}")
    assert f"cannot hold {game}" in ck.refuses("convert", name, "--out", "out.psq")


def test_a_psq_of_connect_four_from_the_first_release():
    text = "Piskvorky 7x6, 11:11, 0\n4,6,0\n4,5,1\n-1\n2,Freestyle\n"
    assert read(text) == [{"moves": "4 4", "result": "1-0"}]


@pytest.mark.parametrize(
    ("command", "out", "taken"),
    [
        (["convert"], "h.psq", "h-2.psq"),
        (["convert"], "h.sgf", "h.sgf"),
        (["convert"], "h.txt", "h.txt"),
        (["review", "--depth", 1, "--solve-time", "1ms"], "h.html", "h.html"),
        (["mistakes", "random", "--solve-time", "1ms"], "h.txt", "h.txt"),
    ],
)
@pytest.mark.slow
def test_only_our_own_files_are_replaced(ck, command, out, taken):
    command = [*command, saved("# 5x5k5-nogravity\na1\nb2\n"), "--out", out]
    for mine in ("# 5x5k5-nogravity\nc3\n", SAMPLES["game.psq"], SAMPLES["games.sgf"]):
        saved(mine, taken)
        assert "--force" in ck.refuses(*command)
        assert Path(taken).read_text() == mine
    assert {path.name for path in Path().iterdir()} == {"input", taken}
    assert ck(*command, "--force").status == ck(*command).status == 0
    assert Path(taken).read_text() != mine


@pytest.mark.slow
def test_huge_games_are_refused_before_they_are_parsed(ck):
    assert "limit of 1 MB" in ck.refuses(
        "convert", saved("(;GM[4]" + ";C[a comment]" * 100_000 + ")")
    )
    assert "1,000,000 values" in ck.refuses("convert", saved('{"steps": [' + "{}," * 600_000))
    assert "too long" in ck.refuses("convert", saved('{"board": [' + "0," * 20_000 + "0]}"))


@pytest.mark.parametrize(
    ("nodes", "games", "limit"),
    [(";" * 900_000, 44, "500,000 empty nodes"), (";C[]" * 10_000, 1, "10,000 nodes")],
    ids=["empty", "comments"],
)
def test_sgf_with_far_more_nodes_than_moves_is_refused(nodes, games, limit):
    with pytest.raises(InputError, match=limit):
        read(f"(;GM[4]SZ[15];B[hh]{nodes})\n" * games)


@pytest.mark.parametrize("remark", ["# from the 8x8k4 run", "# Gomoku players like this one"])
def test_a_remark_among_the_positions_is_no_heading(remark):
    records = read_positions(saved(f"4 4 5\n{remark}\n4 5 4\n"))
    assert [(str(record.game), record.moves) for record in records] == [
        ("7x6k4", "4 4 5"),
        ("7x6k4", "4 5 4"),
    ]
