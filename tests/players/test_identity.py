"""When two players are the same player."""

import os
import random
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ck_engine import Game, Limit, Position, Weights, family
from ck_engine.game import encode_moves
from tuning.players import (
    Engines,
    RecordedGame,
    identity_of,
    make_player,
    play_game,
    plays_differently,
)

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


def defined(source):
    namespace = {"__name__": "__main__"}
    exec("import functools, random, numpy as np\n" + source, namespace)
    return namespace["move"]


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


FUNCTIONS = [
    "def move(p): return X",
    "def move(p): return [X for _ in 'a']",
    "def move(p, depth=X): return depth",
    "def move(p, *, depth=X): return depth",
    "def move(p): return 'a' in {'a', 'b', 'c', 'X'}",
    "def make(depth): return lambda p: depth\nmove = make(X)",
    "DEPTH = {'a', 'b', 'c', X}\ndef move(p): return DEPTH",
    "def helper(): return move and X\ndef move(p): return helper()",
    "@functools.cache\ndef helper(): return X\ndef move(p): return helper()",
    "move = functools.partial(lambda depth, p: depth, X)",
    "move = functools.partial(lambda p, depth: depth, depth=X)",
    "W = np.zeros(9999); W[5000] = X\ndef move(p): return W",
    "class A:\n def __init__(self): self.depth = X\n def go(self, p): self.depth\nmove = A().go",
    "class A:\n depth = X\n def __call__(self, p): return self.depth\nmove = A()",
    "class A:\n def deep(self): return X\nclass B(A):\n def go(self): self.deep()\nmove = B().go",
    "class A:\n __slots__ = ['w']\n def __call__(self): self.w\nmove = A(); move.w = [X]",
    "class A:\n def train(self): self.w[0] = X\n def __call__(self): self.w\n"
    "move = A(); move.w = [0]; move.train()",
    "w = [X]\ndef move(p): copy = list(w); copy[0] += 1",
    "from ck_engine import *\nw = Weights('connect4', {'paths.missing3': X})\n"
    "move = Searcher('connect4', w).search",
]


@pytest.mark.parametrize("source", FUNCTIONS)
def test_a_function_is_its_code_and_its_data(source):
    one, again, other = (
        player(defined(text)).identity
        for text in (
            source.replace("X", "1"),
            "\n\n" + source.replace("X", "1"),
            source.replace("X", "5"),
        )
    )
    assert one == again != other


def test_a_function_has_the_same_identity_in_another_process():
    functions = [source.replace("X", "1") for source in FUNCTIONS[:-1]]
    script = (
        "from tuning.players import identity_of\n"
        f"for source in {functions}:\n"
        "    names = {'__name__': '__main__'}\n"
        "    exec('import functools, numpy as np\\n' + source, names)\n"
        "    print(identity_of(names['move']))"
    )
    variables = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert printed.split() == [identity_of(defined(source)) for source in functions]


@pytest.mark.parametrize(
    "source",
    [
        "calls = 0\ndef move(p):\n global calls; calls += 1",
        "def make(n=0):\n def move(p):\n  nonlocal n; n += 1\n return move\nmove = make()",
        "seen = []\ndef move(p): seen.append(p)",
        "calls = [0]\ndef move(p): calls[0] += 1",
        "def move(p, memo={}): memo[p] = 1",
        "TABLE = {}\ndef note(table, p): table[p] = 1\ndef move(p): note(TABLE, p)",
        "def move(p): move.calls += 1\nmove.calls = 0",
        "chance = random.Random(1)\ndef move(p): chance.random()",
        "@functools.cache\ndef helper(p): pass\ndef move(p): helper(p)",
        "class A:\n def __init__(self): self.memo = {}\n def __call__(self, p): self.note(p)\n"
        " def note(self, p): known = self.memo; known[p] = self.last = p\nmove = A()",
    ],
)
def test_what_a_function_writes_is_not_its_identity(source):
    move = defined(source)
    before = identity_of(move)
    move(Position(CONNECT4))
    assert identity_of(move) == before


def test_a_function_includes_the_modules_of_its_user(monkeypatch):
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    identities = set()
    for depth in (1, 2):
        write({"my_helper.py": f"DEPTH = {depth}\ndef deep(): return DEPTH"})
        identities.add(identity_of(defined("def move(p): import my_helper")))
        identities.add(identity_of(defined("import my_helper\nmove = lambda p: my_helper.deep()")))
        del sys.modules["my_helper"]
    assert len(identities) == 4


