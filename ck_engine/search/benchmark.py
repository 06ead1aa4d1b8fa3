"""A fixed workload, whose node count is the search's fingerprint."""

from dataclasses import replace
from typing import NamedTuple

from ck_engine.evaluation.presets import preset
from ck_engine.game.position import Position
from ck_engine.game.rules import Game
from ck_engine.search.engine_state import compile_for
from ck_engine.search.limits import Limit
from ck_engine.search.searcher import Searcher

# `untuned` uses every kind of state, and unlike `tuned` does not change when weights are shipped.
_WORKLOAD = (
    ("7x6k4", 14, ("", "4 4 4 3", "3 5 4 4 2 1 6 6", "1 7 2 6 4 4 5 3 3 5")),
    ("8x7-2c2", 8, ("", "4 5g 4 3 6g 5")),
    ("9x7k5", 11, ("5 5 4 6",)),
    ("9x7k5-nogravity", 5, ("e4 d3 f4 d4",)),
    ("15x15k5-nogravity", 5, ("h8 i9 h9 h7 g8 i8 i7 g9",)),
)
_NODES = 100_000


class Benchmark(NamedTuple):
    nodes: int
    seconds: float


def run_benchmark() -> Benchmark:
    results = []
    for game, depth, openings in _WORKLOAD:
        compile_for(Game.parse(game))
        searcher = Searcher(game, preset("untuned", Game.parse(game)))
        results += [
            searcher.search(Position(game, moves), Limit(depth=depth)) for moves in openings
        ]
        # And the open-ended search. A fixed count of nodes would hide a change, so count only
        # those of the finished iterations.
        result = searcher.search(Position(game, openings[-1]), Limit(nodes=_NODES))
        nodes = result.iterations[-1].nodes
        results.append(replace(result, nodes=nodes, seconds=result.seconds * nodes / result.nodes))
    return Benchmark(
        sum(result.nodes for result in results), sum(result.seconds for result in results)
    )
