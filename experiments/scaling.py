"""How the cost of a game grows with the board, the depth and the features."""

from statistics import median

from tables import show

import tuning
from ck_engine import weights_for

FULL = weights_for("tuned")
CASES = [
    *((f"depth {depth}", "7x6k4", FULL, depth) for depth in (2, 6, 8)),
    ("win paths only", "7x6k4", weights_for("winpaths"), 4),
    ("no `shapes`", "7x6k4", FULL.without("shapes"), 4),
    ("no crossing lines", "7x6k4", FULL.without("intersections", "double_threats"), 4),
    ("no `prospects`", "7x6k4", FULL.without("prospects"), 4),
    *(
        (game, game, weights_for("tuned", game), 4)
        for game in ("9x7k5", "8x7-2c2", "20x20k5", "9x7k5-nogravity", "gomoku")
    ),
]


def cost(game, weights, depth, pairs):
    match = tuning.play_match(
        weights, weights, game, depth=depth, pairs=pairs, workers=1, progress=False
    )
    nodes = sum(match.nodes_by_side)
    return match.seconds / match.games, match.seconds / nodes, nodes / match.games


def row(label, game, weights, depth):
    pairs = 2
    while 2 * pairs * cost(game, weights, depth, pairs)[0] < 0.3:  # until set-up hardly counts
        pairs *= 2
    rounds = [(cost(game, weights, depth, pairs), cost("7x6k4", FULL, 4, 300)) for _ in range(3)]
    game_time, node_time = (median(ours[i] / usual[i] for ours, usual in rounds) for i in (0, 1))
    return (
        label,
        len(weights.nonzero()),
        f"{rounds[0][0][2]:,.0f}",
        f"{node_time:.2f}",
        f"{game_time:.2f}",
    )


header = ["Change", "Weights", "Nodes a game", "Time a node", "Time a game"]
show("Relative to tuned Connect Four at depth 4", header, (row(*case) for case in CASES))
