"""Kaggle ConnectX agents, which kaggle_host.py runs in a process of their own."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ck_engine import Game, InputError, Move, Position
from ck_engine.errors import quoted
from ck_engine.game import to_rows
from ck_engine.players import Reply
from tuning.players.clock import Allowance, TimeControl
from tuning.players.drivers.base import Driver
from tuning.players.referee import CRASH, ForfeitError

_HOST = str(Path(__file__).with_name("kaggle_host.py"))


class Kaggle(Driver):
    usual_control = TimeControl(time=2.0, margin=60.0, banked=True, startup=10.0)
    lasts = "match"
    greets = True
    owns_output = False

    @staticmethod
    def plays(game: Game) -> bool:
        return game.gravity and not game.neutral

    @staticmethod
    def command(words: Sequence[str], folder: str | None) -> tuple[str, ...]:
        path = os.path.abspath(os.path.join(folder or "", os.path.expanduser(words[0])))
        if len(words) > 1 or not os.path.isfile(path):
            raise InputError(f"{quoted(' '.join(words))} is not a file")
        # -P keeps this folder, with its kaggle.py, off the agent's path. -u keeps its last words.
        return sys.executable, "-P", "-u", _HOST, path

    def new_game(self, game: Game, seed: int) -> None:
        # Imports take as long as ever, so a bank that was cut need not pay for them.
        self._call(seed=seed, load=self.control.margin < self.usual_control.margin)

    def ask(self, position: Position, allowance: Allowance) -> Reply:
        game = position.game
        observation = {
            "remainingOverageTime": _plain(allowance.grace),
            "step": position.count,
            "board": list(b"".join(to_rows(game, position.cells))),
            "mark": position.turn + 1,
        }
        configuration = {
            "episodeSteps": 1000,
            "actTimeout": _plain(allowance.seconds),
            "runTimeout": 1200,
            "columns": game.width,
            "rows": game.height,
            "inarow": game.k,
            "agentTimeout": _plain(self.control.margin),
            "timeout": _plain(allowance.seconds),
        }
        answer = self._call(observation=observation, configuration=configuration)
        if "raised" in answer:
            raise ForfeitError(CRASH, f"raised {answer['raised']}")
        if "invalid" in answer:
            raise InputError(f"it returned {quoted(answer['invalid'])}, not a plain int")
        return Reply(Move(answer["column"]))

    def _call(self, **request: object) -> dict[str, Any]:
        self.process.send(json.dumps(request) + "\n")
        # Python's own start-up can print, as through a sitecustomize module.
        while not (line := self.process.read_line()).startswith('{"host"'):
            pass
        return json.loads(line)["host"]


def _plain(seconds: float) -> float:
    """Kaggle gives whole seconds as ints."""
    return int(seconds) if seconds == int(seconds) else seconds
