"""The built-in feature families. Defensive weighting mirrors them all; see feature_set.py."""

from ck_engine.evaluation.families.hot_squares import double_threats, hot_kinds, odd_even, prospects
from ck_engine.evaluation.families.lines import blocking, gap, paths, runs, shapes
from ck_engine.evaluation.families.squares import centrality, intersections

BUILT_IN = (
    paths,
    gap,
    odd_even,
    prospects,
    double_threats,
    intersections,
    centrality,
    blocking,
    runs,
    hot_kinds,
    shapes,
)
