"""This version beside another, on one core, with the same `tuned` weights on both sides.

    uv run experiments/release.py PYTHON FOLDER [speed] [gomoku] [study]

PYTHON is an interpreter that has the other version installed. FOLDER holds Pascal Pons's Test_L1_R2
and Test_L2_R2. Each version answers requests in a process of its own, and the two take turns. A
workload is cut into pieces, and its time is the sum of each piece's least CPU time over the rounds,
which leaves out most of a shared machine's noise. Run `ck bench` first, to build for its boards.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

import tuning
from ck_engine import Limit, Position, Searcher, Solver, weights_for

ROUNDS = 5
TIMED_PAIRS = 300
SELF_PLAY = {"7x6k4": 100, "9x7k5-nogravity": 4, "20x20k5": 1}  # pairs in a piece


def self_play(game, seed):
    pairs, weights = SELF_PLAY[game], weights_for("tuned", game)
    match = tuning.play_match(
        weights, weights, game, depth=4, pairs=pairs, seed=seed, workers=1, progress=False
    )
    return sum(match.nodes_by_side)


@cache
def searcher(game):
    return Searcher(game, weights_for("tuned", game))


def search(moves):
    return searcher("7x6k4").search(Position("7x6k4", moves), Limit(depth=14)).nodes


def solve(*positions):
    solver = Solver("7x6k4")
    return sum(solver.solve(Position("7x6k4", moves)).nodes for moves in positions)


def timed_move(moves):
    result = searcher("gomoku").search(Position("gomoku", moves), Limit(time=0.005))
    return str(result.move), result.seconds


def serve():
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        started = time.process_time()
        answer = globals()[name](*arguments)
        print(json.dumps([answer, time.process_time() - started]), flush=True)


class Version:
    def __init__(self, python, environment):
        self.python, self.environment = python, environment
        self._process = subprocess.Popen(
            [python, __file__, "--serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )

    def ask(self, *request):
        """The answer, and its CPU seconds."""
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def speed(versions, label, pieces):
    # [round, piece, version, (nodes, seconds)]
    runs = np.array(
        [[[it.ask(*piece) for it in versions] for piece in pieces] for _ in range(ROUNDS)]
    )
    nodes, seconds = runs.min(axis=0).sum(axis=0).T
    ours, theirs = 1e9 * seconds / nodes
    print(
        f"{label}: {seconds[1] / seconds[0]:.2f} times as fast, with {nodes[0] / nodes[1]:.2f} "
        f"times the nodes, at {ours:.0f} against {theirs:.0f} ns each",
        flush=True,
    )


def timed_match(versions):
    match = tuning.play_match("random", "random", "gomoku", pairs=TIMED_PAIRS, progress=False)
    length = int(match.openings.split(", ")[-1].split()[0])
    pair_counts, seconds = [0] * 5, ([], [])
    for end in match.positions()[::2]:
        half_points = 0
        for our_seat in range(2):
            position = end.history[length]
            while not position.is_over:
                side = int(position.turn != our_seat)
                (move, taken), _ = versions[side].ask("timed_move", position.moves)
                position = position.play(move)
                seconds[side].append(taken)
            half_points += {our_seat: 2, None: 1}.get(position.winner, 0)
        pair_counts[half_points] += 1
    stats = tuning.Pentanomial(pair_counts)
    ours, theirs = (1000 * np.median(taken) for taken in seconds)
    print(
        f"Gomoku at 5 ms a move: {stats.elo:+.0f} ± {stats.elo_error:.0f} Elo in {TIMED_PAIRS} "
        f"pairs ({match.openings}); the median move took {ours:.1f} against {theirs:.1f} ms"
    )


def first_study(version):
    with tempfile.TemporaryDirectory() as folder:
        before, started = os.times(), time.perf_counter()
        subprocess.run(
            [os.path.join(os.path.dirname(version.python), "ck"), "tune"],
            env={**version.environment, "NUMBA_CACHE_DIR": folder},
            cwd=folder,
            capture_output=True,
            check=True,
        )
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        return f"{time.perf_counter() - started:.0f} s ({cpu:.0f} s of CPU)"


def speeds(versions, folder):
    for game, pieces in (("7x6k4", 6), ("9x7k5-nogravity", 15), ("20x20k5", 3)):
        requests = [("self_play", game, seed) for seed in range(pieces)]
        speed(versions, f"Depth-4 games of {game}", requests)
    openings, middles = (
        (Path(folder) / name).read_text().split()[::2] for name in ("Test_L1_R2", "Test_L2_R2")
    )
    speed(versions, "Depth 14", [("search", moves) for moves in openings[::50]])
    speed(versions, "Solving", [("solve", *middles[::20])])


def main(python, folder, *parts):
    elsewhere = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    versions = Version(sys.executable, dict(os.environ)), Version(python, elsewhere)
    parts = parts or ("speed", "gomoku", "study")
    if "speed" in parts:
        speeds(versions, folder)
    if "gomoku" in parts:
        timed_match(versions)
    if "study" in parts:
        print("`ck tune` from an empty cache:", " against ".join(map(first_study, versions)))


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve()
    else:
        main(*sys.argv[1:])
