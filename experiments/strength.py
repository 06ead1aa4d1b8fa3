"""The shipped weights against the baselines. Name parts to run only those."""

import sys

from tables import elo, show

import tuning

GAMES = ["7x6k4", "8x7-2c2", "9x7k5", "8x8k4", "9x7k5-nogravity", "gomoku"]


def match(opponent, game, player="tuned", **options):
    return tuning.play_match(player, opponent, game, progress=False, **options)


def row(game):
    odd, even = (3, 2) if "gravity" in game or game == "gomoku" else (5, 4)
    return (
        game,
        elo(match("winpaths", game, nodes=1000, pairs=300)),
        elo(match("untuned", game, depth=odd, pairs=600)) + f" ({odd})",
        elo(match("untuned", game, depth=even, pairs=500)) + f" ({even})",
        elo(match("untuned", game, time=0.005, pairs=100)),
    )


def shipped_games():
    header = ["Game", "`winpaths`, 1,000 nodes", "`untuned`, odd depth", "even depth", "5 ms"]
    show("Elo of tuned", header, map(row, GAMES))


def four_move_openings():
    opponents = ["winpaths@depth=4", "winpaths@depth=12"]
    rows = ((name, elo(match(name, "7x6k4", depth=4, openings=4, pairs=568))) for name in opponents)
    show("Connect Four at depth 4, all 568 four-move openings", ["Opponent", "Elo"], rows)


def other_games():
    carried = [
        (game, elo(match("winpaths", game, pairs=300)))
        for game in ("6x5k4", "7x7k4", "5x9k5", "10x10k6", "6x6-2c2", "8x8k4-nogravity")
    ]
    show("Carried over to games without shipped weights", ["Game", "Elo over winpaths"], carried)


def grad_sp():
    old = match("grad-sp@depth=7", "2c2", player="tuned@depth=400,nodes=2000", pairs=100)
    ours, theirs = (
        nodes / moves for nodes, moves in zip(old.nodes_by_side, old.moves_by_side, strict=True)
    )
    print(
        f"\nAgainst grad-sp: {old.stats.score:.1%} of {old.games} games, {ours:,.0f} nodes a move "
        f"against {theirs:,.0f}"
    )


for part in (shipped_games, four_move_openings, other_games, grad_sp):
    if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
        part()
