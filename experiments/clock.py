"""Whether timed moves are late, how long depth 6 takes in gomoku, and the engine's start-up."""

import random
import subprocess
import sys
import time
from statistics import median

import tuning
from ck_engine import Limit, Position, Searcher, weights_for

GAMES = [
    "3x3k3",
    "7x6k4",
    "9x7k5",
    "20x20k10",
    "8x7-2c2",
    "20x20-2c2",
    "tictactoe",
    "9x7k5-nogravity",
    "gomoku",
    "20x20k5-nogravity",
]
generator, margins = random.Random(0), []
for game in GAMES:
    searcher, position = Searcher(game, weights_for("untuned", game)), Position(game)
    for _ in range(100):
        seconds, started = generator.choice([0.03, 0.05, 0.1]), time.perf_counter()
        move = searcher.search(position, Limit(time=seconds)).move
        margins.append(seconds - (time.perf_counter() - started))
        position = Position(game) if position.play(move).is_over else position.play(move)
late = sum(margin < 0 for margin in margins)
print(
    f"{late} of {len(margins)} moves were late; the closest had {1000 * min(margins):.0f} ms left"
)

ends = tuning.play_match("tuned", "untuned", "gomoku", pairs=40, progress=False).positions()
searcher = Searcher("gomoku", weights_for("untuned", "gomoku"))
times = [searcher.search(end.history[20], Limit(depth=6)).seconds for end in ends if end.count > 26]
print(
    f"Gomoku, depth 6 after 20 moves, {len(times)} positions: median {median(times):.2f} s, at "
    f"most {max(times):.2f} s"
)


def seconds_to_run(*arguments, text=""):
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], input=text, text=True, capture_output=True, check=True
    )
    return time.perf_counter() - started


engine = ["-m", "ck_engine.protocols.main", "--protocol", "2c2", "--player", "tuned@depth=1"]
request = f"(8,7,0{',s' * 56})"
extra = [
    seconds_to_run(*engine, text=request) - seconds_to_run("-c", "import numba") for _ in range(7)
]
print(f"ck-engine's first move takes {median(extra):.2f} s more than importing Numba")
