"""The coverage of the Elo intervals and the error rates of the sequential test, by simulation."""

import math

import numpy as np
from scipy.optimize import brentq

from tuning import Pentanomial, Sprt

SCORES = np.arange(5) / 4
RUNS = 400
generator = np.random.default_rng(0)


def law(tilt):
    shares = np.array([0.1, 0.15, 0.5, 0.15, 0.1]) * np.exp(tilt * SCORES)
    return shares / shares.sum()


def exact(tilt):
    return Pentanomial(np.rint(law(tilt) * 1e10))


for tilt in (0, 2, 5):
    for pairs in (100, 1000):
        intervals = [
            Pentanomial(counts).interval
            for counts in generator.multinomial(pairs, law(tilt), 10_000)
        ]
        covered = np.mean([low <= exact(tilt).elo <= high for low, high in intervals])
        print(f"{exact(tilt).elo:+.0f} Elo, {pairs} pairs: {covered:.1%} covered")

test = Sprt(0, 80)
for truth, wrong in ((test.elo0, "H1"), (test.elo1, "H0")):
    shares, errors = law(brentq(lambda tilt, truth=truth: exact(tilt).nelo - truth, -1, 5)), 0
    for _ in range(RUNS):
        counts, decision = np.zeros(5, int), None
        while decision is None:
            counts += generator.multinomial(10, shares)  # as `ck match` checks it
            decision = test.decision(test.llr(Pentanomial(counts)))
        errors += decision == wrong
    rate = errors / RUNS
    print(
        f"True normalized Elo {truth}: {wrong} accepted in {rate:.1%} ± "
        f"{1.96 * math.sqrt(rate * (1 - rate) / RUNS):.1%}"
    )
