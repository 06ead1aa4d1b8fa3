"""The built-in optimizers beside those that people would use instead. It needs the `peers` group.

    python experiments/peers.py GAME [OPTIMIZER...]

Each tunes all the weights from `winpaths` at depth 2, and is measured against `winpaths` on
six-move openings. The runs are kept in runs/peers, so the script resumes.

The outside optimizers start at the start, step by the objective's `scales`, and return their mean
where they have one. Their candidates play in large populations of short matches, which suits noise.
"""

import sys
import warnings

import numpy as np
import optuna

import tuning

POPULATION, GAMES = 50, 10
R_END, CONCURRENCY = 0.01, 10


def fishtest(objective):
    """SPSA on fishtest's schedule: a pair for each perturbation, with `scales` as c_end."""
    x, pairs = objective.start, objective.remaining // 2
    for done in range(0, pairs, CONCURRENCY):
        k = done + 1
        c = objective.scales * (pairs / k) ** 0.101
        a = R_END * objective.scales**2 * (1.1 * pairs / (0.1 * pairs + k)) ** 0.602
        signs = objective.random.choice((-1.0, 1.0), (min(CONCURRENCY, pairs - done), len(x)))
        ups, downs = ([objective.values(x + side * c * s) for s in signs] for side in (1, -1))
        x = x + a / c * (objective.net_wins(ups, downs, 1) @ signs)
    return x


def pycma(objective):
    """The diagonal CMA-ES of Hansen's library. Candidates play the mean on shared openings."""
    import cma

    options = {"popsize": POPULATION, "CMA_diagonal": True, "verbose": -9, "seed": np.nan}
    options["randn"] = lambda *shape: objective.random.standard_normal(shape)
    search = cma.CMAEvolutionStrategy(np.zeros(len(objective.start)), 1.0, options)
    while objective.remaining >= POPULATION * GAMES:
        points = search.ask()
        scores = objective.compare(scaled(objective, points), scaled(objective, search.mean), GAMES)
        search.tell(points, (-scores).tolist())
    return scaled(objective, search.mean)


def scaled(objective, steps):
    return objective.start + objective.scales * np.asarray(steps)


def trials(objective, sampler, games):
    """The trials' points, in steps, and their scores against the start. Each may go three steps."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    box = dict.fromkeys(objective.names, optuna.distributions.FloatDistribution(-3, 3))
    points, scores = [], []
    while objective.remaining >= games:
        trial = study.ask(box)
        points.append([*map(trial.params.get, box)])
        scores.append(objective(scaled(objective, points[-1]), games))
        study.tell(trial, scores[-1])
    return np.array(points), np.array(scores)


def optuna_cmaes(objective):
    """The result is the mean of the last generation."""
    sampler = optuna.samplers.CmaEsSampler(
        seed=objective.seed, popsize=POPULATION // 2, use_separable_cma=True
    )
    points, _ = trials(objective, sampler, 4 * GAMES)
    return scaled(objective, points[-POPULATION // 2 :].mean(axis=0))


def optuna_tpe(objective):
    """The result is the mean of the best quarter of the trials. It has few, as each is slow."""
    points, scores = trials(objective, optuna.samplers.TPESampler(seed=objective.seed), 10 * GAMES)
    return scaled(objective, points[scores >= np.quantile(scores, 0.75)].mean(axis=0))


def nevergrad(objective, method):
    import nevergrad as ng

    steps = ng.p.Array(shape=objective.start.shape)
    steps.random_state.seed(objective.seed)
    steps.function.deterministic = False  # so that NGOpt chooses a method for noise
    search = method(ng)(steps, budget=objective.remaining // GAMES)
    while objective.remaining >= GAMES:
        candidate = search.ask()
        search.tell(candidate, -objective(scaled(objective, candidate.value), GAMES))
    return scaled(objective, search.recommend().value)


def ngopt(objective):
    return nevergrad(objective, lambda ng: ng.optimizers.NGOpt)


def tbpsa(objective):
    """Its usual population, four times the weights, would be larger than the whole budget."""
    settings = {"naive": False, "initial_popsize": POPULATION // 4}
    return nevergrad(objective, lambda ng: ng.families.ParametrizedTBPSA(**settings))


OUTSIDE = (fishtest, pycma, optuna_cmaes, optuna_tpe, ngopt, tbpsa)
ENTRANTS = {function.__name__: function for function in OUTSIDE} | {
    "cma": "cma",
    "spsa": "spsa",
    "optuna": "optuna@search=weights",
    "regression": "regression",
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    game, *names = sys.argv[1:]
    race = tuning.race(
        tuning.Study(game=game, depth=2, confirmation_games=0),
        {name: ENTRANTS[name] for name in names or ENTRANTS},
        games=[2500, 10_000],
        pairs=2000,
        openings=6,
        out=f"runs/peers/{game}",
        workers=1,
        progress=False,
    )
    print(race)
