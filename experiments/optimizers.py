"""Checks of the optimizers on problems with a known answer. Name the parts to run, or get all.

    python experiments/optimizers.py [engine] [scrambled] [coins]

The optimizers from `winpaths` are compared by peers.py.
"""

import sys
from statistics import mean

import numpy as np
import pandas as pd
from example_engine import VALUES, as_function

import ck_engine
import tuning

SEEDS = range(5)
FOR_ENGINES = ["auto", "spsa", "cma", "optuna"]
RANGES = {
    "center": {"min": -10, "max": 20},
    "height": {"min": -10, "max": 15},
    "twos": {"min": 1, "max": 30, "integer": True, "log": True},
    "threes": {"min": 1, "max": 100, "integer": True, "log": True},
    "parity": {"min": 0.2, "max": 20, "log": True},
    "block": {"min": 0, "max": 3},
    "gift": {"min": -1, "max": 2},
}
BAD = {"center": -2, "height": -3, "twos": 20, "threes": 3, "parity": 1, "block": 0.3, "gift": 1.3}


def engine_study(start, **settings):
    parameters = {name: {"start": start[name], **RANGES[name]} for name in RANGES}
    return tuning.Study(engine=as_function, parameters=parameters, **settings)


def elo(player, opponent):
    return tuning.play_match(player, opponent, pairs=1000, seed=99, progress=False).elo


def own_result(run):
    """Before the study's check, which keeps the start after a loss."""
    return as_function(run.candidate or run.parameters)


def engine():
    """2,000 games from bad values and from the best known. Elo is against the best known."""
    best = as_function(VALUES)
    lost = -elo(as_function(BAD), best)
    for optimizer in FOR_ENGINES:
        settings = {"optimizer": optimizer, "games": 2000, "confirmation_games": 400}
        from_bad, from_best = (
            [
                tuning.tune(engine_study(start, seed=seed, **settings), progress=False)
                for seed in SEEDS
            ]
            for start in (BAD, VALUES)
        )
        after = mean(elo(own_result(run), best) for run in from_bad)
        yield {
            "optimizer": optimizer,
            "bad start": round(-lost),
            "tuned": round(after),
            "won back": f"{1 + after / lost:.0%}",
            "best, tuned": round(mean(elo(own_result(run), best) for run in from_best)),
            "gains claimed": sum(run.gain_confirmed for run in from_best),
        }


def scrambled():
    """10,000 games of optuna, from `tuned` with each family scaled. Elo is against `tuned`."""
    tuned = ck_engine.weights_for("tuned")
    families = [family for family in tuned.families if family != "defense"]
    for seed in SEEDS:
        powers = np.random.default_rng(seed).uniform(-1, 1, len(families))
        factors = dict(zip(families, 5**powers, strict=True))
        # A defensive weight follows the feature that it applies to.
        start = tuned.replace(
            {
                name: value * factors[name.split(".")[2 if name.startswith("defense") else 0]]
                for name, value in tuned.nonzero().items()
            }
        )
        study = tuning.Study(
            optimizer="optuna", search="families", start=start, games=10_000, confirmation_games=0
        )
        run = tuning.tune(study.replace(seed=seed), progress=False)
        yield {"seed": seed, "start": round(elo(start, tuned)), "tuned": round(elo(run, tuned))}


def coins():
    """How often a study claims a gain when its engine moves at random, whatever its values."""
    for optimizer in FOR_ENGINES:
        study = engine_study(VALUES, optimizer=optimizer, games=100, confirmation_games=200)
        study = study.replace(engine=lambda values: "random")
        runs = [tuning.tune(study.replace(seed=seed), progress=False) for seed in range(100)]
        claims = sum(run.gain_confirmed for run in runs)
        yield {"optimizer": optimizer, "studies": len(runs), "gains claimed": claims}


if __name__ == "__main__":
    parts = {part.__name__: part for part in (engine, scrambled, coins)}
    for name in sys.argv[1:] or parts:
        print(parts[name].__doc__)
        print(tuning.format_table(pd.DataFrame(parts[name]()), "markdown"), flush=True)
