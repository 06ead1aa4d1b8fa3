"""Static scores taken apart, by feature and by family."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ck_engine import Position, SearchResult, Weights, features
from ck_engine.evaluation import TUPLES, base_name, family_of, is_tuple


def _terms(weights: Weights, position: Position, seat: int) -> list[tuple[str, float]]:
    """What each feature adds to the static score for `seat`. The many tuples share one name."""
    of = weights.feature_set(position.game)
    products = weights.vector(position.game) * np.asarray(features(position, seat, of))
    terms = [(of.names[place], float(products[place])) for place in np.flatnonzero(products)]
    return [(TUPLES if is_tuple(name) else name, term) for name, term in terms]


def family_shares(weights: Weights, position: Position, seat: int) -> dict[str, float]:
    """The static score for `seat`, split by family."""
    return dict.fromkeys(weights.families, 0.0) | by_family(_terms(weights, position, seat))


def difference(weights: Weights, one: Position, other: Position, seat: int) -> dict[str, float]:
    """How much more each feature gives `seat` in one position, with its defensive weight."""
    gained = [(base_name(name), term) for name, term in _terms(weights, one, seat)]
    lost = [(base_name(name), -term) for name, term in _terms(weights, other, seat)]
    return _totals(gained + lost)


def by_family(terms: Iterable[tuple[str, float]]) -> dict[str, float]:
    return _totals([(family_of(name), term) for name, term in terms])


def line_end(position: Position, result: SearchResult) -> Position:
    """The position whose static score the search returned; or this one, if it proved a result."""
    if result.score.outcome is None and result.depth:
        for move in result.line:
            position = position.play(move)
    return position


def _totals(named_terms: list[tuple[str, float]]) -> dict[str, float]:
    """Each name's sum, largest first, without those whose terms cancel but for rounding."""
    totals: dict[str, float] = defaultdict(float)
    for name, term in named_terms:
        totals[name] += term
    dust = 1e-9 * max((abs(term) for _, term in named_terms), default=0.0)
    ranked = sorted(totals.items(), key=lambda item: -abs(item[1]))
    return {name: total for name, total in ranked if abs(total) > dust}
