"""Every table and figure in docs/findings.md. Name questions to answer only those."""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot
from tables import elo, show

import tuning
from ck_engine import Limit, Searcher, Switches, Weights, weights_for
from tuning import plots

STUDIES = Path(__file__).with_name("studies")
FIGURES = Path(__file__).parents[1] / "docs" / "figures"


def match(a, b, game="connect4", **options):
    return tuning.play_match(a, b, game, progress=False, **options)


def at_depth(run, depth):
    return f"{run.path}@depth={depth}"


def save(ax, name):
    ax.figure.savefig(FIGURES / f"{name}.png", dpi=110)


def depth_or_knowledge():
    depths = range(1, 8)
    rows = [
        (
            f"`tuned` at depth {own}",
            *(
                elo(match(f"tuned@depth={own}", f"winpaths@depth={it}", "2c2", pairs=200))
                for it in depths
            ),
        )
        for own in (1, 3)
    ]
    show("2-Connect-2", ["`winpaths` at depth", *map(str, depths)], rows)


def hot_squares():
    study = tuning.Study.load(STUDIES / "classic.toml")
    full = tuning.tune(study, progress=False)
    groups, depths = ["odd_even", "double_threats", "odd_even+double_threats"], (6, 8, 10, 12)
    retuned = tuning.ablate(full, groups, retune=True, repeats=3, progress=False)
    rows = []
    for group, row in zip(groups, retuned.itertuples(), strict=True):
        kept = [family for family in study.families if family not in group]
        without = tuning.tune(study.replace(families=kept), progress=False)
        ladder = [
            elo(match(at_depth(without, depth), at_depth(full, 4), pairs=300)) for depth in depths
        ]
        rows.append((f"`{group}`", elo(row), *ladder))
    show("Against all four families at depth 4", ["Without", "Depth 4", *map(str, depths)], rows)
    save(plots.hot_squares(full.weights), "hot-squares")


def defense():
    factors = (0.5, 0.8, 1.25, 2)
    rows = []
    for name in ("winpaths", "untuned", "tuned"):
        neutral = weights_for(name).without("defense")
        for seat in ("first", "second"):
            table = tuning.sweep(neutral, f"defense.{seat}", factors, pairs=2000, progress=False)
            rows.append((f"`{name}`", seat, *map(elo, table.itertuples())))
    show(
        "A factor in one seat, against a factor of 1", ["Weights", "Seat", *map(str, factors)], rows
    )


def gap_curve():
    learned = tuning.tune(STUDIES / "gap.toml", progress=False).weights
    buckets = {
        name: int(name.split("gap")[-1]) for name in learned if name.startswith("gap.missing")
    }
    vertical = {f"gap.vertical.missing{gap}": gap for gap in (1, 2, 3)}
    rows = []
    for zoom in (0, 0.5, 2, 10):
        formula = Weights(
            "connect4",
            {name: 1 / (1 + zoom * (gap - 1)) for name, gap in (buckets | vertical).items()},
        )
        rows.append(
            (
                zoom,
                elo(match(formula, "winpaths", pairs=2000)),
                elo(match(formula, learned, pairs=2000)),
            )
        )
    rows.append(("Learned", elo(match(learned, "winpaths", pairs=2000)), ""))
    show(
        "1 / (1 + zoom * (gap - 1))",
        ["Zoom", "Against `winpaths`", "Against the learned curve"],
        rows,
    )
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


def families():
    table = tuning.ablate("tuned", pairs=2000, progress=False)
    show(
        "Removed from tuned",
        ["Family", "Elo"],
        [(row.family, elo(row)) for row in table.itertuples()],
    )
    save(plots.ablation(table), "ablation")


if __name__ == "__main__":
    pyplot.switch_backend("agg")
    for question in (depth_or_knowledge, hot_squares, defense, gap_curve, switches, families):
        if question.__name__ in sys.argv[1:] or not sys.argv[1:]:
            question()
