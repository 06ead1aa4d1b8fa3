"""What a tuning game costs in CPU time on one worker, beside a game of a match.

    python experiments/game_costs.py

A study's cost is that of a large budget minus that of a tiny one, journal included. Each time is
the least of three tries, which take turns. The script also runs under the last release.
"""

import tempfile
import time

import numpy as np
from tables import show

import tuning

QUIET = {"workers": 1, "progress": False}
TINY = 100


def two_to_a_call(objective):
    start, scales = objective.start, objective.scales
    while objective.remaining:
        objective(start + scales * objective.random.standard_normal(len(start)), games=2)


def play(optimizer, depth, games):
    """A race is a study without a report."""
    if optimizer is None:
        return tuning.play_match("tuned", "untuned", depth=depth, pairs=games // 2, **QUIET)
    study = tuning.Study(games=games, depth=depth, confirmation_games=0)
    with tempfile.TemporaryDirectory() as folder:
        return tuning.race(study, [optimizer], seeds=1, pairs=1, out=folder, **QUIET)


def seconds(optimizer, depth, games):
    started = time.process_time()
    play(optimizer, depth, games)
    return time.process_time() - started


CASES = [(name, depth, 10_000) for depth in (2, 4) for name in (None, "cma")]
CASES.append((two_to_a_call, 2, 4000))
tries = [[[seconds(*case[:2], TINY), seconds(*case)] for case in CASES] for _ in range(3)]
costs = {
    case: 1e6 * (large - tiny) / (case[2] - TINY)
    for case, (tiny, large) in zip(CASES, np.min(tries, axis=0), strict=True)
}
show(
    "CPU time for a game of Connect Four",
    ["Games of", "Depth", "Microseconds", "Times a match's"],
    [
        (getattr(name, "__name__", name or "a match"), depth, round(cost), round(cost / match, 2))
        for (name, depth, _), cost in costs.items()
        for match in [costs[None, depth, 10_000]]
    ],
)
