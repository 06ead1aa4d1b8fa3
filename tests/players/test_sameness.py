"""When two players are the same player."""

import random
import shutil
import sys
import threading
from pathlib import Path

import pytest

from ck_engine import Game, InputError, Limit, Position, Weights, family
from ck_engine.game import encode_moves
from ck_engine.players import short_hash
from tuning import play_match
from tuning.arena.batch import Batch
from tuning.arena.openings import TUNING, book
from tuning.players import Engines, RecordedGame, make_player, play_game
from tuning.players.sameness import change_in, record_of

CONNECT4 = Game.parse("connect4")
ENGINE = """import sys
for line in sys.stdin:
    if words := line.split()[8:]:
        print("ReturningTheMoveMade", *divmod(words.index("0"), 6), flush=True)
"""


def player(given, limit=Limit(depth=2)):
    return make_player(given, CONNECT4, limit)


def write(files, folder="."):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)


def test_built_in_players():
    def custom(count):
        @family
        def mine(view):
            yield view.lines.feature("some", view.lines.own.sum(axis=1) == count)

        return Weights(CONNECT4, {"mine.some": 1}, [mine])

    plain = Weights(CONNECT4, {"paths.missing3": 1})
    tuples = plain.with_tuples()
    different = [
        *("random", "tuned", "tuned@depth=3", "tuned@nodes=2", "tuned@time=2", "tuned@vary=on"),
        plain,
        plain.replace({"paths.missing3": 1 + 1e-12}),
        plain.with_defense(1, 2),
        *(tuples.replace({name: 1}) for name in tuples.names[-2:]),
        *(custom(count) for count in (1, 2)),
    ]
    assert len({player(given).identity for given in different}) == len(different)
    plain.save("saved.json")
    same = [plain, tuples, "saved.json", "saved.json@vary=off", Weights(CONNECT4, plain.nonzero())]
    # Folders store this value.
    assert {player(given).identity for given in same} == {"5395cc71e7b5e336"}


MINE = "heuristic:mine.py:evaluate"
CENTER = "def evaluate(board): return weight() * board[:, 3].sum() + board[-1].sum()\n"


def match(rival, pairs=2, **options):
    return play_match(rival, "winpaths", pairs=pairs, depth=1, out="out", workers=1, **options)


@pytest.mark.parametrize(
    "files",
    [
        {"mine.py": "def weight(): return int(open('table').read())", "table": "X"},
        {"mine.py": "def weight(): return __import__('helpers').W", "helpers.py": "W = X"},
        {"mine.py": "SCORES = [X]\ndef weight(): scores = []; scores.append(1); return SCORES[0]"},
        {"mine.py": "TABLE = {0: X}\ndef weight(): TABLE[1] = 0; return TABLE[0]"},
    ],
)
def test_an_edit_that_changes_a_heuristic_is_refused_and_a_comment_is_not(files):
    def edit(number, comment=""):
        texts = files | {"mine.py": CENTER + files["mine.py"] + comment}
        write({name: text.replace("X", number) for name, text in texts.items()})

    edit("3")
    match(MINE)
    edit("3", "  # a comment")
    assert match(MINE, 3).games == 6
    edit("4")
    for pairs in (3, 4):
        with pytest.raises(InputError, match="was edited, and it now plays differently"):
            match(MINE, pairs)


def test_a_record_is_the_same_under_any_python_or_release():
    write({"mine.py": "def evaluate(board): return board[:, 3].sum() + 9 * board[-1, 0]\r\n"})
    record = record_of(player(MINE), CONNECT4)
    assert short_hash(record) == "344eb3516964b6ca"


def test_a_random_heuristic_is_the_files_that_it_reads():
    source = "import random\nown = random.Random()\n"
    source += "def weight(): return own.random() * int(open('w').read())"
    write({"mine.py": CENTER + source, "w": "1", "notes.py": ""}, "first")
    match("heuristic:first/mine.py:evaluate")
    shutil.move("first", "second")
    write({"notes.py": "edited"}, "second")
    assert match("heuristic:second/mine.py:evaluate", 3).games == 6
    write({"w": "2"}, "second")
    with pytest.raises(InputError, match="w was edited"):
        match("heuristic:second/mine.py:evaluate", 4)


def test_two_rivals_with_the_same_settings_never_share_a_stored_match(samples):
    new, old = (player(f"heuristic:versions/{one}/player.py:evaluate") for one in ("new", "old"))
    openings = book(CONNECT4, TUNING, 1, 0, None, False)
    assert len({Batch(CONNECT4, one, old, openings, 0).identity for one in (new, old)}) == 2


