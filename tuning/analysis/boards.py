"""For each feature, a small board that shows it.

Boards are found by search and counted by the engine, so they cannot disagree with the features.
The search keeps each feature's simplest game so far, and tries small changes to those games.
"""

import contextlib
import random
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ck_engine import FeatureSet, Game, InputError, Move, Position, features
from ck_engine.evaluation import VIEWS, matrix_of, states_of
from ck_engine.game import PIECE_LETTERS

_ROUNDS, _GAMES_A_ROUND = 30, 160
_PATIENCE = 2  # rounds that find nothing simpler, once every feature has a board


class Illustration(NamedTuple):
    position: Position
    seat: int
    total: float  # of the feature, for that seat alone
    marked: tuple[int, ...]  # the squares of one thing that is counted

    def to_dict(self) -> dict[str, object]:
        position, height = self.position, self.position.game.height
        return {
            "moves": position.moves,
            "board": position.board,
            "seat": self.seat,
            "count": self.total,
            "marked": [str(Move(*divmod(square, height))) for square in self.marked],
        }

    def picture(self) -> list[str]:
        """The rows that matter, top first. Marked pieces are capitals, and marked empties are *."""
        game, cells = self.position.game, self.position.cells
        used = [
            divmod(square, game.height)
            for square in range(game.area)
            if cells[square] or square in self.marked
        ]
        columns, rows = zip(*used or [(0, 0)], strict=True)
        across = range(game.width) if game.gravity else range(min(columns), max(columns) + 1)
        up = range(0 if game.gravity else min(rows), max(rows) + 1)

        def letter(square: int) -> str:
            plain = PIECE_LETTERS[cells[square]]
            return plain.upper().replace(".", "*") if square in self.marked else plain

        lines = [" ".join(letter(x * game.height + y) for x in across) for y in reversed(up)]
        if game.gravity:
            return lines
        labels = " ".join(chr(ord("a") + x) for x in across)
        numbered = (f"{y + 1:>2} {line}" for y, line in zip(reversed(up), lines, strict=True))
        return [*numbered, f"   {labels}"]


def find_boards(of: FeatureSet, names: Iterable[str]) -> dict[str, Illustration]:
    """A board for each of these base features that the search could find one for."""
    wanted = set(names)
    columns = [place for place, feature in enumerate(of.base) if feature.name in wanted]
    generator, start = random.Random(0), Position(of.game)
    costs = np.full(len(columns), np.inf)
    best: dict[int, tuple[Position, int, float]] = {}
    positions, seen, idle = [start], {start}, 0
    for _ in range(_ROUNDS if columns else 0):
        counts = _counts(of, positions)[:, :, columns]
        sizes = np.array([_size(position) for position in positions])
        # Few pieces matter most. Then a board is clearer if it shows the feature only once.
        cost = np.where(
            counts, sizes[:, None, None] + np.abs(counts).sum(axis=1)[:, None] / 100, np.inf
        )
        lowest = cost.min(axis=(0, 1), initial=np.inf)
        simpler = np.flatnonzero(lowest < costs)
        for at in simpler:
            number, seat = np.argwhere(cost[:, :, at] == lowest[at])[0].tolist()
            best[columns[at]] = positions[number], seat, float(counts[number, seat, at])
        costs = np.minimum(costs, lowest)
        idle = 0 if len(simpler) or len(best) < len(columns) else idle + 1
        if idle == _PATIENCE:
            break
        parents = list(dict.fromkeys(position for position, _, _ in best.values()))
        if len(best) < len(columns):
            parents += [_random_game(start, generator) for _ in range(len(parents) // 10 + 5)]
        children = (_changed(generator.choice(parents), generator) for _ in range(_GAMES_A_ROUND))
        positions = [child for child in dict.fromkeys(children) if child not in seen]
        seen.update(positions)
    return {
        of.base[column].name: Illustration(
            position, seat, count, _marked(of, column, position, seat)
        )
        for column, (position, seat, count) in sorted(best.items())
    }


def _counts(of: FeatureSet, positions: list[Position]) -> np.ndarray:
    """[position, seat, feature]: each seat's own count, before the other's is subtracted."""
    rows, size = np.asarray(features(positions, 0, of)), len(of.base)
    difference, second = rows[:, :size], -rows[:, size : 2 * size]  # the first defensive copy
    return np.stack([difference + second, second], axis=1)


def _size(position: Position) -> float:
    """The pieces, and a little for the room that they take up."""
    squares = np.flatnonzero(np.frombuffer(position.cells, np.uint8))
    if position.game.gravity or not len(squares):
        return len(squares)
    return len(squares) + sum(map(np.ptp, np.divmod(squares, position.game.height))) / 4


def _random_move(game: Game, near: Move | None, generator: random.Random) -> Move:
    """Mostly close to another move, since that is how lines form."""

    def coordinate(anchor: int | None, size: int) -> int:
        if anchor is None:
            return generator.randrange(size)
        return min(max(anchor + generator.randint(-2, 2), 0), size - 1)

    if generator.random() < 0.2:
        near = None
    column = coordinate(near.column if near else None, game.width)
    row = None if game.gravity else coordinate(near.row if near else None, game.height)
    return Move(column, row, game.neutral and generator.random() < 0.3)


def _random_game(position: Position, generator: random.Random) -> Position:
    for _ in range(generator.randint(1, min(2 * position.game.area, 120))):
        position = _after(position, [_random_move(position.game, position.last_move, generator)])
    return position


def _changed(position: Position, generator: random.Random) -> Position:
    """The game with a move or two dropped, replaced, added or swapped."""
    history = position.history
    moves = [earlier.last_move for earlier in history if earlier.last_move]
    first = len(moves)
    for _ in range(generator.randint(1, 3)):
        at = generator.randint(0, len(moves))
        new = _random_move(position.game, generator.choice(moves) if moves else None, generator)
        match generator.choice(("drop", "drop two", "replace", "add", "swap")):
            case "drop":
                del moves[at : at + 1]
            case "drop two":
                del moves[at : at + 2]
            case "replace":
                moves[at : at + 1] = [new]
            case "add":
                at = len(moves)
                moves.append(new)
            case "swap":
                moves[at : at + 2] = reversed(moves[at : at + 2])
        first = min(first, at)
    return _after(history[first], moves[first:])


def _after(position: Position, moves: Iterable[Move]) -> Position:
    """Moves that are illegal, or that would end the game, are left out."""
    for move in moves:
        with contextlib.suppress(InputError):
            after = position.play(move)
            position = position if after.is_over else after
    return position


def _marked(of: FeatureSet, column: int, position: Position, seat: int) -> tuple[int, ...]:
    """The squares of the first line, square or column that adds to a feature."""
    states, matrix = states_of(of.game), matrix_of(of)
    rows = np.searchsorted(matrix.starts, np.flatnonzero(matrix.features == column), "right") - 1
    row_of = matrix.row_of[VIEWS.index((seat, seat == position.turn))]
    for kind, numbers in states.find(position.cells).items():
        for instance in np.flatnonzero(np.isin(row_of[states.offsets[kind] + numbers], rows)):
            if kind in ("lines", "gaps"):
                return tuple(states.lines[instance].tolist())
            if kind == "windows":
                return tuple(states.windows[instance].tolist())
            if kind in ("squares", "crossings"):
                return (int(instance) % of.game.area,)
            hot = sorted(position.hot_squares(0) | position.hot_squares(1))
            if kind == "columns":
                return tuple(square for square in hot if square // of.game.height == instance)
            return tuple(hot)
    return ()
