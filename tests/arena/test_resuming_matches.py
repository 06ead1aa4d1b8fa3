"""Matches and tournaments that are stopped, killed, resumed and saved."""

import functools
import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from mocks import lines_of, living_mocks, mock, wait_until
from support import CK

from ck_engine import InputError
from tuning import Sprt, Stopped, play_match, play_tournament, read_positions
from tuning.arena.tally import Tally

QUICK = ("untuned", "winpaths", "--depth", 2, "--workers", 1)


@pytest.fixture
def ctrl_c(monkeypatch):
    """Arranges for Ctrl-C once that many more parts have been counted."""

    def after(count):
        add, left = Tally.add, iter(range(count, -(10**6), -1))

        def add_or_stop(*arguments):
            if next(left) == 0:
                raise KeyboardInterrupt
            add(*arguments)

        monkeypatch.setattr(Tally, "add", add_or_stop)

    return after


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.slow
def test_a_match_killed_three_times_ends_like_an_unbroken_one(ck):
    arguments = ["match", mock("gomocup", "child"), mock("gomocup", "lf"), "--pairs", "10"]
    arguments += ["--game", "6x6k5-nogravity", "--openings", "4", "--workers", "1"]
    Path("freeze").touch()
    for stored in (2, 4, 6):
        with subprocess.Popen([CK, *arguments, "--out", "out"]) as process:
            wait_until(Path("frozen").exists)
            wait_until(lambda stored=stored: len(lines_of("out/pairs.jsonl")) == stored)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        wait_until(lambda: not living_mocks())
        Path("frozen").unlink()
    Path("freeze").unlink()
    with open("out/pairs.jsonl", "a") as file:
        file.write('\n{"players":[0,1],"sta')
    resumed, whole = ck.json(*arguments, "--out", "out"), ck.json(*arguments, "--save", "whole")
    assert (resumed["pentanomial"], resumed["pairs"]) == (whole["pentanomial"], 10)
    assert lines_of("out/games.txt") == lines_of("whole")


def test_ctrl_c_keeps_the_games_so_far(ck, ctrl_c):
    ctrl_c(1)
    result = ck("match", *QUICK, "--save", "games.txt", "--out", "out")
    games = len(lines_of("games.txt")) - 1
    assert (result.status, 0 < games < 1000) == (130, True)
    assert f"STOPPED after {games} games" in result.out.splitlines()[0]
    resumed, whole = ck.json("match", *QUICK, "--out", "out"), ck.json("match", *QUICK)
    assert resumed | {"seconds": 0} == whole | {"seconds": 0}


def test_a_stopped_tournament_has_standings_and_resumes(ctrl_c):
    players, options = ["untuned", "winpaths", "random"], {"depth": 1, "pairs": 200, "workers": 1}
    ctrl_c(2)
    with pytest.raises(Stopped) as stop:
        play_tournament(players, out="out", **options)
    assert "STOPPED" in str(stop.value.result).splitlines()[0]
    assert stop.value.result.standings.elo.notna().all()
    resumed, whole = (play_tournament(players, out=out, **options) for out in ("out", None))
    assert resumed.standings.equals(whole.standings)


def test_a_sequential_test_resumes_to_the_same_decision(ctrl_c):
    def play(out):
        test = Sprt(0, 20, "logistic")
        return play_match("untuned", "winpaths", depth=2, pairs=200, sprt=test, out=out)

    ctrl_c(2)
    with pytest.raises(Stopped):
        play("out")
    assert play("out").pentanomial == play("out").pentanomial == play(None).pentanomial


def test_more_pairs_extend_a_match(ck):
    ck.json("match", *QUICK, "--pairs", 10, "--out", "out")
    first = lines_of("out/games.txt")
    longer = ck.json("match", *QUICK, "--pairs", 200, "--out", "out")
    assert lines_of("out/games.txt")[:21] == first
    assert (longer["pairs"], longer["openings"]) == (200, "held-out, 2 to 4 moves long")
    played = [json.loads(line)["points"] for line in lines_of("out/pairs.jsonl")]
    assert sum(map(len, played)) == 400
    assert "at least" in ck.refuses("match", *QUICK, "--pairs", 10, "--out", "out")


def test_a_folder_refuses_another_match(ck):
    def arguments(options):
        return "match", f"kaggle:a.py@{options}", "random", "--pairs", 1, "--out", "out"

    Path("a.py").write_text("def agent(obs): return oops")
    assert "never made a move" in ck.refuses(*arguments("clock=50"))
    Path("a.py").write_text("def agent(obs): return obs.board.index(0)")
    ck.json(*arguments("clock=50"))
    assert "clock=50" in ck.refuses(*arguments("clock=60"))
    assert "seed was 0, not 1" in ck.refuses(*arguments("clock=50"), "--seed", 1)
    Path("a.py").write_text("def agent(obs): return 6")
    assert "player 1, a, has changed" in ck.refuses(*arguments("clock=50"))
    Path("out/pairs.jsonl").write_text('{"players": [0, 1]}\n')
    assert "line 1: damaged" in ck.refuses(*arguments("clock=50"))


def test_a_gauntlet_grows_into_a_round_robin(ck):
    players = "untuned", "winpaths", "random", "--depth", 2, "--pairs", 20
    gauntlet = ck.json("tournament", *players, "--gauntlet", "--out", "out", "--save", "out/g")
    assert [match["a"] for match in gauntlet["matches"]] == ["untuned (depth 2)"] * 2
    assert [row["player"] for row in gauntlet["standings"]] == ["untuned", "winpaths", "random"]
    assert len(read_positions("out/g")) == 80
    grown, whole = ck.json("tournament", *players, "--out", "out"), ck.json("tournament", *players)
    assert grown["standings"] == whole["standings"]


