"""Commands that compare players."""

from pathlib import Path
from typing import Annotated

import typer

import tuning
from ck_engine.text import parse_count
from tuning.cli.files import check_writable
from tuning.cli.options import (
    PLAYER_HELP,
    Depth,
    GameName,
    Json,
    Nodes,
    Openings,
    Scheduler,
    Seed,
    Time,
    WorkerCount,
    count_option,
    show,
)

Bounds = Annotated[
    tuple[float, float] | None,
    typer.Option(
        "--sprt", metavar="ELO0 ELO1", help="A sequential test between these two Elo values."
    ),
]
Model = Annotated[
    str, typer.Option(metavar="normalized|logistic", help="The Elo scale of the test's bounds.")
]
Alpha = Annotated[float, typer.Option(help="The test's rate of accepting ELO1 wrongly.")]
Beta = Annotated[float, typer.Option(help="The test's rate of accepting ELO0 wrongly.")]


def match(
    a: Annotated[str, typer.Argument(metavar="A", help=PLAYER_HELP)],
    b: Annotated[str, typer.Argument(metavar="B", help="The opponent. Results are from A's side.")],
    pairs: Annotated[
        int | None,
        count_option(
            "pairs",
            "Openings to play from both sides. Default: 500, a whole file, or up to 10,000 with "
            "--sprt.",
        ),
    ] = None,
    bounds: Bounds = None,
    model: Model = "normalized",
    alpha: Alpha = 0.05,
    beta: Beta = 0.05,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the games as move lists.")
    ] = None,
    game: GameName = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    seed: Seed = 0,
    openings: Openings = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Play a match, and measure the difference in Elo."""
    check_writable(save)
    test = _test(bounds, model, alpha, beta)
    result = tuning.play_match(
        a, b, game, pairs=pairs, sprt=test, depth=depth, nodes=nodes, time=time,
        openings=openings, seed=seed, workers=workers, scheduler=scheduler,
    )  # fmt: skip
    show(as_json, result.to_dict(), result)
    if save:
        result.save_games(save)


def tournament(
    players: Annotated[list[str], typer.Argument(metavar="PLAYERS...", help=PLAYER_HELP)],
    pairs: Annotated[
        int, count_option("pairs", "Openings that every two players play from both sides.")
    ] = 100,
    scoring: Annotated[
        str, typer.Option(metavar="chess|3-1-0", help="Points for a win, a draw and a loss.")
    ] = "chess",
    game: GameName = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    seed: Seed = 0,
    openings: Openings = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Play a round robin, and fit ratings to it."""
    result = tuning.play_tournament(
        players, game, pairs=pairs, scoring=scoring.lower(), depth=depth, nodes=nodes, time=time,
        openings=openings, seed=seed, workers=workers, scheduler=scheduler,
    )  # fmt: skip
    show(as_json, result.to_dict(), result)


def stats(
    counts: Annotated[
        list[str],
        typer.Argument(
            metavar="LL LD DD WD WW",
            help="Pairs in which a player took 0, 0.5, 1, 1.5 and 2 points.",
        ),
    ],
    bounds: Bounds = None,
    model: Model = "normalized",
    alpha: Alpha = 0.05,
    beta: Beta = 0.05,
    as_json: Json = False,
) -> None:
    """Compute Elo and the sequential test from pair counts."""
    result = tuning.Pentanomial(parse_count(count.rstrip(","), "a pair count") for count in counts)
    test = _test(bounds, model, alpha, beta)
    lines = [
        f"{result.pairs:,} pairs, from the side of the player whose points were counted",
        *result.describe(),
    ]
    lines += [test.describe(result)] if test else []
    show(as_json, result.to_dict() | (test.to_dict(result) if test else {}), "\n".join(lines))


def _test(
    bounds: tuple[float, float] | None, model: str, alpha: float, beta: float
) -> "tuning.Sprt | None":
    elo0, elo1 = bounds or (0, 1)
    test = tuning.Sprt(elo0, elo1, model.lower(), alpha, beta)  # checks the options either way
    return test if bounds else None


COMMANDS = (match, tournament, stats)
