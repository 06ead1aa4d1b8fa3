"""What the referee costs a move, with rivals that answer at once.

The figures are those of whole matches, so they include starting processes, the pipes and the
rivals' own few lines of Python.
"""

import shlex
import sys
import tempfile
import time
from pathlib import Path

import tuning

# Each takes the first empty square.
CONNECTK = """
import sys
for line in sys.stdin:
    words = line.split()
    if len(words) > 1:
        print("ReturningTheMoveMade", *divmod(words[8:].index("0"), int(words[3])), flush=True)
"""
GOMOCUP = """
import sys
for line in sys.stdin:
    command, _, rest = line.strip().partition(" ")
    if command == "END":
        break
    if command.endswith("START"):
        empty = dict.fromkeys(f"{x},{y}" for x in range(15) for y in range(15))
        print("OK", flush=True)
    empty.pop(rest if command == "TURN" else command.rpartition(",")[0], None)
    if command in ("BEGIN", "TURN", "DONE"):
        move = next(iter(empty))
        del empty[move]
        print(move, flush=True)
"""
KAGGLE = "def agent(observation): return observation.board.index(0)"


def first_empty(position):
    return position.legal_moves()[0]


with tempfile.TemporaryDirectory() as folder:

    def saved(name, source):
        Path(folder, name).write_text(source)
        return str(Path(folder, name))

    python = shlex.join([sys.executable, "-S"])
    rivals = [
        ("connectk", f"connectk:{python} {saved('c.py', CONNECTK)}", "7x6k4"),
        ("gomocup", f"gomocup:{python} {saved('g.py', GOMOCUP)}", "gomoku"),
        ("kaggle", f"kaggle:{saved('k.py', KAGGLE)}", "7x6k4"),
        ("function", first_empty, "7x6k4"),
    ]
    for name, rival, game in rivals:
        options = {"pairs": 50, "openings": 4, "workers": 1, "progress": False}
        tuning.play_match("random", "random", game, **options)  # loads the kernel
        wall, cpu = time.perf_counter(), time.process_time()
        match = tuning.play_match(rival, rival, game, **options)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        assert not match.forfeit_reasons
        moves = sum(match.moves_by_side)
        print(
            f"{name}: {moves:,} moves in {game}; {1000 * cpu / moves:.2f} ms of the referee's CPU "
            f"and {1000 * wall / moves:.2f} ms of wall time a move"
        )
