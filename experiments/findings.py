"""Every table and figure in docs/findings.md. Name questions to answer only those."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from matplotlib import pyplot
from tables import elo, show

import tuning
from ck_engine import Limit, Searcher, Switches, Weights, weights_for
from tuning import Estimate, plots

STUDIES = Path(__file__).with_name("studies")
FIGURES = Path(__file__).parents[1] / "docs" / "figures"
SEEDS = range(5)


def match(a, b, game="connect4", **options):
    return tuning.play_match(a, b, game, progress=False, **options)


def save(ax, name):
    ax.figure.savefig(FIGURES / f"{name}.png", dpi=200)


def depth_or_knowledge():
    depths = (1, 3, 5, 7)
    rows = [
        (
            f"`tuned` at depth {own}",
            *(
                elo(match(f"tuned@depth={own}", f"winpaths@depth={other}", "2c2", pairs=200))
                for other in depths
            ),
        )
        for own in (1, 3)
    ]
    show("2-Connect-2", ["`winpaths` at depth", *map(str, depths)], rows)


def tuned_with_each_seed(study):
    return [tuning.tune(study.replace(seed=seed), progress=False) for seed in SEEDS]


def over_seeds(players, opponents, pairs):
    """Each seed's player meets its own opponent, on its own draw of the openings."""
    pairings = zip(SEEDS, players, opponents, strict=True)
    elos = [match(a, b, pairs=pairs, seed=seed).estimate for seed, a, b in pairings]
    return SimpleNamespace(**Estimate.across_seeds(elos).row())


def default_study():
    result = tuning.shapley(tuning.tune(progress=False), progress=False)
    print(result)
    save(plots.shares(result), "shares")


def few_weights():
    table = tuning.simplify("tuned", (10, 20, 50), pairs=2000, progress=False)
    print(tuning.format_table(table.drop(columns="weights")))
    ten = table.weights[0]
    meanings = {feature.name: feature.meaning for feature in ten.feature_set().base}
    rows = [(f"`{name}`", f"{value:.0f}", meanings[name]) for name, value in ten.nonzero().items()]
    show("The best ten", ["Feature", "Weight", "Counts"], rows)
    for other in ("winpaths", "untuned"):
        print(f"Ten weights over {other}: {elo(match(ten, other, pairs=1000))}")
    save(plots.size_curve(table), "sizes")


def defense():
    factors = (0.5, 0.8, 1.25, 2)
    neutral, rows = weights_for("tuned").without("defense"), []
    for seat in ("first", "second"):
        table = tuning.sweep(neutral, f"defense.{seat}", factors, pairs=2000, progress=False)
        rows.append((seat, *map(elo, table.itertuples())))
    show("A factor in one seat, against a factor of 1", ["Seat", *map(str, factors)], rows)


def gap_curve():
    learned = [run.weights for run in tuned_with_each_seed(tuning.Study.load(STUDIES / "gap.toml"))]
    buckets = {
        name: int(name.split("gap")[-1]) for name in learned[0] if name.startswith("gap.missing")
    }
    vertical = {f"gap.vertical.missing{gap}": gap for gap in (1, 2, 3)}
    formula = Weights(
        "connect4", {name: 1 / (1 + 10 * (gap - 1)) for name, gap in (buckets | vertical).items()}
    )
    print(f"The formula over winpaths: {elo(match(formula, 'winpaths', pairs=1000))}")
    print(f"The learned curve over it: {elo(over_seeds(learned, [formula] * len(SEEDS), 300))}")
    save(plots.gap_curve(learned), "gap-curve")


def switches():
    positions = [
        end.history[9] for end in match("tuned", "untuned", pairs=50).positions() if end.count > 20
    ]

    def nodes(**off):
        searcher = Searcher("connect4", switches=Switches(**off))
        return np.array([searcher.search(position, Limit(depth=8)).nodes for position in positions])

    rows = []
    for name in ("pruning", "sorting", "table", "quiescence"):
        logs = np.log(nodes(**{name: False}) / nodes())
        low, high = np.exp(
            logs.mean() + np.array([-1.96, 1.96]) * logs.std(ddof=1) / len(logs) ** 0.5
        )
        results = [
            match(f"tuned@{name}=off", "tuned", pairs=1000, **limit)
            for limit in ({"nodes": 1000}, {"depth": 4})
        ]
        rows.append(
            (name, f"{np.exp(logs.mean()):.2f} ({low:.2f} to {high:.2f})", *map(elo, results))
        )
    header = ["Switched off", "Nodes at depth 8, times", "Elo at 1,000 nodes", "Elo at depth 4"]
    show(f"Against the full search; nodes over {len(positions)} positions", header, rows)


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    for question in (default_study, few_weights, depth_or_knowledge, defense, gap_curve, switches):
        if question.__name__ in sys.argv[1:] or not sys.argv[1:]:
            question()
