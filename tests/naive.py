"""Slow, obvious versions of what the kernel does, written against the plain rules only."""

from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np

from ck_engine.evaluation.families import BUILT_IN

NEUTRAL = 3
WIN = 1e12


@cache
def runs_of(game, length):
    runs = [
        [(x + i * dx, y + i * dy) for i in range(length)]
        for dx, dy in ((1, 0), (0, 1), (1, 1), (-1, 1))
        for x in range(game.width)
        for y in range(game.height)
    ]
    return [
        run for run in runs if all(0 <= x < game.width and 0 <= y < game.height for x, y in run)
    ]


class Sight:
    """A position, square by square, as one seat sees it."""

    def __init__(self, position, seat):
        self.game = game = position.game
        self.position, self.seat = position, seat
        self.at = {
            (x, y): position.cells[x * game.height + y]
            for x in range(game.width)
            for y in range(game.height)
        }
        self.heights = [
            sum(self.at[x, y] > 0 for y in range(game.height)) for x in range(game.width)
        ]
        self.lines = [line for line in runs_of(game, game.k) if self.is_live(line)]

    def is_live(self, line):
        held = [self.at[square] for square in line]
        if 2 - self.seat in held:
            return False
        return not self.game.neutral or max(held.count(self.seat + 1), held.count(NEUTRAL)) <= 2

    def empties(self, line):
        return [square for square in line if not self.at[square]]

    def gap(self, line):
        drops = [y + 1 - self.heights[x] for x, y in self.empties(line)]
        return max(drops, default=0) if line[0][0] == line[1][0] else sum(drops)

    def is_playable(self, square):
        return not self.game.gravity or self.heights[square[0]] == square[1]

    def is_odd(self, row):
        return self.game.gravity and (self.game.height - 1 - row) % 2 == 1

    def hot(self, neutral=None):
        """Hot squares: all, or those that do or do not need a neutral piece."""
        return {
            self.empties(line)[0]
            for line in self.lines
            if len(self.empties(line)) == 1
            and neutral
            in (None, self.game.neutral and [self.at[cell] for cell in line].count(NEUTRAL) == 1)
        }

    def ring(self, x, y):
        across = abs(2 * x + 1 - self.game.width) / self.game.width
        up = 0 if self.game.gravity else abs(2 * y + 1 - self.game.height) / self.game.height
        return int(4 * max(across, up))


class Group(SimpleNamespace):
    """Stands in for a group of states, with one entry for each that is on the board."""

    def __init__(self, entries, example):
        entries = list(entries)
        super().__init__(
            **{key: np.array([entry[key] for entry in [example, *entries]])[1:] for key in example}
        )
        self.count = len(entries)

    def __len__(self):
        return self.count

    def feature(self, name, values, meaning="", guess=0):
        return name, float(np.broadcast_to(values, self.count).sum())


def line_group(me, lines, length):
    def entry(line):
        (x0, y0), (x1, y1) = line[0], line[-1]
        rows = [y * me.game.gravity for _, y in line]
        return {
            "horizontal": y0 == y1,
            "vertical": x0 == x1,
            "diagonal": x0 != x1 and y0 != y1,
            "row": rows[0],
            "ring": me.ring((x0 + x1) / 2, (y0 + y1) / 2),
            "own": [me.at[cell] == me.seat + 1 for cell in line],
            "neutral": [me.at[cell] == NEUTRAL for cell in line],
            "empty": [not me.at[cell] for cell in line],
            "missing": len(me.empties(line)),
            "odd": [me.is_odd(row) for row in rows],
        }

    return Group(map(entry, lines), entry([(0, 0)] * length))


def gap_group(me):
    def entry(line):
        return {
            "vertical": line[0][0] == line[1][0],
            "gap": me.gap(line),
            "playable": sum(map(me.is_playable, me.empties(line))),
            "missing": len(me.empties(line)),
            "neutrals": sum(me.at[cell] == NEUTRAL for cell in line),
        }

    return Group(map(entry, me.lines), entry([(0, 0)] * 2))


def square_group(me):
    def entry(square):
        x, y = square
        around = [(x + a, y + b) for a in (-1, 0, 1) for b in (-1, 0, 1) if a or b]
        neighbors = 0 if me.game.gravity else sum(me.at.get(cell, 0) > 0 for cell in around)
        return {"own": me.at[square] == me.seat + 1, "ring": me.ring(x, y), "neighbors": neighbors}

    return Group(map(entry, me.at), entry((0, 0)))


def crossing_group(me):
    started = [me.empties(line) for line in me.lines if len(me.empties(line)) < me.game.k]
    counts = Counter((square, len(empties)) for empties in started for square in empties)

    def entry(square):
        return {
            "odd": me.is_odd(square[1]),
            "missing2": counts[square, 2],
            "missing3": counts[square, 3] * (not me.game.gravity),
        }

    return Group(map(entry, me.empties(me.at)), entry((0, 0)))


