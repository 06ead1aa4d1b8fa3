"""A Kaggle ConnectX agent exported by ck-tuning. It needs only the standard library.

A position is a list of small state numbers: for each line, its pieces and its gap; for each square,
its content and the lines that cross there. The score is the sum of a table entry for each of them,
for each column's hot squares, and for a summary of those. The tuned weights are in the tables.
"""

import base64
import json
import time
import zlib
from functools import cache
from operator import add
from types import SimpleNamespace
from typing import Any

SHARE_OF_CLOCK = 0.6
WIN = 1 << 30


class Position:
    """Square 0 is at the bottom left, and squares count up each column."""

    def __init__(self, source: "Position | None" = None) -> None:
        width = tables().size[0]
        self.states: list[int] = (source.states if source else tables().empty_board)[:]
        self.heights: list[int] = source.heights[:] if source else [0] * width
        # For each seat and column, a bit for each row where that seat would complete a line.
        self.hot: list[list[int]] = (
            [masks[:] for masks in source.hot] if source else [[0] * width, [0] * width]
        )
        self.count: int = source.count if source else 0
        self.key: int = source.key if source else 0

    def drop(self, column: int, seat: int) -> "Position":
        data, after = tables(), Position(self)
        width, height, _ = data.size
        states, row = after.states, self.heights[column]
        square = column * height + row
        after.heights[column] += 1
        after.count += 1
        after.key |= 1 << 2 * square + seat
        states[2 * width * height + square] += 1 + seat
        for slot, step in data.squares[square]["steps"]:
            states[slot] = states[slot] + step & 0xFFFF
        for slot, start, squares in data.squares[square]["lines"]:
            if states[slot]:  # 0 is a dead line
                transition = data.transitions[start + seat * data.patterns + states[slot]]
                states[slot], gap_step, owner, crossing_step, hot_index = transition
                states[slot + 1] = states[slot + 1] + gap_step & 0xFFFF
                for other in squares if crossing_step else ():
                    states[2 * other + owner] = states[2 * other + owner] + crossing_step & 0xFFFF
                if hot_index >= 0:
                    hot_column, hot_row = divmod(squares[hot_index], height)
                    after.hot[seat][hot_column] |= 1 << hot_row
        for masks in after.hot:
            masks[column] &= ~(1 << row)
        return after

    def winning_columns(self, seat: int) -> list[int]:
        return [x for x, hot in enumerate(self.hot[seat]) if hot >> self.heights[x] & 1]

    def score(self, seat: int) -> int:
        """For the player in `seat`, in table units."""
        data = tables()
        scores = data.scores[seat][self.count % 2]
        total = sum(map(scores.__getitem__, map(add, data.first_states, self.states)))
        counters = clipped = 0
        for x, height in enumerate(self.heights):
            first, second, state = self.hot[0][x], self.hot[1][x], 0
            if either := first | second:
                row = (either & -either).bit_length() - 1
                state = (
                    (row * 3 + min(row - height, 2)) * 256
                    + (first >> row & 15)
                    + 16 * (second >> row & 15)
                )
            total += scores[data.first_column + state]
            counters += data.column_counters[state]
        for shift in range(0, 56, 8):
            clipped = 3 * clipped + min(counters >> shift & 255, 2)
        return total + scores[data.first_board + data.phase_states[self.count] + clipped]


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
