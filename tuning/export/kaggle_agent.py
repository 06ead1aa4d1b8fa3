"""A Kaggle ConnectX agent exported by ck-tuning. It needs only the standard library.

Each line has two codes, for its pieces and for its gap, to which a drop adds fixed steps. The score
is the sum of a table entry for each code of a live line, for each square, for the lines that cross
there, for each column's hot squares, for a summary of those, and for the lines that zugzwang could
complete. The tables hold the tuned weights.
"""

import base64
import json
import time
import zlib
from copy import copy
from functools import cache
from itertools import compress
from operator import add, not_
from types import SimpleNamespace
from typing import Any

SHARE_OF_CLOCK = 0.6
WIN = 1 << 30
ZUGZWANGS = 3**5  # the last five digits of the summary count odd and even hot columns


class Position:
    """Square 0 is at the bottom left, and squares count up each column."""

    def __init__(self) -> None:
        width, height, _ = tables().size
        self.codes: list[int] = tables().empty_board  # pattern and gap, line by line
        self.live = [set(range(len(tables().lines)))] * 2
        self.pieces, self.heights = [0] * (width * height), [0] * width
        # For each seat and column, a bit for each row where that seat would complete a line.
        self.hot = [[0] * width, [0] * width]
        self.count = self.key = 0

    def drop(self, column: int, seat: int) -> "Position":
        data, after = tables(), copy(self)
        height = data.size[1]
        square = column * height + self.heights[column]
        after.pieces, after.heights, after.live = self.pieces[:], self.heights[:], self.live[:]
        after.hot = [masks[:] for masks in self.hot]
        after.pieces[square] = 1 + seat
        after.heights[column] += 1
        after.count += 1
        after.key |= 1 << 2 * square + seat
        after.codes = list(map(add, self.codes, data.steps[square][seat]))
        after.live[1 - seat] = self.live[1 - seat] - lines_through(square)
        for line in after.live[seat] & lines_through(square):
            empty = data.empty_squares[after.codes[2 * line]]
            if len(empty) == 1:
                hot_column, hot_row = divmod(data.lines[line][empty[0]], height)
                after.hot[seat][hot_column] |= 1 << hot_row
        return after

    def winning_columns(self, seat: int) -> list[int]:
        return [x for x, hot in enumerate(self.hot[seat]) if hot >> self.heights[x] & 1]

    def score(self, seat: int) -> int:
        """For the player in `seat`, in table units."""
        entries = self._line_entries() + self._square_entries() + self._column_entries()
        return sum(map(tables().scores[seat][self.count % 2].__getitem__, entries))

    def _line_entries(self) -> list[int]:
        live, codes, first = self.live[0] | self.live[1], self.codes, tables().first_entries
        return [first[line] + codes[2 * line] for line in live] + [
            codes[2 * line + 1] for line in live
        ]

    def _square_entries(self) -> list[int]:
        data = tables()
        entries = [data.first_square + 4 * at + piece for at, piece in enumerate(self.pieces)]
        for seat, live in enumerate(self.live):
            crossings = [both[seat] for both in data.crossings]
            for line in live:
                empty = data.empty_squares[self.codes[2 * line]]
                for index in empty if len(empty) == 2 else ():
                    crossings[data.lines[line][index]] += 1
            entries += compress(crossings, map(not_, self.pieces))
        return entries

    def _column_entries(self) -> list[int]:
        data, entries, once, twice = tables(), [], 0, 0
        for first, second, height in zip(*self.hot, self.heights):  # noqa: B905 (older Pythons)
            if either := (first | second) >> height:
                drops = (either & -either).bit_length() - 1
                row = height + drops
                window = (first >> row & 15) + 16 * (second >> row & 15)
                state = (row * 3 + min(drops, 2)) * 256 + window
                entries.append(data.first_column + state)
                twice |= once & data.column_counters[state]
                once |= data.column_counters[state]
        counted = data.counter_states[once] + data.counter_states[twice]
        prospects = (3 * self._prospects(0) + self._prospects(1)) * ZUGZWANGS + counted % ZUGZWANGS
        return [*entries, data.board_entries[self.count] + counted, data.first_prospect + prospects]

    def _prospects(self, seat: int) -> int:
        """Up to 2: the lines that need only squares that zugzwang would give to `seat`."""
        data, given = tables(), set()
        width, height, _ = data.size
        for x, (bottom, theirs) in enumerate(zip(self.heights, self.hot[1 - seat])):  # noqa: B905
            for y in range(bottom, height):
                if (width * height - height + y) % 2 == seat:
                    given.add(x * height + y)
                elif theirs >> y & 1:
                    break
        count = 0
        for line in self.live[seat]:
            empty = data.empty_squares[self.codes[2 * line]]
            count += bool(empty) and all(data.lines[line][index] in given for index in empty)
        return min(count, 2)


