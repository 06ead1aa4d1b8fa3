"""The optimizers at equal games: Connect Four, depth 4, 40,000 games, five seeds."""

from statistics import mean

from tables import show

import tuning


def row(optimizer):
    study = tuning.Study(optimizer=optimizer, games=40_000, confirmation_games=0)
    runs = [tuning.tune(study.replace(seed=seed), progress=False) for seed in range(5)]
    elos = [
        tuning.play_match(run, "winpaths", openings=4, pairs=568, progress=False).elo
        for run in runs
    ]
    steps = [run.history() for run in runs]
    playing = sum(it.playing_seconds.sum() for it in steps) / sum(it.seconds.sum() for it in steps)
    return (
        f"`{optimizer}`",
        f"{mean(elos):+.0f}",
        f"{min(elos):+.0f} to {max(elos):+.0f}",
        f"{playing:.0%}",
    )


header = ["Optimizer", "Mean Elo", "Range", "Share of a step spent playing"]
show(
    "Elo over winpaths on all four-move openings",
    header,
    map(row, ["auto", "regression", "spsa", "cma", "optuna"]),
)
