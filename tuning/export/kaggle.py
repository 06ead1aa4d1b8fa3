"""A Kaggle ConnectX submission: engines/agent.py with the tables filled in."""

import runpy
from collections.abc import Callable, Sequence
from pathlib import Path

from ck_engine import Game, InputError, Move, Position
from ck_engine.game import to_rows
from tuning.export import sources
from tuning.export.entry import Entry, Exported, check_file_name
from tuning.export.ownership import stamped
from tuning.export.proof import MOVE_MILLISECONDS, Question, write_proven


def export(entry: Entry, out: Path) -> Exported:
    check_file_name(out, ".py")
    for board in entry.boards:
        if not board.game.gravity or board.game.neutral:
            raise InputError(f"Kaggle plays Connect-K with gravity, not {board.game}")
    entry = entry.covering(["7x6k4"])
    usage = [
        "Submit this file as it is. It needs only the standard library of Python 3.9 or later."
    ]
    items = []
    for name, lines in sources.table_lines(entry):
        items += [f'"{name}": """', *lines, '""",']
    code = sources.with_settings(sources.read_source("agent.py"), entry)
    code = sources.with_tables(code, items)
    source = stamped(sources.header(entry, "#", usage) + code, "#")
    return write_proven(entry, source, out, build, "agent.py")


class Agent:
    """An exported file, loaded into this process."""

    tool = "Python"

    def __init__(self, source: Path) -> None:
        self._names = runpy.run_path(str(source))

    def analyze(self, questions: Sequence[Question]) -> list[tuple[int, int]]:
        analyze = self._names["analyze"]
        return [analyze(_board(it), _configuration(it.game), depth) for it, depth in questions]

    def quick_player(self, game: Game) -> Callable[[Position], Move]:
        def move(position: Position) -> Move:
            return Move(self._names["agent"]({"board": _board(position)}, _configuration(game)))

        return move


def build(source: Path, folder: Path) -> Agent:
    return Agent(source)


def _board(position: Position) -> list[int]:
    return list(b"".join(to_rows(position.game, position.cells)))


def _configuration(game: Game) -> dict[str, float]:
    seconds = MOVE_MILLISECONDS / 1000
    return {"columns": game.width, "rows": game.height, "inarow": game.k, "actTimeout": seconds}
