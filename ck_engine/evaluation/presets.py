"""The weights of the built-in players."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

from ck_engine.evaluation.feature_set import NO_CUSTOM, feature_set
from ck_engine.evaluation.tuple_family import tuples_carry_over
from ck_engine.evaluation.weights import Weights
from ck_engine.game.rules import Game

SHIPPED = Path(__file__).parent / "shipped"


def minimax(game: Game) -> Weights:
    """Only wins and losses count."""
    return Weights(game)


def in_a_row(game: Game) -> Weights:
    """Longer unbroken runs count for more."""
    return Weights(game, {f"runs.length{length}": length**2 for length in range(2, game.k)})


def winpaths(game: Game) -> Weights:
    """The lines that the player can still complete, minus the opponent's."""
    lines = [f"paths.missing{missing}" for missing in range(1, game.k)]
    return Weights(game, dict.fromkeys(["paths.empty", *lines], 1))


def untuned(game: Game) -> Weights:
    """Every feature's first guess."""
    features = feature_set(game, NO_CUSTOM).base
    return Weights(game, {feature.name: feature.guess for feature in features})


def tuned(game: Game) -> Weights:
    """The shipped weights of the nearest game with the same rules: nearest in K, then in size."""
    return _shipped(SHIPPED / f"{_nearest(game)}.json")


def champion(game: Game) -> Weights:
    """The strongest shipped weights. They rest on tuples, so where those do not fit, `tuned`."""
    if (own := SHIPPED / "champion" / f"{game}.json").exists():
        return _shipped(own)
    nearest = _nearest(game)
    if not tuples_carry_over(nearest, game):
        return tuned(game)
    return _shipped(SHIPPED / "champion" / f"{nearest}.json")


PRESETS: dict[str, Callable[[Game], Weights]] = {
    "minimax": minimax,
    "in-a-row": in_a_row,
    "winpaths": winpaths,
    "untuned": untuned,
    "tuned": tuned,
    "champion": champion,
}


@lru_cache(maxsize=64)
def preset(name: str, game: Game) -> Weights:
    return PRESETS[name](game)


def _nearest(game: Game) -> Game:
    shipped = [Game.parse(path.stem) for path in sorted(SHIPPED.glob("*.json"))]
    return min(
        (other for other in shipped if other.rules == game.rules),
        key=lambda other: (abs(other.k - game.k), abs(math.log(other.area / game.area))),
    )


@cache
def _shipped(path: Path) -> Weights:
    return Weights.load(path)
