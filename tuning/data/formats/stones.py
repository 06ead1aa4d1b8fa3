"""What .psq and SGF share: a board's size and its stones, played under one of Gomoku's rules."""

from collections.abc import Sequence
from typing import NamedTuple

from ck_engine import Game, InputError
from ck_engine.errors import quoted
from ck_engine.game import MAX_SIDE
from tuning.data.formats.base import Source, move_at
from tuning.data.record import Record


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


def place_stones(source: Source, record: Record, stones: Sequence[Stone], rules: str) -> None:
    """Give a record its moves, as far as its `rules` agree with freestyle, which has no name here.

    A line that would have won in freestyle, but did not win in the file, cuts the game short.
    """
    count, length = _first_line(stones, record.game.k)
    is_overline, goes_on = length > record.game.k, count < len(stones)
    white_wins_renju = "renju" in rules.lower() and count % 2 == 0
    if rules:
        is_cut = goes_on or (is_overline and not white_wins_renju)
    else:
        is_cut = goes_on and is_overline and not record.game.gravity
    if is_cut:
        stones, record.result = stones[: count - 1], None
        source.notice(
            record.line,
            f"under {quoted(rules or 'exact five')} rules a line that wins in freestyle did not "
            "win, so the game is cut short before that line, and has no result",
        )
    elif rules:
        source.notice(record.line, f"rules {quoted(rules)} are read as freestyle")
    record.moves = " ".join(_words(record.game, stones))
    record.move_lines = tuple(stone.line for stone in stones)


def _first_line(stones: Sequence[Stone], k: int) -> tuple[int, int]:
    """The number of stones up to the first row of K or more, and the length of that row."""
    own: tuple[set[tuple[int, int]], ...] = (set(), set())
    for count, (_, column, row) in enumerate(stones, start=1):
        squares = own[count % 2]
        squares.add((column, row))
        lengths = []
        for right, up in ((1, 0), (0, 1), (1, 1), (1, -1)):
            ahead = behind = 1
            while (column + ahead * right, row + ahead * up) in squares:
                ahead += 1
            while (column - behind * right, row - behind * up) in squares:
                behind += 1
            lengths.append(ahead + behind - 1)
        if max(lengths) >= k:
            return count, k if k in lengths else max(lengths)
    return len(stones), 0


def _words(game: Game, stones: Sequence[Stone]) -> list[str]:
    words, heights = [], [0] * game.width
    for line, column, row in stones:
        try:
            words.append(move_at(game, column, row))
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        if game.gravity and row != heights[column]:
            raise InputError(f"line {line}: in {game} a stone would not land there; give --game")
        heights[column] += 1
    return words
