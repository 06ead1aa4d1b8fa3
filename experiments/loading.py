"""CPU seconds and peak memory of a process that loads a large file, for each kind of line."""

import json
import os
import random
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from sampling import random_position


def cells(position):
    return [".xo".index(letter) for letter in position.board.replace("/", "")]


KINDS = {
    "Pons's lines": ("7x6k4", lambda position: f"{position.moves.replace(' ', '')} 3"),
    "Positions file, Gomoku": ("gomoku", lambda position: position.moves),
    "Flat boards as CSV": ("7x6k4", lambda position: ",".join(map(str, cells(position)))),
    "Kaggle's JSON lines": (
        "7x6k4",
        lambda position: json.dumps({"board": cells(position), "score": 3, "move score": [3] * 7}),
    ),
}


def measure(path, game):
    program = "import sys, tuning; tuning.read_positions(*sys.argv[1:])"
    process = subprocess.Popen([sys.executable, "-c", program, path, game])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1024} MB"


def main(sizes):
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "positions"
        for kind, (game, as_line) in KINDS.items():
            # Nothing is cached between lines, so repeats cost as much as new ones.
            positions = (
                random_position(game, generator.randint(8, 30), generator) for _ in range(200)
            )
            lines = [f"{as_line(position)}\n" for position in positions]
            for size in sizes:
                with path.open("w") as file:
                    file.writelines(islice(cycle(lines), size))
                print(f"{kind}, {size:,}: {measure(path, game)}", flush=True)


main([int(size) for size in sys.argv[1:]] or [100_000, 1_000_000])
