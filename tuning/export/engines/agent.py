"""A Kaggle ConnectX agent. A board that it has no tables for borrows those of a large one.

A position's score is a sum of entries of one table, which holds the tuned weights. There is an
entry for

- each line of K squares, by what it holds;
- each empty square, by the lines that cross there and miss two pieces;
- each tuple, which is any few squares, by what they hold. Single squares are kept as tuples too,
  and so are gaps: the drops that would fill a line;
- each column, by its hot squares: those where a piece would complete a line;
- a summary of the columns, and the prospects: lines that zugzwang could complete.

An entry holds two scores for the first player, so that one addition sums both: the low 32 bits
apply when the first player is to move, and the rest when the second is.
"""

from __future__ import annotations

import base64
import math
import re
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations, combinations_with_replacement, takewhile
from operator import add
from typing import Any

# The most that a move may take. Kaggle's clock always holds too.
MAX_DEPTH = 1000
MAX_NODES = 1e15
MAX_SECONDS = 1e9

SHARE_OF_CLOCK = 0.85
# A move that is in doubt may also take this share of the bank, beyond a reserve for a slow machine.
SHARE_OF_BANK = 0.25
RESERVE_SECONDS = 6

# A win scores WIN minus the pieces on the board, so sooner is better. No evaluation comes near it.
WIN = 1 << 30

# Where each part of the table begins, and what its index is made of. Tuples follow the lines.
CROSSINGS = 0  # seat, odd row, lines that miss 2
SUMMARIES = CROSSINGS + (4 << 12)  # phase, traits seen twice, traits seen once
PROSPECTS = SUMMARIES + (3 << 14)  # each seat's count, five of those traits
COLUMNS = PROSPECTS + (9 << 10)  # lowest hot row, drops below it, hot squares
LINES = COLUMNS + 30 * 3 * 256  # kind of line, pattern
MISSING_TWO = 64  # what a line adds to a crossing's index


