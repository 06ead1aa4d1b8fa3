"""The numbers in a heuristic's files: which are chosen, and how they play and are written."""

from pathlib import Path

import pytest

import tuning
from ck_engine import Game, InputError, Limit
from tuning.heuristics.literals import Sources
from tuning.players import make_player
from tuning.study.prepare import prepare

GAME = Game.parse("5x4k4")
FILES = {
    "adapter.py": "from bot import Bot\ndef evaluate(board):\n    return Bot().rate(board%3, 2)\n",
    "settings.py": 'SIZE, THEM = 4, 2\nWORTH = {"left": 1, "right": -2.5}  # é\nUNUSED = 7\n',
    "bot.py": """\ufeffimport numpy as np
from settings import SIZE, THEM, WORTH as W
FLOOR = np.array([0, 3, 40, 3, 0])
DOUBLED = 2 * FLOOR
class Bot:
    def __init__(self):
        self.top = 6
    def rate(self, board, them):
        own = board == 3 - them
        score = 9 + own[SIZE - 1] @ DOUBLED + self.top * own[0].sum()
        if own.sum() > 20:
            score += 1000
        score += W["left"] * own[:, 0].sum() + W["right"] * own[:, 4].sum()
        return score - 5 * (board[:, 2] == THEM).sum()
""".replace("\n", "\r\n"),
}
SMALL = {"heuristic": "adapter.py:evaluate", "game": "5x4k4", "games": 100, "depth": 2}


@pytest.fixture(autouse=True)
def files():
    for name, text in FILES.items():
        Path(name).write_bytes(text.encode())


def scores(player):
    return list(make_player(player, GAME, Limit()).scores_in(GAME))


def test_the_weights_are_chosen_and_shown_and_any_number_can_be_added_or_bounded(caplog):
    given = {"top": {"min": 0, "max": 7}, "rate_5": {"min": 2, "max": 30}}
    tables = prepare(tuning.Study(parameters=given, **SMALL)).settings["parameters"]
    assert {name: table["start"] for name, table in tables.items()} == {
        **{"FLOOR_1": 3, "FLOOR_2": 40, "FLOOR_3": 3, "bot_1": 2, "top": 6},
        **{"rate_5": 20, "rate_9": 5, "WORTH_left": 1, "WORTH_right": -2.5},
    }
    assert "settings.py, line 2: WORTH_right = -2.5, from -10 to -0.312" in caplog.text
    assert "bot.py, line 7: top = 6, from 0 to 7" in caplog.text
    with pytest.raises(InputError, match="unknown parameter 'UNUSED'"):
        prepare(tuning.Study(parameters={"UNUSED": {"min": 0}}, **SMALL))


def test_tuned_numbers_go_into_copies_that_play_as_the_run_does(ck):
    held = {name: {"step": 0} for name in ("bot_1", "FLOOR_1", "FLOOR_2", "FLOOR_3", "top")}
    held["WORTH_left"] = {"start": 300.5, "min": -900, "max": 900, "step": 400}
    study = tuning.Study(parameters=held, optimizer="spsa", confirmation_games=400, **SMALL)
    run = tuning.tune(study.replace(games=600), "run", workers=1)
    assert "Against the built-in player tuned, the result scores -" in run.verdict
    assert "give a folder" in ck.refuses("export", "run", "--out", "one.py")
    ck.json("export", "run", "--out", "copy")
    values = run.parameters
    changes = {
        "settings.py": ('1, "right": -2.5', '{WORTH_left}, "right": {WORTH_right}'),
        "bot.py": ("- 5 *", "- {rate_9} *"),
    }
    assert {path.name for path in Path("copy").glob("*.py")} == set(changes)
    for name, (old, new) in changes.items():
        wanted = FILES[name].replace(old, new.format(**values))
        assert Path("copy", name).read_bytes() == wanted.encode()
    Path("copy/adapter.py").write_text(FILES["adapter.py"])
    assert scores("heuristic:copy/adapter.py:evaluate") == scores("run")
    assert scores("run") != scores("heuristic:adapter.py:evaluate")
    assert ck.json("tune", "run/study.toml", "--out", "run")["compiled"] is True

    rows = ck.json("ablate", "run", "--pairs", 20, "--workers", 1)["ablations"]
    removed = {row["family"]: row["elo"] for row in rows}
    assert set(removed) == {"rate_9", "WORTH_left", "WORTH_right"}
    swept = tuning.sweep(run, "WORTH_left", [0, values["WORTH_left"]], pairs=20, workers=1)
    assert removed["WORTH_left"] == swept.elo[0] != swept.elo[1] == 0


def test_what_a_file_derives_from_a_number_follows_it():
    changed = scores("heuristic:adapter.py:evaluate@FLOOR_2=-1.5")
    Path("bot.py").write_bytes(FILES["bot.py"].replace("40", "-1.5").encode())
    assert changed == scores("heuristic:adapter.py:evaluate")


def test_a_rewritten_file_keeps_its_encoding_and_its_meaning():
    source = "# coding: latin-1\ndef f(n): return len('é') + 3 ** n -2\n"
    Path("old.py").write_bytes(source.encode("latin-1"))
    sources = Sources([Path("old.py")], "f")
    (content,) = sources.rewritten((one, -4) for one in sources.literals.values()).values()
    assert content.decode("latin-1") == source.replace("3 ** n -2", "(-4) ** n --4")
