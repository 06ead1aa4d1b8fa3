"""A Kaggle ConnectX submission: engines/agent.py with the tables filled in."""

import base64
import io
import runpy
import zlib
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from pathlib import Path

from ck_engine import Game, InputError, Move, Position
from ck_engine.game import opening_scores_and_columns, to_rows
from tuning.export import VENUES
from tuning.export.entry import Entry, Exported
from tuning.export.proof import MOVE_MILLISECONDS, Question
from tuning.export.sources import ENGINES, read_source, write_source

_CORRECTIONS = ENGINES / "corrections.txt"  # from experiments/kaggle_corrections.py


def export(entry: Entry, out: Path) -> Exported:
    for board in entry.boards:
        if not board.game.gravity or board.game.neutral:
            raise InputError(f"Kaggle plays Connect-K with gravity, not {board.game}")
    usage = "Submit this file as it is. It needs only the standard library of Python 3.9 or later."
    code = read_source("agent.py")
    if not (entry.limit.depth or entry.limit.nodes):
        scores, _ = opening_scores_and_columns()
        table = base64.encodebytes(zlib.compress(scores)).decode()
        texts = {"OPENING_TABLE": table, "CORRECTIONS": _CORRECTIONS.read_text()}
        for name, text in texts.items():
            code = code.replace(f'{name} = ""', f'{name} = """\\\n{text}"""')
    return write_source(entry.covering(VENUES["kaggle"].games), out, code, ".py", usage, Agent)


class Agent:
    """An exported file, loaded into this process."""

    tool = "Python"

    def __init__(self, source: Path) -> None:
        self._names = runpy.run_path(str(source))

    def analyze(self, questions: Sequence[Question]) -> list[tuple[int, int]]:
        return [self._names["analyze"](*_request(position), depth) for position, depth in questions]

    def quick_player(self, game: Game) -> Callable[[Position], Move]:
        def move(position: Position) -> Move:
            with redirect_stderr(io.StringIO()):  # where it reports each search
                return Move(self._names["agent"](*_request(position)))

        return move


def _request(position: Position) -> tuple[dict[str, list[int]], dict[str, float]]:
    """As much of Kaggle's observation and configuration as the agent reads."""
    game, seconds = position.game, MOVE_MILLISECONDS / 1000
    size = {"columns": game.width, "rows": game.height, "inarow": game.k}
    return {"board": list(b"".join(to_rows(game, position.cells)))}, size | {"actTimeout": seconds}