def read_numbers(chunks: list[str]) -> Iterator[int]:
    """Base 26, lowest digit first, the last a capital. 0, 1, 2, 3... stand for 0, -1, 1, -2..."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    digits = str.maketrans(letters + letters.upper(), 2 * "0123456789abcdefghijklmnop")
    for word in re.finditer("[a-z]*[A-Z]", "".join(takewhile(str.isalpha, chunks))):
        number = int(word[0].translate(digits)[::-1], 26)
        yield -(number + 1) // 2 if number % 2 else number // 2


def read_series(numbers: Iterator[int]) -> list[int]:
    """A series begins with its length. Each 0 in it is followed by how many zeros it stands for."""
    length, values = next(numbers), list[int]()
    while len(values) < length:
        value = next(numbers)
        values += [value] if value else [0] * next(numbers)
    return values


def read_list(numbers: Iterator[int]) -> list[int]:
    """A second series says, for each block of 32 numbers, how many blocks back its original is."""
    values = read_series(numbers)
    for block, distance in enumerate(read_series(numbers)):
        start = 32 * (block - distance)
        values[32 * block : 32 * block + 32] = values[start : start + 32]
    return values


class GridTables:
    """Everything that stays the same throughout a game.

    A square is 32 * column + row, from 0 at the bottom left. A move is 4 * square + 1 + seat. A
    line's pattern has a bit for each seat with a piece in it, then one for each filled square.
    """

    def __init__(self, width: int, height: int, k: int) -> None:
        self.width, self.height, self.k, self.area = width, height, k, width * height
        self.lines = [
            [32 * (x + i * across) + y + i * up for i in range(k)]
            for across, up in ((1, 0), (0, 1), (1, 1), (-1, 1))
            for x in range(width)
            for y in range(height)
            if 0 <= x + (k - 1) * across < width and y + (k - 1) * up < height
        ]
        # For each pattern of one player's pieces, the places of its empty squares.
        self.empty = [
            [i for i in range(k) if not pattern >> 2 + i & 1] if pattern & 3 in (1, 2) else []
            for pattern in range(4 << k)
        ]
        # For each move: lines and the bits that they gain, and tuples and what their entries gain.
        self.line_steps: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.tuple_steps: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for line, squares in enumerate(self.lines):
            for place, square in enumerate(squares):
                for piece in (1, 2):
                    self.line_steps[4 * square + piece].append((line, 4 << place | piece))
        self.scale = 1.0  # how many units of the table make one unit of the weights
        name = f"{width}x{height}k{k}"
        like = f"like {20 - self.area % 2}x{20 - height % 2}k{k}"
        places = [at for at, chunk in enumerate(TABLES) if chunk == like]
        if name in TABLES:
            self._read(TABLES.index(name), is_stand_in=False)
        elif places:
            self._read(min(places, key=self._distance), is_stand_in=True)
        else:
            notice = f"TeamAI has no weights for {name}, so it only counts open lines."
            print(notice, "Export it with that --game.", file=sys.stderr)
            self._count_open_lines()
        self._find_zugzwang_lines()

    def _distance(self, place: int) -> float:
        """From this board's area to the one that the weights at `place` were made for."""
        return abs(math.log(next(read_numbers(TABLES[place + 1 :])) / self.area))

    def _read(self, place: int, is_stand_in: bool) -> None:
        numbers = read_numbers(TABLES[place + 1 :])
        next(numbers)  # that area
        self.scale = math.ldexp(next(numbers), next(numbers))
        first_coarse, unit = next(numbers), next(numbers)

        def read_scores() -> list[int]:
            """Learned tuples come last, in coarser units."""
            both = list(map(add, read_list(numbers), [high << 32 for high in read_list(numbers)]))
            return both[:first_coarse] + [score * unit for score in both[first_coarse:]]

        # The agent may defend more in one seat. The second's scores are given as differences.
        first, differences = read_scores(), read_scores()
        self.scores = [first, list(map(add, first, differences))]
        self.column_traits = read_list(numbers)  # for each column entry, bits for the summary
        self.weighs_prospects = bool(next(numbers))
        entries, _, squares, gaps, self.empty_tuples = (read_list(numbers) for _ in range(5))
        self.line_entries = [entries[self._class_of(line)] for line in self.lines]
        for _ in range(next(numbers)):
            steps = self.tuple_steps[next(numbers)]
            steps += [(next(numbers), next(numbers)) for _ in range(next(numbers))]
        for cell in range(self.area if squares else 0):
            column, row = divmod(cell, self.height)
            entry = squares[self._ring(column, column) if is_stand_in else cell]
            self._add_tuple(entry, {4 * (32 * column + row) + piece: piece for piece in (1, 2)})
        if gaps and self.height <= gaps[1]:
            for line in self.lines:
                self._add_gap(line, *gaps)

    def _ring(self, one: int, other: int) -> int:
        """How far the middle of two columns is from the center, from 0 to 3."""
        return 4 * abs(one + other + 1 - self.width) // self.width

    def _class_of(self, line: list[int]) -> int:
        """Its place in a list by direction, row and ring."""
        direction = {32: 0, 1: 1}.get(line[1] - line[0], 2)
        return 4 * (30 * direction + line[0] % 32) + self._ring(line[0] // 32, line[-1] // 32)

    def _add_tuple(self, entry: int, change_by_move: dict[int, int]) -> None:
        for move, change in change_by_move.items():
            self.tuple_steps[move].append((len(self.empty_tuples), change))
        self.empty_tuples.append(entry)

    def _add_gap(self, line: list[int], entry: int, height: int) -> None:
        """By a line's count of each piece, the drops that would fill it, and its playable squares.

        The drops of vertical lines are numbered after all that other lines can need on `height`.
        """
        drop, is_vertical = self.k + 1, line[1] - line[0] == 1
        vertical = (self.k * height + 1) * drop
        per_piece = vertical + (height + 1) * drop
        tops = line[-1:] if is_vertical else line
        needed = [square for top in tops for square in range(top - top % 32, top + 1)]
        changes = {}
        for square in needed:
            change = (square + 1 in line) - (square in line) - drop
            changes[4 * square + 1] = change + (square in line) * per_piece * drop
            changes[4 * square + 2] = change + (square in line) * per_piece
        playable = sum(square % 32 == 0 for square in line)
        self._add_tuple(entry + is_vertical * vertical + drop * len(needed) + playable, changes)

    def _count_open_lines(self) -> None:
        """A line that holds only one player's pieces is worth their number squared."""
        scores = [0] * LINES
        for filled in range(1 << self.k):
            lead = bin(filled).count("1") ** 2 * (1 + (1 << 32))
            scores += [0, lead, -lead, 0]
        self.scores = [scores, scores]
        self.column_traits = [0] * (LINES - COLUMNS)
        self.weighs_prospects = False
        self.line_entries = [LINES] * len(self.lines)
        self.empty_tuples = []

    def _find_zugzwang_lines(self) -> None:
        """Sets of lines, as bits, for each square.

        They are the lines through it; those through it or a square above it; and of those, for
        each seat, the lines with such a square that zugzwang denies to the seat.
        """
        # The seat that gets a row's squares if the last column is filled in turns.
        given = [(self.area - self.height + row) % 2 for row in range(self.height)]
        self.rows_given = [0, 0]
        for row, seat in enumerate(given):
            self.rows_given[seat] |= 1 << row
        self.through, self.upward, *self.withheld = ([0] * 32 * self.width for _ in range(4))
        for line, squares in enumerate(self.lines):
            for square in squares:
                self.through[square] |= 1 << line
                for below in range(square - square % 32, square + 1):
                    self.upward[below] |= 1 << line
                    self.withheld[1 - given[square % 32]][below] |= 1 << line


def lowest_bit(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


class Grid:
    """A drop copies the position, and adds the differences of the entries that it changes."""

    def __init__(self, tables: GridTables, seat: int) -> None:
        """An empty board, scored for the agent in `seat`."""
        self.tables, self.scores = tables, tables.scores[seat]
        self.count = self.key = 0
        self.tops = [32 * column for column in range(tables.width)]  # the playable squares
        self.hot = [0, 0]  # for each seat, a bit for each empty square that would complete a line
        self.playable = sum(1 << square for square in self.tops)
        self.live = [(1 << len(tables.lines)) - 1] * 2
        self.patterns = [0] * len(tables.lines)
        self.tuples = tables.empty_tuples
        self.pending: list[tuple[int, int]] = []  # steps that the tuples have yet to take
        self.crossings = [0] * 64 * tables.width  # an entry, by [2 * square + seat]
        self.sum = sum(self.scores[entry] for entry in self.tuples + tables.line_entries)
        for bottom in self.tops:
            for row in range(tables.height):
                for side in (0, 1):
                    entry = CROSSINGS + (side << 13 | (tables.height - 1 - row) % 2 << 12)
                    self.crossings[2 * (bottom + row) + side] = entry
                    self.sum += self.scores[entry]

    def drop(self, column: int, seat: int) -> Grid:
        self._catch_up_tuples()
        tables, square = self.tables, self.tops[column]
        move = 4 * square + 1 + seat
        after = object.__new__(Grid)
        after.tables, after.scores, after.tuples = tables, self.scores, self.tuples
        after.count, after.key = self.count + 1, self.key | 1 << 2 * square + seat
        after.tops, after.live = self.tops[:], self.live[:]
        after.patterns, after.crossings = self.patterns[:], self.crossings[:]
        after.tops[column] += 1
        after.playable = self.playable + (1 << square)
        after.hot = [self.hot[0] & ~(1 << square), self.hot[1] & ~(1 << square)]
        after.live[1 - seat] &= ~tables.through[square]
        after.pending = tables.tuple_steps[move]
        first, second = self.crossings[2 * square : 2 * square + 2]
        after.sum = self.sum - self.scores[first] - self.scores[second]
        after._update_lines(tables.line_steps[move])
        return after

    def _catch_up_tuples(self) -> None:
        """Most positions are only scored, so tuples hear of a drop only when another follows."""
        if self.pending:
            self.sum += self._pending_gain()
            self.tuples = self.tuples[:]
            for target, change in self.pending:
                self.tuples[target] += change
            self.pending = []

    def _pending_gain(self) -> int:
        scores, tuples, gain = self.scores, self.tuples, 0
        for target, change in self.pending:
            entry = tuples[target]
            gain += scores[entry + change] - scores[entry]
        return gain

    def _update_lines(self, steps: list[tuple[int, int]]) -> None:
        tables, scores, patterns = self.tables, self.scores, self.patterns
        for line, bits in steps:
            before = patterns[line]
            if before & 3 == 3:
                continue  # it holds both players' pieces, so nothing matters any more
            after = patterns[line] = before | bits
            entries = tables.line_entries[line]
            self.sum += scores[entries + after] - scores[entries + before]
            if len(tables.empty[before]) == 2:
                self._cross(line, before, -MISSING_TWO, filled=bits >> 2)
            empty = tables.empty[after]
            if len(empty) == 2:
                self._cross(line, after, MISSING_TWO, filled=0)
            elif len(empty) == 1:
                self.hot[(after & 3) - 1] |= 1 << tables.lines[line][empty[0]]

    def _cross(self, line: int, pattern: int, change: int, filled: int) -> None:
        for place in self.tables.empty[pattern]:
            if not filled >> place & 1:
                at = 2 * self.tables.lines[line][place] + (pattern & 3) - 1
                entry = self.crossings[at]
                self.sum += self.scores[entry + change] - self.scores[entry]
                self.crossings[at] = entry + change

    def winning_squares(self, seat: int) -> int:
        return self.hot[seat] & self.playable

    def evaluate(self) -> int:
        """The score for the side to move, in the units of the table."""
        tables, scores = self.tables, self.scores
        total = self.sum + self._pending_gain()
        once = twice = 0  # the traits that one column has, and that two have
        hot = self.hot[0] | self.hot[1]
        while hot:
            # A column is seen from its lowest hot square, four rows up for each seat.
            square = lowest_bit(hot)
            column, row = divmod(square, 32)
            window = (self.hot[1] >> square & 15) << 4 | self.hot[0] >> square & 15
            index = (3 * row + min(square - self.tops[column], 2)) << 8 | window
            total += scores[COLUMNS + index]
            twice |= once & tables.column_traits[index]
            once |= tables.column_traits[index]
            hot &= -1 << 32 * (column + 1)
        total += scores[SUMMARIES + (3 * self.count // tables.area << 14 | twice << 7 | once)]
        if tables.weighs_prospects:
            prospects = 3 * self._count_prospects(0) + self._count_prospects(1)
            total += scores[PROSPECTS + (prospects << 10 | (twice & 31) << 5 | once & 31)]
        high = total + (1 << 31) >> 32
        return -high if self.count % 2 else total - (high << 32)

    def _count_prospects(self, seat: int) -> int:
        """Up to 2: the live lines whose empty squares zugzwang would all give to `seat`."""
        tables, lost, hot = self.tables, 0, self.hot[1 - seat]
        withheld = tables.withheld[seat]
        for top in self.tops:
            lost |= withheld[top]
        # The game never gets past a hot square that zugzwang gives to the opponent.
        while hot:
            square = lowest_bit(hot)
            if tables.rows_given[1 - seat] >> square % 32 & 1:
                lost |= tables.upward[square]
            hot &= hot - 1
        left = self.live[seat] & ~lost
        return bool(left) + bool(left & left - 1)

    def safe_columns(self) -> list[int]:
        """The drops after which the opponent might not win at once, best first."""
        me = self.count % 2
        if threats := self.winning_squares(1 - me):
            return [lowest_bit(threats) // 32]
        # Making hot squares comes first, and then the number of lines through the square.
        ranked = [
            (
                -(self.crossings[2 * top + me] >> 6 & 63),
                -len(self.tables.line_steps[4 * top + 1]),
                x,
            )
            for x, top in enumerate(self.tops)
            if top % 32 < self.tables.height and not self.hot[1 - me] >> top + 1 & 1
        ]
        return [column for _, _, column in sorted(ranked)]


class Search:
    """Negamax with alpha-beta pruning, deepened one move at a time.

    If some columns are `known` to keep the outcome, the choice is among those.
    """

    def __init__(self, root: Grid, depth: int, nodes: float, known: list[int]) -> None:
        self.root, self.max_nodes = root, nodes
        self.columns = [column for column in root.safe_columns() if column in known or not known]
        self.last_depth = min(depth, root.tables.area - root.count)
        self.deadline = float("inf")
        self.nodes = self.score = self.depth = 0
        # The transposition table: a position's depth, bounds on its score, and best column.
        self.memory: dict[int, tuple[int, int, int, int]] = {}

    def run(self, usual: float, latest: float) -> int:
        """The best column by the time `usual`; or by `latest`, while the choice is in doubt."""
        root, height = self.root, self.root.tables.height
        if wins := root.winning_squares(root.count % 2):
            self.depth, self.score = 1, WIN - root.count - 1
            return lowest_bit(wins) // 32
        columns = self.columns
        self.choice = (columns or [x for x, top in enumerate(root.tops) if top % 32 < height])[0]
        if len(columns) <= 1 and latest < float("inf"):
            return self.choice
        choices: list[int] = []
        for depth in range(1, self.last_depth + 1):
            self.deadline = latest if len(set(choices[-3:])) > 1 else usual
            try:
                self.score = self.negamax(root, depth, -WIN, WIN)
            except TimeoutError:
                break
            self.depth = depth
            choices.append(self.choice)
            # A game that ends within the depth searched cannot look any different deeper down.
            if abs(self.score) >= WIN - root.count - depth:
                break
        return self.choice

    def report(self) -> str:
        """What the search found, in the units of `ck analyze`. A forced move has no score."""
        tables, moves_to_end = self.root.tables, WIN - abs(self.score) - self.root.count
        score = f", score {self.score / tables.scale:+.4g}" if self.depth else ""
        if moves_to_end <= tables.area:
            score = f", score {'win' if self.score > 0 else 'loss'} in {moves_to_end}"
        return f"depth {self.depth}{score}, nodes {self.nodes}"

    def negamax(self, position: Grid, depth: int, alpha: int, beta: int) -> int:
        """The score for the side to move: exact between alpha and beta, and otherwise a bound."""
        self.nodes += 1
        if self.nodes > self.max_nodes or time.monotonic() > self.deadline:
            raise TimeoutError

        # 1. The end of the game, or of the search. Quiescence: a threat is always answered.
        me, soonest_win = position.count % 2, WIN - position.count - 1
        if position.count == position.tables.area:
            return 0
        if position.winning_squares(me):
            return soonest_win
        if depth <= 0 and not position.winning_squares(1 - me):
            return position.evaluate()

        # 2. Ask the table. Only the same depth settles a position, so it never changes a score.
        known_depth, lower, upper, best_column = self.memory.get(position.key, (None, 0, 0, -1))
        if known_depth == depth and (lower >= beta or lower == upper):
            return lower
        if known_depth == depth and upper <= alpha:
            return upper

        # 3. Search the moves. Those that are left out lose to the next move.
        best = -(soonest_win - 1)
        columns = self.columns if position is self.root else position.safe_columns()
        for column in sorted(columns, key=lambda other: other != best_column):
            score = -self.negamax(position.drop(column, me), depth - 1, -beta, -max(alpha, best))
            if score > max(alpha, best):
                best_column = column
                # The best move so far is searched first, so even an unfinished iteration counts.
                if position is self.root:
                    self.choice = column
            best = max(best, score)
            if best >= beta:
                break

        # 4. Remember the result.
        lower, upper = best if best > alpha else -WIN, best if best < beta else WIN
        self.memory[position.key] = (depth, lower, upper, best_column)
        return best


class Openings:
    """What is known of Connect Four. A board is its columns, as texts of 1 and 2 from the bottom.

    The table has a score for each position with up to eight pieces: 22 for a draw, and more if the
    player to move wins. The scores come by pile, which lists the pieces' columns, and then by the
    places of the second player's pieces in the pile. Of two mirror images it has one.
    """

    def __init__(self) -> None:
        self.table = zlib.decompress(base64.b64decode(OPENING_TABLE))
        self.colorings = [list(combinations(range(count), count // 2)) for count in range(9)]
        self.starts, size = {}, 0
        for count in range(9):
            for pile in combinations_with_replacement(range(7), count):
                if pile <= tuple(6 - column for column in reversed(pile)):
                    self.starts[pile] = size
                    size += len(self.colorings[count])
        # Later positions in which a search may lose the win, and the columns that keep it.
        self.corrections = dict(line.split() for line in CORRECTIONS.splitlines())

    def score(self, board: list[str]) -> int:
        """It is 0 if the game is over, or if no game reaches the board."""
        pile = tuple(column for column, pieces in enumerate(board) for _ in pieces)
        if pile not in self.starts:
            return self.score(board[::-1])
        coloring = tuple(place for place, piece in enumerate("".join(board)) if piece == "2")
        if coloring not in self.colorings[len(pile)]:
            return 0
        return self.table[self.starts[pile] + self.colorings[len(pile)].index(coloring)]

    def good_columns(self, board: list[str]) -> list[int]:
        """The columns that are known to keep a win or a draw."""
        count = len("".join(board))
        if count >= 8:
            as_given = self.corrections.get("/".join(board), "")
            mirrored = self.corrections.get("/".join(board[::-1]), "")
            return [int(digit) - 1 for digit in as_given] + [7 - int(digit) for digit in mirrored]
        if (score := self.score(board)) < 22:
            return []
        most_for_opponent, good = 22 if score == 22 else 21, []
        for column in range(7):
            after = board[:]
            after[column] += "12"[count % 2]
            if len(board[column]) < 6 and self.score(after) <= most_for_opponent:
                good.append(column)
        return good


@cache
def openings() -> Openings:
    return Openings()


def good_columns(observation: Any, tables: GridTables) -> list[int]:
    if not OPENING_TABLE or (tables.width, tables.height, tables.k) != (7, 6, 4):
        return []
    cells = "".join(map(str, observation["board"]))
    return openings().good_columns([cells[x::7][::-1].rstrip("0") for x in range(7)])


@cache
def tables_for(width: int, height: int, k: int) -> GridTables:
    return GridTables(width, height, k)


def read_board(observation: Any, configuration: Any) -> Grid:
    """From Kaggle's list of cells, top row first."""
    board, width, height = observation["board"], configuration["columns"], configuration["rows"]
    seat = (len(board) - board.count(0)) % 2
    position = Grid(tables_for(width, height, configuration["inarow"]), seat)
    for row in reversed(range(height)):
        for column in range(width):
            if mark := board[row * width + column]:
                position = position.drop(column, mark - 1)
    return position


def analyze(observation: Any, configuration: Any, depth: int) -> tuple[int, int]:
    """The score at a fixed depth, in the units of the table, and the number of nodes."""
    search = Search(read_board(observation, configuration), depth, float("inf"), [])
    search.run(float("inf"), float("inf"))
    return search.score, search.nodes


def seconds_in(settings: Any, key: str, default: float) -> float:
    value = settings.get(key)
    return value if isinstance(value, (int, float)) and math.isfinite(value) else default


# Kaggle calls the last function in the file.
def agent(observation: Any, configuration: Any) -> int:
    # The first call reads the tables, which the bank pays for.
    root = read_board(observation, configuration)
    known = good_columns(observation, root.tables)
    started = time.monotonic()
    usual = SHARE_OF_CLOCK * seconds_in(configuration, "actTimeout", 2)
    bank = max(seconds_in(observation, "remainingOverageTime", 0) - RESERVE_SECONDS, 0)
    latest = usual + SHARE_OF_BANK * bank
    search = Search(root, MAX_DEPTH, MAX_NODES, known)
    column = search.run(started + min(usual, MAX_SECONDS), started + min(latest, MAX_SECONDS))
    print(search.report(), file=sys.stderr)  # Kaggle keeps it in the agent's log
    return column


# Both are empty if the depth or the nodes are limited, so that such an agent measures its weights.
OPENING_TABLE = ""
CORRECTIONS = ""

# Each board's name, then the numbers that GridTables takes.
TABLES: list[str] = [
    # The export puts the tables here.
]
