"""How often intervals miss the true Elo, and the sequential test's error rates, by simulation."""

import math
from functools import cache

import numpy as np
from scipy.optimize import brentq

from tuning import Pentanomial, Sprt, Trinomial

SCORES = np.arange(5) / 4
SIZES = (3, 10, 30, 100, 1000)
MATCHES = 10_000
TESTS = 400
generator = np.random.default_rng(0)


def game_law(draws, share):
    """Loss, draw and win, when `share` of the decided games are won."""
    return np.array([(1 - draws) * (1 - share), draws, (1 - draws) * share])


def pair_law(draws, share, bias):
    """With a `bias`, an opening favors one side by that many logits, so pairs tend to split."""
    shares = 1 / (1 + (1 - share) / share * np.exp([-bias, bias]))
    return np.convolve(*(game_law(draws, side) for side in shares))


@cache
def measured(counts):
    """Our interval, and the Elo with fishtest's error either side."""
    result = Pentanomial(counts) if len(counts) == 5 else Trinomial(*counts[::-1])
    error = result.fishtest_error or 0
    return *result.interval, result.elo - error, result.elo + error


def misses(law, size):
    score = law @ np.linspace(0, 1, len(law))
    truth = 400 * math.log10(score / (1 - score))
    samples = generator.multinomial(size, law, MATCHES).tolist()
    ends = np.array([measured(tuple(counts)) for counts in samples])
    return ((truth < ends[:, ::2]) | (truth > ends[:, 1::2])).mean(axis=0)


def print_misses(title, laws):
    """The worst of the laws; in brackets, that of `elo` plus or minus `fishtest_error`."""
    worst = [np.max([misses(law, size) for law in laws], axis=0) for size in SIZES]
    print(f"| {title} |", " | ".join(f"{ours:.1%} ({plain:.1%})" for ours, plain in worst), "|")


print("| Matches |", " | ".join(map(str, SIZES)), "|")
shares = (0.5, 0.6, 0.7, 0.8)
for draws in (0.02, 0.3, 0.8):
    laws = [pair_law(draws, share, bias) for share in shares for bias in (0, 2)]
    print_misses(f"Pairs, {draws:.0%} draws", laws)
print_misses("Single games", [game_law(draws, share) for draws in (0.02, 0.8) for share in shares])


def tilted(tilt):
    law = np.array([0.1, 0.15, 0.5, 0.15, 0.1]) * np.exp(tilt * SCORES)
    return law / law.sum()


def law_of(nelo):
    return tilted(brentq(lambda tilt: Pentanomial(np.rint(tilted(tilt) * 1e10)).nelo - nelo, -1, 5))


test = Sprt(0, 80)
for truth, wrong in ((test.elo0, "H1"), (test.elo1, "H0")):
    law, errors = law_of(truth), 0
    for _ in range(TESTS):
        counts, decision = np.zeros(5, int), None
        while decision is None:
            counts += generator.multinomial(10, law)  # as `ck match` checks it
            decision = test.decision(test.llr(Pentanomial(counts)))
        errors += decision == wrong
    rate = errors / TESTS
    print(
        f"True normalized Elo {truth}: {wrong} accepted in {rate:.1%} ± "
        f"{1.96 * math.sqrt(rate * (1 - rate) / TESTS):.1%}"
    )
