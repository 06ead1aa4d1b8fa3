"""The rules of a game, and the lines of its board.

Squares are numbered up each column, so with gravity the next square is the one above:

    2 5 8
    1 4 7
    0 3 6
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral

from ck_engine.errors import InputError, quoted, unknown

EMPTY, FIRST, SECOND, NEUTRAL, THIRD = range(5)
PIECE_OF_SEAT = (FIRST, SECOND, THIRD)
MAX_SIDE = 20
MAX_K = 10

Line = tuple[int, ...]

_NAMES = {
    "connect4": "7x6k4",
    "connectfour": "7x6k4",
    "tictactoe": "3x3k3nogravity",
    "gomoku": "15x15k5nogravity",
    "2c2": "8x72c2",
    "2connect2": "8x72c2",
}
_FORM = re.compile(r"([0-9]{1,4})x([0-9]{1,4})(?:(2c2)|(?:k=?([0-9]{1,4}))?(nogravity)?)")


@dataclass(frozen=True)
class Game:
    """A board and its rules. `neutral` makes it 2-Connect-2.

    >>> Game.parse("connect4")
    Game(width=7, height=6, k=4, gravity=True, neutral=False)
    >>> str(Game(9, 7, 5, gravity=False))
    '9x7k5-nogravity'
    """

    width: int
    height: int
    k: int = 4
    gravity: bool = True
    neutral: bool = False

    def __post_init__(self) -> None:
        for name in ("width", "height", "k"):
            if not isinstance(getattr(self, name), Integral):
                raise InputError("a game's width, height and K must be whole numbers")
            object.__setattr__(self, name, int(getattr(self, name)))  # NumPy's may overflow
        shortest = 4 if self.neutral else 3
        if not (shortest <= self.width <= MAX_SIDE and shortest <= self.height <= MAX_SIDE):
            raise InputError(f"game {self}: sides must be from {shortest} to {MAX_SIDE}")
        if not 3 <= self.k <= MAX_K:
            raise InputError(f"game {self}: K must be from 3 to {MAX_K}")
        if self.k > max(self.width, self.height):
            raise InputError(f"game {self}: a line of {self.k} does not fit on the board")
        if self.neutral and not (self.gravity and self.k == 4):
            raise InputError("2-Connect-2 has gravity and lines of four")

    @classmethod
    def parse(cls, text: "str | Game") -> "Game":
        """Read `7x6k4`, `9x7k5-nogravity`, `8x7-2c2` or a name such as `gomoku`."""
        if isinstance(text, Game):
            return text
        spaced = str(text).lower().replace("\N{MULTIPLICATION SIGN}", "x")
        compact = re.sub(r"[\s_-]", "", spaced)
        found = _FORM.fullmatch(_NAMES.get(compact, compact))
        if not found and compact[:1].isalpha():
            raise unknown("game", text, ["connect4", "tictactoe", "gomoku", "2c2", "7x6k4"])
        # Dropping the separators must not turn "7x1 6" into 7x16.
        if not found or re.search(r"[0-9][\s_-]+(?!2c2)[0-9]", spaced):
            raise InputError(
                f"cannot read game {quoted(text)}; write it like 7x6k4, 9x7k5-nogravity or 8x7-2c2"
            )
        width, height, neutral, k, no_gravity = found.groups()
        return cls(int(width), int(height), int(k or 4), not no_gravity, bool(neutral))

    def __str__(self) -> str:
        size = f"{self.width}x{self.height}"
        if self.neutral:
            return f"{size}-2c2"
        return f"{size}k{self.k}" + ("" if self.gravity else "-nogravity")

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def rules(self) -> str:
        """What stays the same across sizes and K. Weights carry over only within it."""
        if self.neutral:
            return "2-Connect-2"
        return "Connect-K with gravity" if self.gravity else "Connect-K without gravity"


@lru_cache(maxsize=64)
def lines(game: Game, length: int | None = None) -> tuple[Line, ...]:
    """Every straight run of K (or `length`) squares. Each runs upward, or else left to right."""
    reach = (length or game.k) - 1
    return tuple(
        tuple((x + i * dx) * game.height + y + i * dy for i in range(reach + 1))
        for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1))
        for x in range(game.width)
        for y in range(game.height)
        if 0 <= x + reach * dx < game.width and y + reach * dy < game.height
    )


@lru_cache(maxsize=64)
def lines_through(game: Game) -> tuple[tuple[Line, ...], ...]:
    """For each square, the lines that hold it."""
    through: list[list[Line]] = [[] for _ in range(game.area)]
    for line in lines(game):
        for square in line:
            through[square].append(line)
    return tuple(map(tuple, through))


def completed_by(game: Game, pieces: list[int]) -> int:
    """The piece whose owner wins with a line that holds `pieces`, or EMPTY."""
    if not game.neutral:
        return pieces[0] if pieces.count(pieces[0]) == game.k else EMPTY
    if pieces.count(NEUTRAL) != 2:
        return EMPTY
    return next((piece for piece in (FIRST, SECOND) if pieces.count(piece) == 2), EMPTY)
