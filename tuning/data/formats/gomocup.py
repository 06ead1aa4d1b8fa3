"""Gomocup: Piskvork's saved games, and opening books in two notations. Rows count from the top."""

import re
from collections.abc import Iterator

from ck_engine import Game, InputError
from ck_engine.errors import located, quoted
from tuning.data.formats.base import (
    Format,
    Likeness,
    data_lines,
    gomoku_on,
    head,
    move_at,
    numbered_lines,
    one_record_a_line,
    place_stones,
    starts_like,
    yes_if,
)
from tuning.data.listed import DRAW, WIN_OF_SEAT, Listed
from tuning.data.replay import check, squares_played

_GOMOKU = Game.parse("gomoku")
_PSQ_HEADER = r"^[ \t]*piskvorky +([0-9]{1,4}) *x *([0-9]{1,4})"
_PSQ_MOVE = re.compile(r"(-?[0-9]{1,4}) *, *(-?[0-9]{1,4})(?: *, *(-?[0-9]{1,12}))?")
_PSQ_VERDICT = re.compile(r"([012]) *, *[^\W\d].*")
_OFFSET = re.compile(r"(-?[0-9]{1,2}) *, *(-?[0-9]{1,2})")
_OFFSETS = re.compile(rf"{_OFFSET.pattern}(?:[, ]+{_OFFSET.pattern})*,?")
_POS = re.compile(r"([a-z])([0-9]{1,2})")
_POSES = re.compile(rf"(?:{_POS.pattern})+")


def _read_psq(text: str, assumed: Game) -> Iterator[Listed]:
    listed: Listed | None = None
    moves: list[tuple[int, int, int, int]] = []
    verdict, is_past_moves = None, False
    for number, line in numbered_lines(text):
        line = line.strip()
        header = re.match(_PSQ_HEADER, line, re.IGNORECASE)
        if header and listed:
            yield _finished(listed, moves, verdict)
        with located(f"line {number}"):
            if header:
                listed = Listed(gomoku_on(int(header[1]), int(header[2]), assumed), number)
                moves, verdict, is_past_moves = [], None, False
            elif not listed or not line or line.startswith("```"):
                continue
            elif found := _PSQ_MOVE.fullmatch(line):
                if is_past_moves:
                    raise InputError("a move follows a line that is not one")
                moves.append((number, int(found[1]), int(found[2]), int(found[3] or 1)))
            elif found := _PSQ_VERDICT.fullmatch(line):
                verdict = int(found[1])
            elif re.match(r"-?[0-9]+ *,", line):
                raise InputError(f"a move is x,y,milliseconds, not {quoted(line)}")
            else:
                is_past_moves = True  # the engines' names, and a code that is not the result
    if not listed:
        raise InputError("has no header like 'Piskvorky 15x15, 11:11, 0'")
    yield _finished(listed, moves, verdict)


def _finished(
    listed: Listed, moves: list[tuple[int, int, int, int]], verdict: int | None
) -> Listed:
    """`moves` holds each one's line, x, y and milliseconds."""
    game, squares = listed.game, [(x, y) for _, x, y, _ in moves]
    forfeited = bool(moves) and squares[-1] in squares[:-1]
    if forfeited:
        moves = moves[:-1]
    place_stones(listed, [(number, x - 1, game.height - y) for number, x, y, _ in moves])
    check([listed])
    # Book moves take no time. If no move took any, the file says nothing about a book.
    listed.opening = next((count for count, move in enumerate(moves) if move[3]), 0)
    if listed.ending:
        listed.result = listed.ending
    elif forfeited:
        listed.result = WIN_OF_SEAT[1 - len(moves) % 2]
    elif verdict is not None:  # 1 stands for whoever moved first after the opening
        listed.result = WIN_OF_SEAT[(listed.opening + verdict - 1) % 2] if verdict else DRAW
    return listed


def write_psq(listed: Listed) -> str:
    game, opening = listed.game, listed.opening
    lines = [f"Piskvorky {game.width}x{game.height}, 11:11, 0"]
    for count, (column, row) in enumerate(squares_played(listed)):
        lines.append(f"{column + 1},{game.height - row},{0 if count < opening else 1}")
    lines.append("-1")
    if listed.result == DRAW:
        lines.append("0,Freestyle")
    elif listed.result:
        lines.append(f"{1 + (WIN_OF_SEAT.index(listed.result) + opening) % 2},Freestyle")
    return "\n".join(lines) + "\n"


def _book_game(assumed: Game) -> Game:
    return _GOMOKU if assumed.gravity else assumed


def _offset_likeness(text: str, game: Game) -> Likeness:
    lines = [line for line in head(text) if _OFFSETS.fullmatch(line)]
    if lines and (not game.gravity or any("-" in line for line in lines)):
        return Likeness.YES
    in_pairs = any(re.match(r"[0-9]+,[0-9]+, [0-9]|0,0$", line) for line in lines)
    return Likeness.OR_MOVES if in_pairs else Likeness.NO


def _read_offsets(text: str, assumed: Game) -> Iterator[Listed]:
    return one_record_a_line(data_lines(text), _book_game(assumed), _fill_in_offsets)


def _fill_in_offsets(listed: Listed, line: str) -> None:
    if not _OFFSETS.fullmatch(line):
        raise InputError("an opening is pairs of offsets from the center, like 0,0, 1,-1")
    game = listed.game
    column, row = game.width // 2, game.height - 1 - game.height // 2
    offsets = _OFFSET.findall(line)
    listed.moves = " ".join([move_at(game, column + int(x), row - int(y)) for x, y in offsets])


def _pos_likeness(text: str, game: Game) -> Likeness:
    """Our own moves stand apart. They may be packed too, so this is for Gomocup's boards only."""
    lines = [line.lower() for line in head(text) if re.match(r"[a-zA-Z][0-9]", line)]
    packed = all(map(_POSES.fullmatch, lines)) and any(len(line) > 3 for line in lines)
    book = _book_game(game)
    return yes_if(packed and book.k == 5 and book.width == book.height >= 15)


def _read_pos(text: str, assumed: Game) -> Iterator[Listed]:
    return one_record_a_line(data_lines(text), _book_game(assumed), _fill_in_pos)


def _fill_in_pos(listed: Listed, line: str) -> None:
    if not _POSES.fullmatch(line.lower()):
        raise InputError("an opening is squares with nothing between them, like h8i7f11")
    game, squares = listed.game, _POS.findall(line.lower())
    listed.moves = " ".join(
        [move_at(game, ord(letter) - ord("a"), game.height - int(row)) for letter, row in squares]
    )


PSQ = Format("a Piskvork game", starts_like(_PSQ_HEADER), _read_psq)
OFFSET = Format("Gomocup openings as offsets", _offset_likeness, _read_offsets)
POS = Format("Gomocup openings with rows from the top", _pos_likeness, _read_pos)
