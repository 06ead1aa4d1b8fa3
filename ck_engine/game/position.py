"""An immutable position that knows its legal moves and its result."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ck_engine.errors import InputError, located, quoted
from ck_engine.game.drawing import Scene, draw_svg, draw_text
from ck_engine.game.notation import PIECE_LETTERS, Move, parse_board, parse_moves, to_rows
from ck_engine.game.rules import (
    EMPTY,
    NEUTRAL,
    PIECE_OF_SEAT,
    Game,
    Line,
    completed_by,
    lines,
    lines_through,
)


class Position:
    """A board, whose turn it is (seat 0 moves first), and the moves that led there.

    >>> position = Position("connect4", "4453")
    >>> position.play("6")
    Position('7x6k4', '4 4 5 3 6')
    >>> position == Position("connect4", board=position.board)
    True
    >>> Position("tictactoe", "a1 b1 a2 b2 a3").winner
    0
    """

    __slots__ = ("cells", "game", "last_move", "players", "previous", "turn", "winning_lines")

    game: Game
    cells: bytes
    turn: int
    players: int
    previous: "Position | None"
    last_move: Move | None
    winning_lines: tuple[Line, ...]

    def __new__(
        cls,
        game: Game | str,
        moves: str | Iterable[Move] = (),
        *,
        board: str | None = None,
        players: int = 2,
    ) -> "Position":
        game = Game.parse(game)
        if players != 2 and (players != 3 or game.neutral or board is not None):
            raise InputError("a game has two players, or three in Connect-K from an empty board")
        cells = bytes(game.area) if board is None else parse_board(game, board)
        position = set_up(game, cells, players=players)
        _check_ending(position)
        for number, move in enumerate(
            parse_moves(game, moves) if isinstance(moves, str) else moves
        ):
            with located(f"move {number + 1}"):
                position = position.play(move)
        return position

    @property
    def count(self) -> int:
        """The number of pieces on the board."""
        return self.game.area - self.cells.count(EMPTY)

    @property
    def is_over(self) -> bool:
        return bool(self.winning_lines) or EMPTY not in self.cells

    @property
    def winner(self) -> int | None:
        """The winner's seat. None during play, in a draw, or if both players completed a line."""
        owners = {_owner(self.game, self.cells, line) for line in self.winning_lines}
        return PIECE_OF_SEAT.index(owners.pop()) if len(owners) == 1 else None

    @property
    def history(self) -> list["Position"]:
        """Every position from the start to this one."""
        positions = [self]
        while positions[-1].previous is not None:
            positions.append(positions[-1].previous)
        return positions[::-1]

    @property
    def moves(self) -> str:
        """The moves played, as text."""
        return " ".join(str(position.last_move) for position in self.history[1:])

    @property
    def board(self) -> str:
        """The board as text, top row first."""
        rows = to_rows(self.game, self.cells)
        return "/".join("".join(PIECE_LETTERS[piece] for piece in row) for row in rows)

    def legal_moves(self) -> list[Move]:
        game = self.game
        if self.is_over:
            return []
        if not game.gravity:
            empty = [square for square, piece in enumerate(self.cells) if piece == EMPTY]
            return [Move(*divmod(square, game.height)) for square in empty]
        tops = self.cells[game.height - 1 :: game.height]
        kinds = (False, True) if game.neutral else (False,)
        return [
            Move(column, None, neutral)
            for column, top in enumerate(tops)
            for neutral in kinds
            if top == EMPTY
        ]

    def play(self, move: Move | str) -> "Position":
        """The position after `move`. An illegal move raises InputError."""
        if isinstance(move, str):
            parsed = list(parse_moves(self.game, move))
            if len(parsed) != 1:
                raise InputError(f"{quoted(move)} is not one move")
            move = parsed[0]
        elif not isinstance(move, Move):
            raise InputError(f"a move is a Move, or text like '4' or 'h8', not {quoted(move)}")
        square = self.square_of(move)
        cells = bytearray(self.cells)
        cells[square] = NEUTRAL if move.neutral else PIECE_OF_SEAT[self.turn]
        turn = (self.turn + 1) % self.players
        after = _make(self.game, bytes(cells), turn, self.players, lines_through(self.game)[square])
        after.previous, after.last_move = self, move
        return after

    def square_of(self, move: Move) -> int:
        """The index in `cells` that a legal move fills."""
        game = self.game
        if self.is_over:
            raise InputError(f"cannot play {move}: the game is over")
        if move.neutral and not game.neutral:
            raise InputError(f"cannot play {move}: only 2-Connect-2 has neutral pieces")
        if (move.row is None) != game.gravity:
            raise InputError(f"cannot play {move}: a move names a row only without gravity")
        if not (0 <= move.column < game.width and 0 <= (move.row or 0) < game.height):
            raise InputError(f"cannot play {move}: it is off the {game.width}x{game.height} board")
        bottom = int(move.column) * game.height
        if move.row is None:
            square = self.cells.find(EMPTY, bottom, bottom + game.height)
            if square < 0:
                raise InputError(f"cannot play {move}: the column is full")
            return square
        if self.cells[bottom + int(move.row)] != EMPTY:
            raise InputError(f"cannot play {move}: the square is taken")
        return bottom + int(move.row)

    def hot_squares(self, seat: int) -> set[int]:
        """The empty squares where one piece would complete a line for `seat`."""
        piece = PIECE_OF_SEAT[seat]
        hot: set[int] = set()
        for line in lines(self.game):
            held = [self.cells[square] for square in line if self.cells[square]]
            fillers = (piece, NEUTRAL) if len(held) == self.game.k - 1 else ()
            if any(completed_by(self.game, [*held, filler]) == piece for filler in fillers):
                hot.update(square for square in line if not self.cells[square])
        return hot

    def _identity(self) -> tuple[Game, bytes, int]:
        return self.game, self.cells, self.turn

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __getnewargs_ex__(self) -> tuple[tuple[str, ...], dict[str, Any]]:
        start = self.history[0]
        options: dict[str, Any] = {"board": start.board} if start.count else {}
        if self.players != 2:
            options["players"] = self.players
        return (str(self.game), self.moves), options

    def __getstate__(self) -> None:
        """Copies are rebuilt from text: following the chain of positions would recurse deeply."""

    def __repr__(self) -> str:
        arguments, options = self.__getnewargs_ex__()
        words = [repr(argument) for argument in arguments if argument]
        words += [f"{name}={value!r}" for name, value in options.items()]
        return f"Position({', '.join(words)})"

    def __str__(self) -> str:
        return as_text(self)

    def _repr_svg_(self) -> str:
        return as_svg(self)


