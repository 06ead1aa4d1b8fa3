import copy
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from support import KINDS, random_game

from ck_engine import Game, InputError, Move, Position, perft


def test_distinct_connect_four_positions():
    level, counts = {Position("connect4")}, []
    for _ in range(6):
        level = {position.play(move) for position in level for move in position.legal_moves()}
        counts.append(len(level))
    assert counts == [7, 49, 238, 1120, 4263, 16422]


def test_every_game_of_tic_tac_toe():
    level, positions, results = {Position("tictactoe"): 1}, 0, {0: 0, 1: 0, None: 0}
    while level:
        positions += len(level)
        following = {}
        for position, ways in level.items():
            results[position.winner] += ways * position.is_over
            for after in map(position.play, position.legal_moves()):
                following[after] = following.get(after, 0) + ways
        level = following
    assert (positions, results) == (5478, {0: 131_184, 1: 77_904, None: 46_080})


@pytest.mark.parametrize(
    ("game", "counts"),
    [
        ("4x4-2c2", [8, 64, 512, 4096, 32_208, 246_336]),
        ("5x5-2c2", [10, 100, 1000, 10_000, 98_940, 961_880]),
        ("8x7-2c2", [16, 256, 4096, 65_536, 1_044_480, 16_489_984]),
        ("tictactoe", [9, 72, 504, 3024, 15_120, 54_720, 148_176, 200_448, 127_872]),
    ],
)
def test_perft(ck, game, counts):
    assert ck.json("perft", "--game", game, "--depth", len(counts)) == {"counts": counts}


@pytest.mark.parametrize("game", KINDS)
def test_the_compiled_board_follows_the_plain_rules(game):
    for position in random_game(game, 0)[-8:]:
        level, counts = [position], []
        for _ in range(2):
            level = [before.play(move) for before in level for move in before.legal_moves()]
            counts.append(len(level))
        assert perft(position, 2) == counts


@pytest.mark.parametrize(
    ("game", "moves", "winner"),
    [
        ("7x6k4", "211131416572345677654327654322345677654321", 1),
        ("7x6k4", "76654554414", 0),
        ("7x6k4", "112244553", 0),
        ("2c2", "1 8 2 3g 4g", 0),
        ("2c2", "1 8 2 8 3g 4g", 0),
        ("2c2", "1 5 2 6 3g 4g", None),
    ],
)
def test_tricky_endings(game, moves, winner):
    position = Position(game, moves)
    assert (position.is_over, position.winner, position.legal_moves()) == (True, winner, [])


@pytest.mark.parametrize("game", KINDS)
def test_positions_round_trip(game):
    for position in random_game(game, 1)[::3]:
        assert Position(game, position.moves) == position
        assert Position(game, board=position.board) == position
        assert eval(repr(position)) == position
        assert copy.deepcopy(position).moves == position.moves


def test_three_players_take_turns():
    position = Position("connect4", "1231231231", players=3)
    assert (position.winner, position.previous.turn, position.previous.previous.turn) == (0, 0, 2)


@pytest.mark.parametrize(
    "text", ["7 x 6", " 7X6K4 ", "7\N{MULTIPLICATION SIGN}6 k=4", "Connect Four", "connect-4"]
)
def test_games_as_people_type_them(text):
    assert Game.parse(text) == Game(7, 6, 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2x6k4", "sides"),
        ("21x6", "sides"),
        ("3x3k4", "does not fit"),
        ("20x20k11", "K must"),
        ("3x7-2c2", "from 4"),
        ("conect4", "connect4"),
        ("7x1 6", "cannot read"),
    ],
)
def test_impossible_games(text, cause):
    with pytest.raises(InputError, match=cause):
        Game.parse(text)


def test_a_2c2_size_is_read_whole():
    assert Game.parse("8 x 12 2C2") == Game(8, 12, neutral=True)


@pytest.mark.parametrize(
    ("game", "moves", "cause"),
    [
        ("7x6", "8", "off the"),
        ("7x6", "0", "off the"),
        ("7x6", "1111111", "move 7.*full"),
        ("7x6", "4g", "only 2-Connect-2"),
        ("7x6", "12121212", "over"),
        ("12x6", "453", "cannot read"),
        ("gomoku", "h8 H8", "taken"),
        ("gomoku", "4", "column letter"),
    ],
)
def test_illegal_moves(game, moves, cause):
    with pytest.raises(InputError, match=cause):
        Position(game, moves)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        ("x../.../...", "floats"),
        (".../.../xx.", "taking turns"),
        (".../.../g..", "only"),
        ("...", "3 rows"),
    ],
)
def test_impossible_boards(board, cause):
    with pytest.raises(InputError, match=cause):
        Position("3x3k3", board=board)


def test_drawings_mark_what_matters():
    assert str(Position("3x3k3", "12")).splitlines()[-2] == " x (o) ."
    assert str(Position("connect4", "1212121")).count("[x]") == 4
    svg = Position("connect4", "112233")._repr_svg_()
    assert svg.count("stroke-dasharray") == 2
    assert ElementTree.fromstring(svg).tag.endswith("svg")


@pytest.mark.parametrize(
    ("game", "board", "cause"),
    [
        ("5x4k4", "...../...../oooo./xxxx.", "both players have a line"),
        ("5x4k4", "...../x..../ooo.o/xxxxo", "play went on"),
        ("5x4k4", "...../x..../ooxoo/xxxxo", "play went on"),
        ("5x4k3-nogravity", "xxx../o.o.o/xxx../o...o", "play went on"),
    ],
)
def test_boards_that_no_game_reaches_are_refused(game, board, cause):
    with pytest.raises(InputError, match=cause):
        Position(game, board=board)


@pytest.mark.parametrize("game", ["5x4k4", "5x5-2c2", "4x4k3-nogravity"])
def test_every_final_board_is_accepted(game):
    for seed in range(5):
        for position in random_game(game, seed)[-3:]:
            for after in map(position.play, position.legal_moves()):
                assert Position(game, board=after.board).winner == after.winner


def test_numpy_integers_are_integers():
    game = Game(np.uint8(20), np.uint8(20), np.int64(5), gravity=False)
    assert (game, game.area) == (Game.parse("20x20k5-nogravity"), 400)
    assert Position(game).play(Move(np.uint8(19), np.uint8(19))).cells[-1] == 1


def test_a_bare_number_is_no_move():
    with pytest.raises(InputError, match="a move is a Move"):
        Position("connect4").play(4)


@pytest.mark.parametrize("game", [None, True, 7])
def test_a_game_that_is_not_text_is_refused(game):
    with pytest.raises(InputError, match="game"):
        Game.parse(game)