PYTHON = f"{sys.executable} -S"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("connectk:./e", {"e": "#!/bin/sh\n"}),
        ("connectk:sh w.sh", {"w.sh": "cd src && python3 e.py", "src/e.py": "# X"}),
        ("connectk:python3 -m mine", {"mine/__main__.py": "import mine.a", "mine/a.py": "# X"}),
        ("connectk:python3 e.py", {"e.py": "open('w.txt')", "w.txt": "1"}),
        ("connectk:env java -cp out my.AI", {"out/my/AI.class": "1", "out/my/B.class": "1"}),
        (f"connectk:{PYTHON} e.py --weights=w.txt", {"e.py": ENGINE, "w.txt": "1"}),
        (f"connectk:{PYTHON} e.py@option.book=w.txt", {"e.py": ENGINE, "w.txt": "1"}),
        ("kaggle:e.py", {"e.py": "import a\ndef agent(): pass", "a.py": "# X"}),
    ],
)
def test_an_engine_without_games_to_replay_is_its_files_wherever_they_are(command, files):
    def engine(folder):
        return make_player(command, CONNECT4, Limit(), Path(folder))

    write(files, "first")
    record = record_of(engine("first"), CONNECT4)
    shutil.move("first", "second")
    write({"notes.txt": "a", "other.py": "b"}, "second")
    assert change_in(engine("second"), CONNECT4, record) == ""
    last, text = files.popitem()
    write({last: text + "\n# edited"}, "second")
    assert f"{Path(last).name} was edited" in change_in(engine("second"), CONNECT4, record)


def test_an_engine_is_its_settings_but_not_its_name():
    write({"e.py": ""})
    options = ["", "time=1", "clock=9", "margin=0", "startup=1", "option.a=1", "option.a=2"]
    engines = [player(f"connectk:python3 e.py@name=a,{option}") for option in options]
    engines += [engines[0].with_values({"x": value}) for value in (1, 2)]
    engines.append(player("connectk:python3 e.py 4"))
    assert len({engine.identity for engine in engines}) == len(engines)
    same = player(f"connectk:python3 {Path('e.py').absolute()}@name=b,time=5000ms,dir=.")
    assert same.identity == engines[0].identity


def test_logs_are_no_part_of_an_engine():
    write({"e.py": "print(1, file=open('notes', 'a'), flush=True)\n" + ENGINE, "w.txt": "1"})
    write({"notes": "old", "rare.log": ""})
    record = record_of(player(f"connectk:{PYTHON} e.py notes rare.log w.txt"), CONNECT4)
    assert sorted(record["files"]) == ["e.py", "w.txt"]


def plays_differently(rival, game, games):
    return bool(change_in(rival, game, {"files": {}, "games": games}))


def recorded(rival, count=3):
    games, opponent, engines = [], player("random"), Engines()
    for seed in range(count):
        players = [opponent, rival] if seed % 2 else [rival, opponent]
        result = play_game(Position(CONNECT4, "44"), players, seed, engines, threading.Event())
        games.append(RecordedGame(encode_moves(result.position), 2, seed % 2, seed))
    engines.close()
    return games


@pytest.mark.slow
def test_replaying_finds_a_change_that_no_file_shows():
    write(
        {"a.py": "def agent(obs): return eval(open('rule').read())", "rule": "obs.board.index(0)"}
    )
    agent = player("kaggle:a.py")
    games = recorded(agent)
    assert not plays_differently(agent, CONNECT4, games)
    write({"rule": "6 if obs.step == 5 else obs.board.index(0)"})
    assert plays_differently(agent, CONNECT4, games)


def test_a_player_that_now_crashes_is_different():
    games = recorded(player(lambda p: p.legal_moves()[0]))
    crashing = player(lambda p: p.legal_moves()[0] if p.count < 5 else 1 / 0)
    assert plays_differently(crashing, CONNECT4, games)


@pytest.mark.parametrize("share", [1, 0.05])
def test_a_random_player_is_not_different(share):
    chance = random.Random(0)
    noisy = player(lambda p: chance.choice(p.legal_moves()[: 7 if chance.random() < share else 1]))
    assert not any(plays_differently(noisy, CONNECT4, recorded(noisy, 8)) for _ in range(10))


def test_a_player_that_uses_its_time_is_not_different(monkeypatch):
    games = recorded(player(lambda p: p.legal_moves()[0]))
    other = player(lambda p: p.legal_moves()[-1], Limit(time=30))
    assert plays_differently(other, CONNECT4, games)
    monkeypatch.setattr("tuning.players.games._TIMED_SHARE", 0)
    assert not plays_differently(other, CONNECT4, games)
