"""The Kaggle entry against perfect play.

    uv run --group peers experiments/kaggle_perfect.py games [SEED]
    uv run --group peers experiments/kaggle_perfect.py openings

`games` plays 100 games at 0.3 s a move, with the entry first. The defense makes three replies at
random, and then draws lots among those that resist longest. `openings` checks every position with
fewer than eight pieces: the entry must consider exactly the moves that keep a win or a draw.
"""

import contextlib
import io
import os
import random
import runpy
import statistics
import sys

from kaggle_corrections import defenses
from opening_table import columns_worth

import tuning
from ck_engine import Move, Position, Solver

CONFIGURATION = {"columns": 7, "rows": 6, "inarow": 4, "actTimeout": 2}
OPPOSITE = {"win": "loss", "draw": "draw"}


def observe(position):
    return {"board": [".xo".index(letter) for letter in position.board.replace("/", "")]}


def games(seed="0"):
    chance, wins, corrected, depths = random.Random(seed), 0, 0, []
    for number in range(1, 101):
        position, is_corrected = Position("connect4"), False
        while not position.is_over:
            if position.turn:
                position = position.play(Move(chance.choice(defenses(position))))
                continue
            with contextlib.redirect_stderr(io.StringIO()) as report:
                column = entry["agent"](observe(position), CONFIGURATION)
            if "score +" in report.getvalue() or "score -" in report.getvalue():
                depths.append(int(report.getvalue().split()[1].rstrip(",")))
            is_corrected |= position.count >= 8 and bool(considered(position))
            if not columns_worth(position, 1, [column]):
                print(f"Game {number}: {column + 1} loses the win after {position.moves}")
                break
            position = position.play(Move(column))
        wins, corrected = wins + (position.winner == 0), corrected + is_corrected
        if number % 10 == 0:
            print(
                f"{wins} of {number} won, {corrected} met a correction; median depth "
                f"{statistics.median(depths)}, load {os.getloadavg()[0]:.1f}",
                flush=True,
            )


def considered(position):
    return entry["good_columns"](observe(position), entry["tables_for"](7, 6, 4))


def openings():
    solver, level, checked, wrong = Solver("connect4"), {Position("connect4")}, 0, 0
    for _ in range(8):
        later = set()
        for position in level:
            children = {move.column: position.play(move) for move in position.legal_moves()}
            wanted = OPPOSITE.get(solver.solve(position).outcome)
            good = [x for x, after in children.items() if solver.solve(after).outcome == wanted]
            checked, wrong = checked + 1, wrong + (considered(position) != good)
            later.update(after for after in children.values() if not after.is_over)
        level = later
    print(f"The entry is wrong in {wrong} of {checked:,} positions")


path = tuning.export_weights("champion@time=0.3", venue="kaggle", out="runs/perfect", check=0)
entry = runpy.run_path(str(path))
{"games": games, "openings": openings}[sys.argv[1]](*sys.argv[2:])
