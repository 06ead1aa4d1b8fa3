"""Two controls for fair shares: noise must get nothing, and two copies of a family equal shares."""

import numpy as np

import tuning
from ck_engine import Family, Weights


def parity(view):
    lines, who = view.lines, "closer" if view.closer else "opener"
    suited = (lines.empty & (lines.odd != view.closer)).sum(axis=1)
    for missing in (1, 2, 3):
        yield lines.feature(f"{who}.missing{missing}", (lines.missing == missing) * suited)


def noise(view):
    """Random numbers by the arrangement on a block, which is nearly a hash of the position."""
    blocks, random = view.tuples("4x2"), np.random.default_rng([view.first, view.to_move])
    is_mixed = blocks.own.any(axis=(1, 2)) & blocks.other.any(axis=(1, 2))
    for number in range(5):
        yield blocks.feature(f"hash{number}", is_mixed * random.normal(size=len(blocks)))


if __name__ == "__main__":
    custom = [Family("parity", parity), Family("copy", parity), Family("noise", noise)]
    families = ["gap", "parity", "copy", "noise"]
    weights = Weights("connect4", custom=custom)
    result = tuning.shapley(weights, families, games=2000, pairs=400, progress=False)
    print(result, result.shares.to_string(), sep="\n")  # unrounded too, for intervals near 0
