"""How much faster a typical heuristic is tuned as tables than in Python, in CPU time."""

import sys
import tempfile
import time
from pathlib import Path

import tuning

SOURCE = """
def score_window(window):
    if window.count(1) == 3 and window.count(0) == 1:
        return 5
    if window.count(1) == 2 and window.count(0) == 2:
        return 2
    return -4 if window.count(-1) == 3 and window.count(0) == 1 else 0

def evaluate(board):
    score = 3 * list(board[:, 3]).count(1)
    for row in range(6):
        for column in range(7):
            for down, right in [(0, 1), (1, 0), (1, 1), (1, -1)]:
                if row + 3 * down < 6 and 0 <= column + 3 * right < 7:
                    window = [board[row + i * down][column + i * right] for i in range(4)]
                    score += score_window(window)
    return score
"""
QUIET = {"workers": 1, "progress": False}
GAMES = {2: 10_000, 4: 4000}


def in_python(heuristic: str, depth: int, pairs: int) -> float:
    """Games a second, without any of a study's own work. A limit on nodes rules out tables."""
    player = f"heuristic:{heuristic}@depth={depth},nodes=1000000000"
    started = time.process_time()
    tuning.play_match(player, player, pairs=pairs, **QUIET)
    return 2 * pairs / (time.process_time() - started)


def as_tables(heuristic: str, depth: int, out: Path) -> tuple[float, float]:
    """The seconds before the first step, and the games a second from that step to the last."""
    study = tuning.Study(
        heuristic=heuristic, depth=depth, games=GAMES[depth], optimizer="spsa", confirmation_games=0
    )
    started, seen = time.process_time(), {}

    def note(run: tuning.Run) -> None:
        seen.setdefault(run.games, time.process_time())

    tuning.tune(study, out, callback=note, **QUIET)
    first, last = min(seen), max(seen)
    return seen[first] - started, (last - first) / (seen[last] - seen[first])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "typical.py").write_text(SOURCE)
        heuristic = f"{folder}/typical.py:evaluate"
        tuning.play_match("winpaths", "random", pairs=1, **QUIET)  # loads the engine
        for depth in map(int, sys.argv[1:] or GAMES):
            setup, fast = as_tables(heuristic, depth, Path(folder, f"run{depth}"))
            slow = in_python(heuristic, depth, pairs=20 if depth == 2 else 3)
            print(
                f"Depth {depth}: {setup:.1f} s to find the numbers and compile; {fast:,.0f} games "
                f"a second as tables, and {slow:.1f} in Python: {fast / slow:,.0f} times",
                flush=True,
            )
