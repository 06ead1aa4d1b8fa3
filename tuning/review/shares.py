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
    return _totals(
        [
            (base_name(name), sign * term)
            for sign, position in ((1, one), (-1, other))
            for name, term in terms(weights, position, seat).items()
        ]
    )


def by_family(shares: dict[str, float]) -> dict[str, float]:
    return _totals([(family_of(name), share) for name, share in shares.items()])


def line_end(position: Position, result: SearchResult) -> Position:
    """The position whose static score the search returned; or this one, if it proved a result."""
    if result.score.outcome is None and result.depth:
        for move in result.line:
            position = position.play(move)
    return position


def as_words(shares: dict[str, float], most: int) -> str:
    return ", ".join(f"{name} {share:+.3g}" for name, share in list(shares.items())[:most])


def _totals(named_terms: list[tuple[str, float]]) -> dict[str, float]:
    """Each name's sum, largest first, without those whose terms cancel but for rounding."""
    totals: dict[str, float] = defaultdict(float)
    for name, term in named_terms:
        totals[name] += term
    dust = 1e-9 * max((abs(term) for _, term in named_terms), default=0.0)
    ranked = sorted(totals.items(), key=lambda item: -abs(item[1]))
    return {name: total for name, total in ranked if abs(total) > dust}
