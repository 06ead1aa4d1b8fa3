"""CodinGame's Connect 4: the C++ engine with that site's protocol, in 100,000 characters."""

import base64
import lzma
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from ck_engine import Game, InputError, Move, Position, Weights
from ck_engine.evaluation import Tables, tuples_of
from ck_engine.game import EMPTY, to_rows
from tuning.export import VENUES, cpp
from tuning.export.entry import Entry, Exported
from tuning.export.packing import pack
from tuning.export.proof import Executable, run_tool
from tuning.export.rounding import best_that_fit
from tuning.export.sources import source_of, write_proved

STEAL = -2
NO_ACTION = -1

_VENUE = VENUES["codingame"]
_GAME = Game.parse(_VENUE.games[0])
_USAGE = "Paste this file into the editor of CodinGame's Connect 4, and choose C++ there."
_WIDTH = 1000
_LZMA = {"id": lzma.FILTER_LZMA1, "lc": 3, "lp": 0, "pb": 0}  # as engines/cpp/unpack.h reads it
_TOKEN = re.compile(r"""(?m)^#.*|//.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+|[^\s\w"']""")


def export(entry: Entry, out: Path) -> Exported:
    entry = entry.covering(_VENUE.games)
    if others := [board.game for board in entry.boards if board.game != _GAME]:
        raise InputError(f"CodinGame plays only {_GAME}, not {others[0]}")
    (board,) = entry.boards
    code = cpp.one_file("unpack.h", "codingame.h")

    def source(weights: Weights) -> str:
        usage = f"{_USAGE}\nAfter any measurement above, its weights were rounded to fit"
        if weights.tuples and weights.tuples_fit(_GAME):
            kept, given = (np.count_nonzero(tuples_of(of)) for of in (weights, board.weights))
            usage += f",\nand it keeps {kept:,} of the {given:,} weights of tuples"
        return source_of(entry, code, f"{usage}.", _table_strings(weights), _minified)

    def fits(weights: Weights) -> bool:
        text = source(weights)
        return len(text) + text.count("\n") <= _VENUE.most_characters  # a line may end in CR LF

    weights = best_that_fit(board.weights, _GAME, fits)
    rounded = replace(entry, boards=(board._replace(weights=weights),))
    return write_proved(rounded, out, source(weights), ".cpp", build)._replace(usage=_USAGE)


def _table_strings(weights: Weights) -> list[str]:
    packed = lzma.compress(pack(Tables(weights, _GAME)).encode(), lzma.FORMAT_RAW, filters=[_LZMA])
    # Two question marks can begin a trigraph.
    text = base64.b85encode(packed, pad=True).decode().replace("?", ".")
    lines = [f'"{text[start : start + _WIDTH]}"' for start in range(0, len(text), _WIDTH)]
    return [f'"{_GAME}",unpack(', *lines, "),"]


@cache
def _minified(code: str) -> str:
    """C++ without its comments, and with only the spaces that keep two tokens apart."""
    lines, end = [""], 0
    for found in _TOKEN.finditer(code):
        token, was_apart, end = found[0], found.start() > end, found.end()
        if token.startswith("#"):
            lines += [token, ""]
        elif not token.startswith("//"):
            would_join = re.fullmatch(
                r"""[\w"']{2}|[-+*/&|<>=!:%^]{2}""", lines[-1][-1:] + token[0]
            )
            lines[-1] += " " + token if was_apart and would_join else token
            if token == ";" and len(lines[-1]) > _WIDTH:
                lines.append("")
    return "".join(f"{line}\n" for line in lines if line)


def format_turn(position: Position, own_id: int, index: int, last_action: int) -> str:
    """What the player with that id is told when it is to move."""
    marks = {EMPTY: ".", 1 + position.turn: str(own_id), 2 - position.turn: str(1 - own_id)}
    rows = ["".join(marks[piece] for piece in row) for row in to_rows(_GAME, position.cells)]
    actions = [move.column for move in position.legal_moves()] + [STEAL] * (index == 1)
    return "".join(f"{line}\n" for line in [index, *rows, len(actions), *actions, last_action])


class _Built(Executable):
    def answer(self, position: Position, own_id: int) -> str:
        """From a new process. Id 0 has the second seat after a steal, which takes a turn."""
        index = position.count + (own_id != position.turn)
        last_action = position.last_move.column if position.last_move else NO_ACTION
        turn = format_turn(position, own_id, index, last_action)
        return run_tool(self.command + self.hurry, f"{own_id} {1 - own_id}\n{turn}").strip()

    def quick_player(self, game: Game) -> Callable[[Position], Move]:  # type: ignore[override]
        return lambda position: Move(int(self.answer(position, 0)))


def build(source: Path) -> Executable:
    """The proof's games have no steal, so this offers one of each first piece."""
    built = cpp.build(source)
    program, columns = _Built(built.tool, built.command, built.hurry), range(_GAME.width)
    for column in columns:
        answer = program.answer(Position(_GAME).play(Move(column)), 1)
        if answer not in ("STEAL", *map(str, columns)):
            raise OSError(f"the export was not written: offered a steal, it answered {answer!r}")
    return program