class Search:
    def __init__(self, seat: int, deadline: float) -> None:
        self.seat, self.deadline = seat, deadline
        self.best_moves: dict[int, int] = {}
        width, self.height, _ = tables().size
        self.area = width * self.height
        self.order = sorted(range(width), key=lambda x: abs(2 * x + 1 - width))

    def negamax(self, position: Position, depth: int, alpha: int, beta: int) -> int:
        """The score for the side to move. Forced replies are searched beyond `depth`."""
        if time.monotonic() > self.deadline:
            raise TimeoutError
        me = position.count % 2
        if position.count == self.area:
            return 0
        if position.winning_columns(me):
            return WIN - position.count - 1
        threats = position.winning_columns(1 - me)
        if depth <= 0 and not threats:
            return position.score(self.seat) * (1 if me == self.seat else -1)
        moves = threats[:1] or [x for x in self.order if position.heights[x] < self.height]
        moves.sort(key=lambda x: x != self.best_moves.get(position.key))
        best = -WIN
        for column in moves:
            score = -self.negamax(position.drop(column, me), depth - 1, -beta, -max(alpha, best))
            if score > best:
                best, self.best_moves[position.key] = score, column
            if best >= beta:
                break
        return best

    def choose(self, root: Position) -> int:
        """Deepen until the clock or the game runs out; play the last finished iteration's move."""
        urgent = root.winning_columns(self.seat) or root.winning_columns(1 - self.seat)
        move = (urgent or [x for x in self.order if root.heights[x] < self.height])[0]
        for depth in () if urgent else range(1, self.area - root.count + 1):
            try:
                score = self.negamax(root, depth, -WIN, WIN)
            except TimeoutError:
                break
            move = self.best_moves[root.key]
            if abs(score) >= WIN - root.count - depth:
                break
        return move


def read_board(board: list[int]) -> Position:
    """From Kaggle's list of cells, top row first."""
    width, height, _ = tables().size
    position = Position()
    for row in reversed(range(height)):
        for column in range(width):
            if mark := board[row * width + column]:
                position = position.drop(column, mark - 1)
    return position


def evaluate(board: list[int], mark: int) -> float:
    """The engine's static score of a board for player 1 or 2, in the units of the weights."""
    return read_board(board).score(mark - 1) / tables().scale


@cache
def lines_through(square: int) -> set[int]:
    return {line for line, squares in enumerate(tables().lines) if square in squares}


@cache
def tables() -> SimpleNamespace:
    return SimpleNamespace(**json.loads(zlib.decompress(base64.b64decode(TABLES))))


# JSON, compressed.
TABLES = ""


# Kaggle calls the last function in the file.
def agent(observation: Any, configuration: Any) -> int:
    deadline = time.monotonic() + SHARE_OF_CLOCK * configuration.get("actTimeout", 2)
    if [configuration[key] for key in ("columns", "rows", "inarow")] != tables().size:
        raise ValueError("this agent was exported for {}x{} with K={}".format(*tables().size))
    return Search(observation["mark"] - 1, deadline).choose(read_board(observation["board"]))