def column_entries(me, other):
    kinds = {
        "own": me.hot(),
        "other": other.hot(),
        "own_neutral": me.hot(True),
        "other_neutral": other.hot(True),
    }
    span = 2 if me.game.neutral else 4

    def entry(x, row):
        windows = {kind: [(x, row + i) in hot for i in range(span)] for kind, hot in kinds.items()}
        return {"row": row, "odd": me.is_odd(row), "drops": min(row - me.heights[x], 2), **windows}

    either = kinds["own"] | kinds["other"]
    lowest = [(x, min(y for a, y in either if a == x)) for x in {x for x, _ in either}]
    return [entry(*square) for square in lowest], entry(0, 0)


def board_group(me, other, closer):
    counts = Counter()
    counts["own_ready"], counts["other_ready"] = (
        sum(map(side.is_playable, side.hot())) for side in (me, other)
    )
    for column in column_entries(me, other)[0] if me.game.gravity else ():
        openers, closers = (
            (column["other"], column["own"]) if closer else (column["own"], column["other"])
        )
        idle_below = False
        for above, (opener, closes) in enumerate(zip(openers, closers, strict=True)):
            odd = me.is_odd(column["row"] + above)
            idle = opener and not closes and not odd
            closes, idle_below = closes and not idle_below, idle
            if (opener or closes) and not idle:
                owner = "shared" if opener and closes else "opener" if opener else "closer"
                counts[f"odd_{owner}" if odd else "even_closer"] += 1
                break
    names = "own_ready other_ready odd_opener odd_closer odd_shared even_closer"
    entry = {name: min(counts[name], 2) for name in names.split()}
    entry["phase"] = 1 + min(3 * me.position.count // me.game.area, 2)
    return Group([entry], entry)


def prospect_group(me, other, closer):
    def count(player, opponent, odd):
        lids = [(x, y) for x, y in opponent.hot() if player.is_odd(y) != odd]

        def suits(x, y):
            return player.is_odd(y) == odd and not any(x == a and y > b for a, b in lids)

        needs = map(player.empties, player.lines)
        return min(
            sum(bool(empties) and all(suits(*cell) for cell in empties) for empties in needs), 2
        )

    group = board_group(me, other, closer)
    group.own, group.other = np.array([[count(me, other, not closer)], [count(other, me, closer)]])
    return group


def terms(position, seat):
    """One player's terms of every built-in feature, from states read straight off the board."""
    game, me, other = position.game, Sight(position, seat), Sight(position, 1 - seat)
    closer = seat == (game.area - 1) % 2
    windows = [
        run
        for run in runs_of(game, game.k + 1)
        if me.is_live(run) and not me.at[run[0]] + me.at[run[-1]]
    ]
    view = SimpleNamespace(
        game=game,
        closer=closer,
        to_move=position.turn == seat,
        lines=line_group(me, me.lines, game.k),
        windows=line_group(me, windows, game.k + 1),
        gaps=gap_group(me),
        squares=square_group(me),
        crossings=crossing_group(me),
        columns=Group(*column_entries(me, other)),
        board=board_group(me, other, closer),
        prospects=prospect_group(me, other, closer),
    )
    return {
        f"{family.name}.{name}": value
        for family in BUILT_IN
        for name, value in family.function(view)
        if value
    }


def can_win(position, seat):
    mine, theirs = Sight(position, seat), Sight(position, 1 - seat)
    return any(map(mine.is_playable, mine.hot(False) | (mine.hot(True) - theirs.hot(True))))


def minimax(root, depth, evaluate, quiescence):
    """The value for the side to move. With quiescence, a position with a win in one is no leaf."""

    @cache
    def value(position, depth):
        if position.is_over:
            sign = 0 if position.winner is None else 1 if position.winner == position.turn else -1
            return sign * (WIN - position.count + root.count)
        if depth <= 0 and quiescence and can_win(position, position.turn):
            return WIN - position.count + root.count - 1
        if depth <= 0 and not (quiescence and can_win(position, 1 - position.turn)):
            return evaluate(position) * (1 if position.turn == root.turn else -1)
        return max(
            -value(position.play(move), max(depth - 1, 0)) for move in position.legal_moves()
        )

    return value(root, depth)


def table_score(tables, position, seat):
    """The sum of the entries of a position's states and tuples."""
    found = tables.states.find(position.cells)
    total = sum(int(tables.scores(kind)[seat, position.turn, found[kind]].sum()) for kind in found)
    if tuples := tables.tuples:
        entries = tuples.firsts.copy()
        for square, piece in enumerate(position.cells):
            if piece:
                entries += tuples.steps[square, piece - 1]
        total += tuples.unit * int(tuples.scores[seat, position.turn, entries].sum())
    return total
