"""Static scores taken apart, by feature and by family."""

from collections import defaultdict

import numpy as np

from ck_engine import Position, SearchResult, Weights, features
from ck_engine.evaluation import TUPLES, base_name, family_of, is_tuple


def terms(weights: Weights, position: Position, seat: int) -> dict[str, float]:
    """What each feature adds to the static score for `seat`. The many tuples count as one."""
    of = weights.feature_set(position.game)
    products = weights.vector(position.game) * np.asarray(features(position, seat, of))
    found: dict[str, float] = defaultdict(float)
    for place in np.flatnonzero(products):
        name = of.names[place]
        found[TUPLES if is_tuple(name) else name] += float(products[place])
    return found


def family_shares(weights: Weights, position: Position, seat: int) -> dict[str, float]:
    """The static score for `seat`, split by family."""
    return dict.fromkeys(weights.families, 0.0) | by_family(terms(weights, position, seat))


def difference(weights: Weights, one: Position, other: Position, seat: int) -> dict[str, float]:
    """How much more each feature gives `seat` in one position, with its defensive weight."""
    found: dict[str, float] = defaultdict(float)
    for sign, position in ((1, one), (-1, other)):
        for name, term in terms(weights, position, seat).items():
            found[base_name(name)] += sign * term
    return _largest_first(found)


def by_family(shares: dict[str, float]) -> dict[str, float]:
    found: dict[str, float] = defaultdict(float)
    for name, share in shares.items():
        found[family_of(name)] += share
    return _largest_first(found)


def line_end(position: Position, result: SearchResult) -> Position:
    """The position whose static score the search returned; or this one, if it proved a result."""
    if result.score.outcome is None and result.depth:
        for move in result.line:
            position = position.play(move)
    return position


def as_words(shares: dict[str, float], most: int) -> str:
    return ", ".join(f"{name} {share:+.3g}" for name, share in list(shares.items())[:most])


def _largest_first(shares: dict[str, float]) -> dict[str, float]:
    """Without the terms that cancel, of which rounding leaves a trace."""
    trace = 1e-9 * max(map(abs, shares.values()), default=0.0)
    ranked = sorted(shares.items(), key=lambda item: -abs(item[1]))
    return {name: share for name, share in ranked if abs(share) > trace}