def as_svg(
    position: Position, marked: Collection[int] = (), labels: Mapping[int, str] | None = None
) -> str:
    """`marked` squares are highlighted, and `labels` are short texts to write on squares."""
    seats = () if position.is_over else range(position.players)
    hot_squares = [position.hot_squares(seat) for seat in seats]
    title = f"{position.game} {position.moves}"
    return draw_svg(_scene(position), hot_squares, title, marked, labels or {})


def as_text(position: Position, color: bool = False) -> str:
    return draw_text(_scene(position), color)


def describe_result(position: Position) -> str:
    """How a finished game ended."""
    if position.winner is not None:
        name = ("first", "second", "third")[position.winner]
        return f"The {name} player ({PIECE_LETTERS[PIECE_OF_SEAT[position.winner]]}) wins."
    if position.winning_lines:
        return "A tie: one move completed a line for both players."
    return "A draw."


def _scene(position: Position) -> Scene:
    numbers = {
        after.previous.square_of(after.last_move): after.count
        for after in position.history
        if after.previous is not None and after.last_move is not None
    }
    return Scene(position.game, position.cells, position.winning_lines, numbers)


def set_up(game: Game, cells: bytes, turn: int | None = None, players: int = 2) -> Position:
    """A position without a history. The turn follows from the number of pieces unless given."""
    if game.gravity:
        for column in range(game.width):
            pile = cells[column * game.height : (column + 1) * game.height]
            if EMPTY in pile.rstrip(bytes([EMPTY])):
                raise InputError(f"a piece floats in column {column + 1}")
    count = game.area - cells.count(EMPTY)
    turn = count % players if turn is None else turn
    return _make(game, cells, turn, players, lines(game) if count else ())


def _check_ending(position: Position) -> None:
    """Refuse a board with lines that the last move cannot have completed all at once."""
    game, cells = position.game, position.cells
    if not position.winning_lines:
        return
    for square in set.intersection(*map(set, position.winning_lines)):
        is_covered = game.gravity and (square + 1) % game.height and cells[square + 1]
        if cells[square] in (PIECE_OF_SEAT[1 - position.turn], NEUTRAL) and not is_covered:
            return
    cause = "both players have a line" if position.winner is None else "play went on after a win"
    raise InputError(f"no game can reach this board: {cause}")


def _make(game: Game, cells: bytes, turn: int, players: int, changed: Iterable[Line]) -> Position:
    position = object.__new__(Position)
    position.game, position.cells, position.turn, position.players = game, cells, turn, players
    position.previous = position.last_move = None
    position.winning_lines = tuple(line for line in changed if _owner(game, cells, line))
    return position


def _owner(game: Game, cells: bytes, line: Line) -> int:
    if cells[line[0]] == EMPTY or cells[line[-1]] == EMPTY:
        return EMPTY
    return completed_by(game, [cells[square] for square in line])
