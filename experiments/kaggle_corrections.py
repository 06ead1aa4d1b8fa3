"""Find the positions past the opening table in which the Kaggle agent would throw a win away.

    uv run --group peers experiments/kaggle_corrections.py

The agent has champion's weights, and moves first. The defense makes its first three replies at
random, and then any reply that resists longest. Since the agent's depth depends on the clock, each
of DEPTHS is taken to be equally likely. The script follows every line whose chance is at least
LEAST_CHANCE, for MOVES moves or until the search sees the win. It draws no lots.
"""

from collections import Counter
from pathlib import Path

from opening_table import board_of, columns_worth, peer

import tuning
from ck_engine import Limit, Move, Position, Searcher, weights_for
from ck_engine.game import opening_table

FILE = Path(tuning.__file__).parent / "export" / "engines" / "corrections.txt"
DEPTHS = (5, 6, 7, 8, 9)
LEAST_CHANCE = 2e-5
MOVES = 24
RANDOM_REPLIES = 3


def name_of(position):
    """The columns' pieces from the bottom, the same for a position and its mirror image."""
    cells = "".join(map(str, position.cells))
    columns = [cells[start : start + 6].rstrip("0") for start in range(0, 42, 6)]
    return "/".join(min(columns, columns[::-1])), columns <= columns[::-1]


def defenses(position):
    if position.count < 2 * RANDOM_REPLIES:
        return [move.column for move in position.legal_moves()]
    return columns_worth(position, peer().mtdf(board_of(position)))


def attacks(searcher, position, corrections):
    """The agent's choice at each depth, or none if even the shallowest search sees the win."""
    if searcher.search(position, Limit(depth=DEPTHS[0])).score.outcome == "win":
        return []
    choices = [searcher.search(position, Limit(depth=depth)).move.column for depth in DEPTHS]
    if set(columns_worth(position, 1, choices)) == set(choices):
        return choices
    winning = columns_worth(position, 1)
    for place, depth in enumerate(DEPTHS):
        if choices[place] in winning:
            continue
        ranked = searcher.search(position, Limit(depth=depth), every_move=True).values
        choices[place] = next(move.column for move in ranked if move.column in winning)
        if position.count >= opening_table.PIECES:
            name, is_as_given = name_of(position)
            columns = sorted(1 + column if is_as_given else 7 - column for column in winning)
            corrections[name] = "".join(map(str, columns))
    return choices


def follow():
    searcher, corrections = Searcher("connect4", weights_for("champion", "connect4")), {}
    chances, positions, lost_track = {"": 1.0}, {"": Position("connect4")}, 0.0
    for _ in range(MOVES):
        later = Counter()
        for name, chance in chances.items():
            position = positions[name]
            is_defending = position.turn == 1
            columns = (
                defenses(position) if is_defending else attacks(searcher, position, corrections)
            )
            for column in columns:
                after = position.play(Move(column))
                positions.setdefault(name_of(after)[0], after)
                later[name_of(after)[0]] += chance / len(columns)
        chances = {name: at for name, at in later.items() if at >= LEAST_CHANCE}
        lost_track += later.total() - sum(chances.values())
        print(
            f"{position.count + 1} pieces: {len(chances):,} positions to follow, "
            f"{len(corrections):,} corrections, {lost_track:.2%} of games left early",
            flush=True,
        )
    FILE.write_text("".join(f"{name} {to}\n" for name, to in sorted(corrections.items())))


if __name__ == "__main__":
    follow()
