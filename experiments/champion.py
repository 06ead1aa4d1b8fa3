"""`champion` against `tuned`, on held-out openings. Name parts to run only those.

python experiments/champion.py depth_4 equal_time from_nothing conversions
python experiments/champion.py accuracy refmoves1k.jsonl
"""

import random
import sys
import tempfile
import time
from functools import cache

from sampling import random_position
from tables import elo, show

import tuning
from ck_engine import Limit, Searcher, Solver, weights_for

GAMES = ["7x6k4", "8x8k4", "9x7k5", "8x7-2c2", "gomoku", "9x7k5-nogravity", "5x9k5", "9x7k4"]


def against_tuned(player, game, **options):
    return elo(tuning.play_match(player, "tuned", game, progress=False, **options))


def depth_4():
    result = against_tuned("champion", "7x6k4", depth=4, openings=4, pairs=568)
    print(f"Connect Four at depth 4, all 568 four-move openings: {result}")


def equal_time():
    rows = ((game, against_tuned("champion", game, time=0.005, pairs=300)) for game in GAMES)
    show("At 5 ms a move", ["Game", "Elo"], rows)


def accuracy():
    file = sys.argv[sys.argv.index("accuracy") + 1]
    for depth in (4, 12):
        print(f"Depth {depth}: {tuning.accuracy(file, 'champion', depth=depth)}", flush=True)


def from_nothing():
    """The whole command is timed, with the kernel already compiled."""
    study = tuning.Study(
        optimizer="td",
        families=["all", "tuples"],
        start="minimax",
        games=60_000,
        confirmation_games=0,
    )
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = tuning.tune(study, folder, progress=False)
        seconds = time.perf_counter() - started
        result = against_tuned(run, "7x6k4", depth=4, openings=4, pairs=568)
    print(f"{study.games:,} games from all-zero weights, in {seconds:.0f} s: {result}")


def conversions(count=100):
    """Random eight-move positions that the mover wins, but not within ten moves."""
    solve, generator, won = cache(Solver("connect4", 1024).solve), random.Random(0), {}
    while len(won) < count:
        position = random_position("connect4", 8, generator)
        if (found := solve(position)).outcome == "win" and found.plies > 10:
            won[position] = None
    searcher = Searcher("connect4", weights_for("champion"))
    for depth in (4, 8, 12):
        wins = 0
        for position in won:
            while not position.is_over:
                position = position.play(searcher.search(position, Limit(depth=depth)).move)
                if position.is_over:
                    wins += position.winner == 0
                elif (defense := solve(position)).outcome == "loss":
                    position = position.play(defense.move)
                else:
                    break  # the win is gone for good
        print(f"Depth {depth}: {wins} of {count} converted against the longest defense", flush=True)


for part in (depth_4, equal_time, accuracy, from_nothing, conversions):
    if part.__name__ in sys.argv[1:]:
        part()
