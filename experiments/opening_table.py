"""Write the table of Connect Four's first eight moves, and check a sample with our own solver.

    uv run --group peers experiments/opening_table.py write
    uv run experiments/opening_table.py check [FOLDER]

bitbully computes the scores. FOLDER holds Pascal Pons's solved positions.
"""

import lzma
import random
import sys
from functools import cache
from pathlib import Path

from ck_engine import Position, Solver
from ck_engine.game import opening_table as table
from tuning.data.record import pons_score

CENTER_FIRST = (3, 2, 4, 1, 5, 0, 6)
SAMPLE = 12


@cache
def peer():
    import bitbully

    return bitbully.BitBully(opening_book="12-ply-dist")


def board_of(position):
    import bitbully

    return bitbully.Board([after.last_move.column for after in position.history[1:]])


def columns_worth(position, least, columns=range(7)):
    """Those of the columns that score at least so much. This is far cheaper than exact scores."""
    children = {move.column: position.play(move) for move in position.legal_moves()}
    return [
        column
        for column, after in children.items()
        if column in columns
        and (after.is_over or peer().negamax(board_of(after), -least, 1 - least) <= -least)
    ]


def write():
    size = table.layout()[2]
    scores, best = bytearray(size), bytearray(size)
    level = [Position(table.GAME)]
    for count in range(table.PIECES + 1):
        for position in level:
            columns = [position.cells[start : start + 6] for start in range(0, 42, 6)]
            if (place := table.place_of(columns)) is not None:
                values = peer().score_all_moves(board_of(position))
                best[place] = max(filter(values.__contains__, CENTER_FIRST), key=values.get)
                scores[place] = values[best[place]] + table.OFFSET
        print(f"{len(level):,} open positions with {count} pieces", flush=True)
        if count < table.PIECES:
            children = {parent.play(move) for parent in level for move in parent.legal_moves()}
            level = [child for child in children if not child.is_over]
    table.FILE.write_bytes(lzma.compress(scores + best, preset=9 | lzma.PRESET_EXTREME))


def check(folder=None):
    """Positions with nine pieces are past the table, so the solver really searches them."""
    solver, rng, wrong = Solver(table.GAME, 512), random.Random(0), 0

    def score(position):
        return pons_score(position, solver.solve(position))

    for _ in range(SAMPLE):
        position = Position(table.GAME)
        while position.count < table.PIECES or position.is_over:
            position = position.previous if position.is_over else position
            position = position.play(rng.choice(position.legal_moves()))
        children = {move: position.play(move) for move in position.legal_moves()}
        values = {move: -score(after) for move, after in children.items()}
        wrong += not score(position) == values[solver.solve(position).move] == max(values.values())
    print(f"{wrong} of {SAMPLE} scores or best moves differ from our solver's")
    files = sorted(Path(folder).glob("Test_*")) if folder else []
    lines = [line.split() for file in files for line in file.read_text().splitlines()]
    early = [(moves, int(value)) for moves, value in lines if len(moves) <= table.PIECES]
    wrong = sum(score(Position(table.GAME, moves)) != theirs for moves, theirs in early)
    print(f"{wrong} of {len(early)} scores differ from Pons's")


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](*sys.argv[2:])
