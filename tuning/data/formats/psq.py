"""Piskvork's saved games, with Gomocup's verdict on the last line. Rows count from the top."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ck_engine import InputError
from ck_engine.errors import located, quoted
from tuning.data.formats.base import Format, Source, numbered_lines, starts_like
from tuning.data.formats.stones import Stone, gomoku_on, place_stones
from tuning.data.record import DRAW, WIN_OF_SEAT, Record
from tuning.data.replay import squares_played

_HEADER = r"^[ \t\ufeff]*piskvorky +([0-9]{1,4}) *x *([0-9]{1,4})"
_MOVE = re.compile(r"(-?[0-9]{1,4}) *, *(-?[0-9]{1,4})(?: *, *(-?[0-9]{1,12}))?")
_VERDICT = re.compile(r"([012]) *, *([^\W\d].*)")
_OTHER_RULES = re.compile("standard|renju|caro", re.IGNORECASE)


@dataclass
class _SavedGame:
    """The lines that follow one header."""

    record: Record
    stones: list[Stone] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    verdict: int | None = None
    rules: str = ""
    is_past_moves: bool = False

    def add(self, number: int, line: str) -> None:
        game = self.record.game
        if found := _MOVE.fullmatch(line):
            if self.is_past_moves:
                raise InputError("a move follows a line that is not a move")
            if len(self.stones) > game.area:
                raise InputError("there are more moves than squares")
            self.stones.append(Stone(number, int(found[1]) - 1, game.height - int(found[2])))
            self.times.append(int(found[3] or 0))
        elif found := _VERDICT.fullmatch(line):
            self.verdict = int(found[1])
            self.rules = found[2] if _OTHER_RULES.search(found[2]) else ""
        elif re.match(r"-?[0-9]+ *,", line):
            raise InputError(f"a move is x,y,milliseconds, not {quoted(line)}")
        else:
            self.is_past_moves = True  # the engines' names, and a code that is not the result

    def finish(self, source: Source) -> Record:
        record, stones = self.record, self.stones
        squares = [(stone.column, stone.row) for stone in stones]
        ends_on_taken_square = bool(squares) and squares[-1] in squares[:-1]
        if ends_on_taken_square:
            stones = stones[:-1]
        place_stones(source, record, stones, self.rules)
        # Book moves take no time. If no move took any, the file says nothing about a book.
        record.opening = next((count for count, time in enumerate(self.times) if time), 0)
        record.is_forfeit = True  # Gomocup has no other way to win without a line
        if record.ending or record.count < len(stones):
            record.result = record.ending
        elif ends_on_taken_square:
            record.result = WIN_OF_SEAT[1 - len(stones) % 2]
        elif self.verdict == 0:
            record.result = DRAW
        elif self.verdict and all(self.times[record.opening :]):
            # 1 stands for whoever moved first after the opening.
            record.result = WIN_OF_SEAT[(record.opening + self.verdict - 1) % 2]
        elif self.verdict:
            source.notice(
                record.line,
                "the result is unknown: the verdict depends on the opening's length, "
                "which the times leave in doubt",
            )
        return record


def _read(source: Source) -> Iterator[Record]:
    saved = None
    for number, line in numbered_lines(source.text):
        line = line.strip()
        header = re.match(_HEADER, line, re.IGNORECASE)
        if header and saved:
            yield saved.finish(source)
        with located(f"line {number}"):
            if header:
                game = gomoku_on(int(header[1]), int(header[2]), source.game)
                saved = _SavedGame(Record(game, number, is_recorded=True))
            elif saved and line and not line.startswith("```"):
                saved.add(number, line)
    if not saved:
        raise InputError("has no header like 'Piskvorky 15x15, 11:11, 0'")
    yield saved.finish(source)


def write(record: Record) -> str:
    game, opening = record.game, record.opening
    lines = [f"Piskvorky {game.width}x{game.height}, 11:11, 0"]
    for count, (column, row) in enumerate(squares_played(record)):
        lines.append(f"{column + 1},{game.height - row},{0 if count < opening else 1}")
    lines.append("-1")
    if record.result == DRAW:
        lines.append("0,Freestyle")
    elif record.result:
        lines.append(f"{1 + (WIN_OF_SEAT.index(record.result) + opening) % 2},Freestyle")
    return "\n".join(lines) + "\n"


PSQ = Format(starts_like(_HEADER), _read)