PYTHON = f"{sys.executable} -S"


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("connectk:./e", {"e": "#!/bin/sh\n"}),
        ("connectk:nice ./e", {"e": "#!/bin/sh\n"}),
        (f"connectk:{PYTHON} e", {"e": ENGINE}),
        (f"connectk:{PYTHON} e", {"e": "import a\n" + ENGINE, "a.py": ""}),
        ("connectk:./wrap.sh e.py", {"wrap.sh": "#!/bin/sh", "e.py": ""}),
        ("connectk:sh -c 'python3 e.py'", {"e.py": ""}),
        ("connectk:sh a/w.sh", {"a/w.sh": 'python3 "$(dirname "$0")/my e.py"', "a/my e.py": ""}),
        ("connectk:sh w.sh", {"w.sh": "cd src && exec python3 e.py", "src/e.py": ""}),
        (
            "connectk:python3 a/e.py",
            {"a/e.py": "from b import c", "a/b/c.py": "from . import d", "a/b/d.py": ""},
        ),
        ("connectk:python3 -m mine", {"mine.py": ""}),
        ("connectk:python3 -m mine", {"mine/__main__.py": "import mine.a", "mine/a.py": ""}),
        (
            "connectk:env java -cp out my.AI",
            {"out/my/AI.class": "\1my/AI$1\1", "out/my/AI$1.class": ""},
        ),
        ("connectk:env node e.js", {"e.js": "require('./lib/a')", "lib/a.js": ""}),
        (f"connectk:{PYTHON} e.py --weights=w.txt", {"e.py": ENGINE, "w.txt": "1"}),
        (f"connectk:{PYTHON} e.py run@depth=2", {"e.py": ENGINE, "run/weights.json": "1"}),
        (f"connectk:{PYTHON} e.py@option.book=w.txt", {"e.py": ENGINE, "w.txt": "1"}),
        ("kaggle:e.py", {"e.py": "def agent(): import a", "a.py": ""}),
    ],
)
def test_an_engine_is_its_files_wherever_they_are(command, files):
    def identity(folder):
        return make_player(command, CONNECT4, Limit(), Path(folder)).identity

    write(files, "first")
    shutil.copytree("first", "second")
    write({"notes.txt": "a", "other.py": "b"}, "second")
    before = identity("first")
    assert identity("second") == before
    last, text = files.popitem()
    write({last: text + "\n# edited"}, "first")
    assert identity("first") != before


def test_an_engine_is_its_settings_but_not_its_name():
    write({"e.py": ""})
    options = ["", "time=1", "clock=9", "margin=0", "startup=1", "option.a=1", "option.a=2"]
    engines = [player(f"connectk:python3 e.py@name=a,{option}") for option in options]
    engines += [engines[0].with_values({"x": value}) for value in (1, 2)]
    engines.append(player("connectk:python3 e.py 4"))
    assert len({engine.identity for engine in engines}) == len(engines)
    same = player(f"connectk:python3 {Path('e.py').absolute()}@name=b,time=5000ms,dir=.")
    assert same.identity == engines[0].identity


@pytest.mark.parametrize("command", [f"{PYTHON} e.py notes rare.log w.txt", "sh wrap.sh"])
def test_logs_are_no_part_of_an_engine(command):
    write({"e.py": "print(1, file=open('notes', 'a'), flush=True)\n" + ENGINE, "w.txt": "1"})
    write({"wrap.sh": f"{PYTHON} e.py notes 2>>errors"})
    before = player(f"connectk:{command}").identity
    for text in ("a", "bb"):
        write(dict.fromkeys(["notes", "rare.log", "errors"], text))
        assert player(f"connectk:{command}").identity == before


@pytest.mark.parametrize("name", ["log_odds.txt", "weights.log2.csv", "move-log-probs"])
def test_weights_that_sound_like_a_log_are_part_of_an_engine(name):
    write({"e.py": ENGINE, name: "1"})
    before = player(f"connectk:{PYTHON} e.py {name}").identity
    write({name: "2"})
    assert player(f"connectk:{PYTHON} e.py {name}").identity != before


@pytest.mark.parametrize(
    ("folder", "code"),
    [
        ("lib", '"lib"'),
        ("bot/a/b", "os.path.join(os.path.dirname(__file__), 'a', 'b')"),
        ("bot/lib", 'f"{HERE}/lib"'),
        ("lib", 'str(Path(__file__).parent.parent / "lib")'),
    ],
)
def test_modules_from_a_changed_path_are_part_of_an_engine(folder, code):
    write({"bot/e.py": f"import sys\nsys.path.insert(0, {code})\nimport rules"})
    write({"rules.py": "A = 1"}, folder)
    before = player(f"connectk:{PYTHON} bot/e.py").identity
    write({"rules.py": "A = 2"}, folder)
    assert player(f"connectk:{PYTHON} bot/e.py").identity != before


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
    chance = random.Random(0)
    games = recorded(player("random"))
    crashing = player(lambda p: chance.choice(p.legal_moves()) if p.count < 5 else 1 / 0)
    assert plays_differently(crashing, CONNECT4, games)
    assert not plays_differently(player("tuned"), CONNECT4, games)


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
