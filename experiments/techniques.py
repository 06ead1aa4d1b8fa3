"""A sequential test of each technique of the search, at equal time but with no clock.

    techniques.py GAME TECHNIQUE... --nodes N --pairs MOST

`champion` plays itself without the technique. That side's nodes are scaled by the two sides' CPU
time for a node, so the test holds on a busy machine.
"""

import argparse
import time

import tuning
from ck_engine import Game, Limit, Position, Searcher, weights_for
from ck_engine.evaluation import SETTINGS

WITHOUT = {"all": {}}  # a depth limit turns every setting off
for name, setting in SETTINGS.items():
    WITHOUT.setdefault(setting.technique, {})[name] = setting.plain


def cost_ratio(game: Game, settings: dict[str, float], depth: int | None) -> float:
    """How much more CPU time a node takes with the technique. The sides take turns on one game."""
    weights, position = weights_for("champion", game), Position(game)
    sides = [
        (Searcher(game, weights), Limit(nodes=30_000)),
        (Searcher(game, weights.with_searcher(settings)), Limit(depth, 30_000)),
    ]
    seconds, nodes = [0.0, 0.0], [0, 0]
    while not position.is_over and position.count < 24:
        for side, (searcher, limit) in enumerate(sides):
            times = []
            for _ in range(3):
                started = time.process_time()
                result = searcher.search(position, limit)
                times.append(time.process_time() - started)
            seconds[side] += min(times)
            nodes[side] += result.nodes
        position = position.play(result.move)
    return seconds[0] / nodes[0] / (seconds[1] / nodes[1])


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("game", type=Game.parse)
parser.add_argument("techniques", nargs="+", choices=WITHOUT)
parser.add_argument("--nodes", type=int, default=4000)
parser.add_argument("--pairs", type=int, default=3000)
options = parser.parse_args()
for technique in options.techniques:
    depth = 400 if technique == "all" else None
    ratio = cost_ratio(options.game, WITHOUT[technique], depth)
    keys = WITHOUT[technique] | {"nodes": round(ratio * options.nodes), "depth": depth}
    other = ",".join(f"{key}={value}" for key, value in keys.items() if value is not None)
    match = tuning.play_match(
        f"champion@nodes={options.nodes}",
        f"champion@{other}",
        options.game,
        pairs=options.pairs,
        sprt=tuning.Sprt(0, 20),
        workers=1,
        progress=False,
    )
    print(f"{technique}: a node costs {ratio:.2f} times as much\n{match}\n", flush=True)