def test_saved_games_say_what_happened():
    def leftmost(position):
        return "9" if position.count == 2 else "1"

    play_match(leftmost, "winpaths", openings=0).save_games("forfeits")
    heading, first, second = (line.split("\t") for line in lines_of("forfeits"))
    assert heading == ["# 7x6k4: A is leftmost, B is winpaths (depth 4)"]
    assert first[1:5] == ["0-1", "A moved first", "forfeit: illegal move", "opening 0"]
    assert "off the 7x6 board" in first[6]
    assert second[1:] == ["1-0", "B moved first", "line", "opening 0", second[5]]
    assert second[5] == "winpaths (depth 4) against leftmost"
    play_match("random", "random", "4x4-2c2", pairs=300).save_games("endings")
    endings = [line.split("\t")[3] for line in lines_of("endings")[1:]]
    positions = [listed.position for listed in read_positions("endings")]
    assert set(endings) == {"line", "double line", "full board"}
    for ending, position in zip(endings, positions, strict=True):
        assert (ending == "line") == (position.winner is not None)
        assert (ending == "full board") == (not position.winning_lines)


def test_no_output_replaces_an_input(ck):
    Path("book.txt").write_text("44\n")
    Path("link.txt").symlink_to("book.txt")
    Path("a.py").write_text("def agent(): return 0")
    for arguments in (
        (*QUICK, "--openings", "book.txt", "--save", "./book.txt"),
        (*QUICK, "--openings", "link.txt", "--table", "book.txt"),
        ("kaggle:a.py@time=1", "random", "--save", "a.py"),
        ("book.txt@depth=2", "random", "--save", "book.txt"),
    ):
        assert "is an input" in ck.refuses("match", *arguments)
    assert lines_of("book.txt") == ["44"]
    assert "two outputs" in ck.refuses("match", *QUICK, "--out", "o", "--save", "o/pairs.jsonl")


def test_a_closed_pipe_loses_no_file(ck, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.setattr("tuning.cli.matches.show", closed)
    ck("match", *QUICK, "--pairs", 5, "--save", "games.txt")
    assert len(lines_of("games.txt")) == 11


@pytest.mark.parametrize("openings", [None, 4, "book.txt"])
@pytest.mark.slow
def test_no_sequential_test_plays_a_held_out_opening(openings):
    def starts(source, **options):
        match = play_match("winpaths", "winpaths", depth=1, pairs=1000, openings=source, **options)
        return {position.history[4] for position in match.positions()}

    Path("book.txt").write_text("\n".join(start.moves for start in starts(4, opening_set="all")))
    if openings is None:
        match = play_match("winpaths", "random", pairs=10, sprt=Sprt(0, 5))
        assert match.openings.startswith("selection")
    else:
        tested, held_out = (
            starts(openings, sprt=Sprt(0, 0.1, "logistic")),
            starts(4, opening_set="held-out"),
        )
        assert (len(tested) + len(held_out), tested & held_out) == (568, set())
    with pytest.raises(InputError, match="held-out"):
        starts(openings, sprt=Sprt(0, 5), opening_set="held-out")


def test_the_output_says_how_to_fix_the_length_of_openings(ck):
    assert "give each --openings 4" in ck("match", *QUICK, "--pairs", 200).out
    assert "give each --openings" not in ck("match", *QUICK, "--pairs", 200, "--openings", 4).out


def test_a_finished_match_says_that_it_played_nothing(caplog):
    for is_finished in (False, True):
        play_match("untuned", "winpaths", depth=1, pairs=5, out="out")
        assert ("Played no games" in caplog.text) == is_finished


def column(position, index):
    return position.legal_moves()[index]


@pytest.mark.parametrize(
    "make",
    [
        lambda index: lambda position: column(position, index),
        lambda index: functools.partial(column, index=index),
    ],
    ids=["closure", "partial"],
)
def test_a_function_with_another_value_inside_is_another_player(make):
    for _ in range(2):
        play_match(make(0), "random", pairs=3, out="out")
    with pytest.raises(InputError, match=r"player 1, .*, has changed"):
        play_match(make(-1), "random", pairs=3, out="out")


def test_a_change_that_no_hash_can_see_is_found_by_replaying():
    def from_a_file(position):
        return column(position, int(Path("index").read_text()))

    Path("index").write_text("0")
    play_match("random", from_a_file, pairs=3, out="out")
    play_match("random", from_a_file, pairs=4, out="out")
    Path("index").write_text("-1")
    with pytest.raises(InputError, match="player 2, from_a_file, has changed"):
        play_match("random", from_a_file, pairs=5, out="out")


def test_forfeits_are_counted_by_kind_also_in_a_match_that_stored_no_kinds():
    def careless(position):
        if position.count < 8:
            return position.legal_moves()[0]
        if position.turn:
            return "no move"
        raise KeyError(position.moves)

    match = play_match(careless, "random", pairs=4, openings=6)
    counts = Counter(match.forfeit_kinds)
    assert counts.keys() == {"crash", "illegal move"}
    for kind, count in counts.items():
        assert f"\n  {count} x {kind}, for example: careless " in str(match)
    stored = match.to_dict()
    del stored["forfeit_kinds"]
    assert f"{counts.total()} x forfeit, for example: careless" in str(
        type(match).from_dict(stored)
    )


def test_saved_games_do_not_replace_a_users_file(ck):
    Path("notes.txt").write_text("my notes\n")
    arguments = "match", *QUICK, "--pairs", 2, "--save", "notes.txt"
    assert "--force" in ck.refuses(*arguments)
    assert (ck(*arguments, "--force").status, ck(*arguments).status) == (0, 0)
