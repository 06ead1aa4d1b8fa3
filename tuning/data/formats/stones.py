"""What the formats of whole games share: stones that each stand on a line of the file."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ck_engine import Game, InputError, Position
from ck_engine.errors import located, quoted
from ck_engine.game import MAX_SIDE
from tuning.data.formats.base import Source, move_at
from tuning.data.record import Record, result_of


class Stone(NamedTuple):
    """The line of the file that plays it, and its square from 0 at the bottom left."""

    line: int
    column: int
    row: int


def gomoku_on(width: int, height: int, assumed: Game) -> Game:
    """The game of a file that gives only its size: the one assumed if it fits, or else Gomoku."""
    if (assumed.width, assumed.height) == (width, height):
        return assumed
    if max(width, height) > MAX_SIDE:
        raise InputError(f"the board is {width}x{height}, but sides go up to {MAX_SIDE}")
    return Game(width, height, min(5, max(width, height, 3)), gravity=False)


def play(position: Position, stone: Stone) -> Position:
    with located(f"line {stone.line}: move {position.count + 1}"):
        return position.play(move_at(position.game, stone.column, stone.row))


def place_stones(source: Source, record: Record, stones: Sequence[Stone], rules: str) -> None:
    """Give a record its moves and ending. `rules` names any that are not freestyle.

    A line that would have won in freestyle, but did not win in the file, cuts the game short.
    """
    game, position = record.game, Position(record.game)
    for stone in stones:
        if position.winning_lines and (rules or _has_overline(position)):
            break
        before, position = position, play(position, stone)
        square = stone.column * game.height + stone.row
        if before.cells[square] == position.cells[square]:
            raise InputError(f"line {stone.line}: in {game} no stone would land there; give --game")
    may_overline = not rules or ("renju" in rules.lower() and position.winner == 1)
    if position.count < len(stones) or (_has_overline(position) and not may_overline):
        position, record.result = position.history[-2], None
        source.notice(
            record.line,
            f"under {quoted(rules or 'exact five')} rules a line that wins in freestyle did not "
            "win, so the game is cut short before that line, and has no result",
        )
    elif rules:
        source.notice(record.line, f"rules {quoted(rules)} are read as freestyle")
    record.moves, record.ending = position.moves, result_of(position)


def _has_overline(position: Position) -> bool:
    """A row of more than K holds two winning lines that overlap."""
    pairs = combinations(position.winning_lines, 2)
    return any(len({*one} & {*other}) > 1 for one, other in pairs)
