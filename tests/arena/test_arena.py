import sys
from pathlib import Path

import numpy as np
import pytest
from support import mirrored

from ck_engine import Game, InputError, Limit, Position
from ck_engine.game.packed import replay
from ck_engine.protocols.streams import FALLBACK_NOTICE
from ck_engine.search.stopping import Stop
from tuning import Sprt, play_match
from tuning.arena import openings
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.openings import book
from tuning.arena.pools import cores
from tuning.data.opening_sets import SETS
from tuning.players.parsing import make_player

CONNECT4 = Game.parse("connect4")


def test_there_are_568_openings_of_four_moves():
    assert len(book(CONNECT4, None, 10_000, 0, 4)) == 568


@pytest.mark.parametrize("game", ["7x6k4", "2c2", "9x7k5-nogravity"])
def test_opening_sets_never_overlap(game):
    game, owners = Game.parse(game), {}
    for part in SETS:
        for seed in (0, 1):
            positions = [replay(game, row) for row in book(game, part, 300, seed, 4).moves]
            images = [frozenset((start, mirrored(start))) for start in positions]
            assert len(set(images)) == len(images)
            assert all(owners.setdefault(image, part) == part for image in images)
            assert not any(
                start.play(move).is_over for start in positions[:30] for move in start.legal_moves()
            )


@pytest.mark.parametrize("game", ["gomoku", "20x4k4-nogravity"])
def test_without_gravity_openings_cover_the_board_and_keep_together(game):
    game = Game.parse(game)
    squares = book(game, "tuning", 2000, 0, 4).moves // 2
    assert set(squares.ravel().tolist()) == set(range(game.area))
    assert all(np.ptp(places, axis=1).max() <= 6 for places in np.divmod(squares, game.height))


@pytest.mark.parametrize("game", ["7x6k4", "6x5-2c2", "7x7k4-nogravity"])
@pytest.mark.parametrize("limit", [Limit(depth=3), Limit(nodes=300)])
def test_compiled_games_are_the_games_that_the_referee_sees(game, limit, monkeypatch):
    game = Game.parse(game)
    a, b = (make_player(name, game, limit) for name in ("untuned", "winpaths@vary=on"))
    batch = Batch(game, a, b, book(game, "tuning", 4, 0), seed=5)
    compiled = batch.play(Stop())
    monkeypatch.setattr(Batch, "is_compiled", False)
    refereed = batch.play(Stop())
    assert np.array_equal(compiled.moves, refereed.moves)
    assert np.array_equal(compiled.points, refereed.points)
    assert np.array_equal(compiled.work, refereed.work)


def test_making_openings_shows_progress_between_short_steps(monkeypatch, capsys):
    sizes, screen = [], openings.screen_openings

    def noting(game, moves):
        sizes.append(len(moves))
        return screen(game, moves)

    monkeypatch.setattr(openings, "screen_openings", noting)
    monkeypatch.setattr("tuning.arena.progress._FIRST_PLAIN_SECONDS", 0)
    assert len(book(CONNECT4, "tuning", 3001, 0)) == 3001
    assert max(sizes) == 4000
    assert "Making tuning openings" in capsys.readouterr().err


@pytest.mark.slow
def test_results_do_not_depend_on_the_workers():
    one, many = (
        play_match("untuned@nodes=200", "random", pairs=150, workers=count) for count in (1, 5)
    )
    assert one.positions() == many.positions()
    tests = [
        play_match("untuned", "winpaths", depth=2, sprt=Sprt(0, 20), workers=count)
        for count in (1, 5)
    ]
    assert tests[0].pentanomial == tests[1].pentanomial


@pytest.mark.slow
def test_identical_players_draw_every_pair_and_end(ck):
    found = ck.json("match", "winpaths", "winpaths", "--sprt", 0, 20, "--depth", 2)
    assert (found["elo"], found["decision"], found["distinct_games"]) == (
        0,
        "H0",
        found["games"] // 2,
    )


def test_a_small_board_says_that_it_has_few_openings(ck):
    assert (
        "fewer than the 500 asked for"
        in ck("match", "winpaths", "minimax", "--game", "tictactoe").out
    )


def test_saved_games_replay_to_their_results(ck):
    found = ck.json(
        "match", "untuned", "random", "--game", "2c2", "--pairs", 10, "--save", "games.txt"
    )
    rows = [line.split("\t") for line in Path("games.txt").read_text().splitlines()[1:]]
    assert [
        {0: "1-0", 1: "0-1", None: "1/2-1/2"}[Position("2c2", row[0]).winner] for row in rows
    ] == [row[1] for row in rows]
    assert len(rows) == found["games"] == 20


def test_timed_matches_report_depth_and_keep_to_the_cores(ck):
    assert (
        min(
            ck.json("match", "untuned", "winpaths", "--time", "20ms", "--pairs", 1)["depth_reached"]
        )
        > 0
    )
    player = make_player("winpaths@time=1ms", CONNECT4, Limit())
    with Arena(cores() + 3) as arena:
        arena.play([Batch(CONNECT4, player, player, book(CONNECT4, "tuning", 1, 0), 0)])
    assert arena.workers == cores()


def test_a_sequential_test_must_be_one():
    with pytest.raises(InputError, match=r"Sprt\(0, 5\)"):
        play_match("winpaths", "random", sprt=(0, 5))


def test_a_result_counts_the_moves_that_a_cold_engine_made_without_its_search():
    source = (Path(__file__).parents[1] / "fixtures/reported/engine.py").read_text()
    notice = f"    print({FALLBACK_NOTICE!r}, file=sys.stderr, flush=True)\n    _, w,"
    Path("cold.py").write_text(source.replace("    _, w,", notice))
    match = play_match(f"connectk:{sys.executable} cold.py@option.pull=1", "winpaths", pairs=1)
    assert match.to_dict()["fallback_moves"] == [match.moves_by_side[0], 0]
    assert f"{match.moves_by_side[0]} moves were FALLBACKS" in str(match).splitlines()[0]


def test_a_tournament(ck):
    found = ck.json(
        "tournament", "random", "untuned", "winpaths@depth=2", "--pairs", 30, "--scoring", "3-1-0"
    )
    assert [row["player"] for row in found["standings"]] == [
        "untuned",
        "winpaths@depth=2",
        "random",
    ]
    assert all(row["points"] == 3 * row["wins"] + row["draws"] for row in found["standings"])
    assert found["reference"] == ["untuned", "winpaths@depth=2"]
    assert sum(row["elo"] for row in found["standings"][:2]) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    ["4453\n1 2\n", "\ufeff# mine\r\n\r\n 4,4,5,3\tnote\r\n12  # short\r\n", "4453 -2\n12 0\n"],
)
def test_positions_files_as_people_write_them(text):
    Path("mes débuts.txt").write_bytes(text.encode())
    games = play_match("winpaths", "minimax", openings="mes débuts.txt").positions()
    assert [games[0].history[4].moves, games[2].history[2].moves] == ["4 4 5 3", "1 2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("44\n49\n", "line 2: move 2"),
        ("4453 2\n44\n", "line 2"),
        ("1212121", "over"),
        ("\t1", "starts with a tab"),
        ("", "no positions"),
    ],
)
def test_bad_positions_files(ck, text, cause):
    Path("openings").write_text(text)
    assert cause in ck.refuses("match", "winpaths", "random", "--openings", "openings")
