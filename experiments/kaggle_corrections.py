"""Find the positions past the opening table in which the Kaggle agent would throw a win away.

    uv run --group peers experiments/kaggle_corrections.py

The agent moves first. The defense makes its first three replies at random, and then any reply that
resists longest. Since the agent's depth depends on the clock, each of DEPTHS is taken to be equally
likely. The script follows every line whose chance is at least LEAST_CHANCE, until the search sees
the win. It plays no games, so any match is a fresh test.
"""

from collections import Counter
from pathlib import Path

from opening_table import column_scores

import tuning
from ck_engine import Limit, Move, Position, Searcher, weights_for
from ck_engine.game import opening_table

FILE = Path(tuning.__file__).parent / "export" / "engines" / "corrections.txt"
DEPTHS = (5, 6, 7, 8, 9)
LEAST_CHANCE = {"champion": 2e-5, "tuned": 1e-4}
RANDOM_REPLIES = 3


def name_of(position):
    """The columns' pieces from the bottom, the same for a position and its mirror image."""
    cells = "".join(map(str, position.cells))
    columns = [cells[start : start + 6].rstrip("0") for start in range(0, 42, 6)]
    return "/".join(min(columns, columns[::-1])), columns <= columns[::-1]


def defenses(position):
    scores = column_scores(position)
    is_random = position.count < 2 * RANDOM_REPLIES
    return [column for column in scores if is_random or scores[column] == max(scores.values())]


def attacks(searcher, position, corrections):
    """The agent's choice at each depth, or none if even the shallowest search sees the win."""
    if searcher.search(position, Limit(depth=DEPTHS[0])).score.outcome == "win":
        return []
    winning = sorted(column for column, score in column_scores(position).items() if score > 0)
    choices = [searcher.search(position, Limit(depth=depth)).move.column for depth in DEPTHS]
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


def follow(weights, corrections):
    searcher = Searcher("connect4", weights_for(weights, "connect4"))
    chances, positions, lost_track = {"": 1.0}, {"": Position("connect4")}, 0.0
    while chances:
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
        chances = {name: at for name, at in later.items() if at >= LEAST_CHANCE[weights]}
        lost_track += later.total() - sum(chances.values())
        print(
            f"{weights}, {position.count + 1} pieces: {len(chances):,} positions to follow, "
            f"{len(corrections):,} corrections, {lost_track:.2%} of games left early",
            flush=True,
        )


if __name__ == "__main__":
    found = {}
    for weights in LEAST_CHANCE:
        follow(weights, found)
        FILE.write_text("".join(f"{name} {columns}\n" for name, columns in sorted(found.items())))
