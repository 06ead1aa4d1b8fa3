"""Commands that compare players."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import tuning
from ck_engine.errors import InputError
from ck_engine.text import parse_count
from tuning.cli.files import Force, check_outputs
from tuning.cli.options import (
    ARENA,
    MEASURING,
    PLAYER_HELP,
    InputFormat,
    Json,
    count_option,
    show,
    takes,
)
from tuning.cli.tables import PlotFile, TableFiles, write_plot, write_tables

Bounds = Annotated[
    tuple[float, float] | None,
    typer.Option(
        "--sprt",
        metavar="ELO0 ELO1",
        help="Run a sequential test (SPRT) of whether the Elo difference is ELO0 or ELO1.",
    ),
]
Model = Annotated[
    str, typer.Option(metavar="normalized|logistic", help="The Elo scale of the test's bounds.")
]
Alpha = Annotated[float, typer.Option(help="The test's rate of accepting ELO1 wrongly.")]
Beta = Annotated[float, typer.Option(help="The test's rate of accepting ELO0 wrongly.")]
Save = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save the games, and why each one ended.")
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Save finished games in this folder, so that the same command can resume.",
    ),
]
OpeningSet = Annotated[
    str | None,
    typer.Option(
        metavar="held-out|selection|tuning|all",
        help="Take openings from this set only. Default: held-out, or selection with --sprt.",
    ),
]
OPENING_SOURCE = {"opening_set": (OpeningSet, None), "input_format": (InputFormat, None)}


@takes(MEASURING, OPENING_SOURCE, ARENA)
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
    out: Out = None,
    save: Save = None,
    tables: TableFiles = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play a match, and measure the difference in Elo."""
    _check_files(out, save, [*(tables or ())], [a, b, options["openings"]], force)
    test = _test(bounds, model, alpha, beta)
    try:
        result = tuning.play_match(a, b, pairs=pairs, sprt=test, out=out, **options)
    except tuning.Stopped as stop:
        result = stop.result
    _finish(result, save, tables, force, as_json)


@takes(MEASURING, OPENING_SOURCE, ARENA)
def tournament(
    players: Annotated[list[str], typer.Argument(metavar="PLAYERS...", help=PLAYER_HELP)],
    pairs: Annotated[
        int, count_option("pairs", "Openings that every two players play from both sides.")
    ] = 100,
    scoring: Annotated[
        str, typer.Option(metavar="chess|3-1-0", help="Points for a win, a draw and a loss.")
    ] = "chess",
    gauntlet: Annotated[
        bool,
        typer.Option(
            "--gauntlet", help="The first player plays all the others, who do not play each other."
        ),
    ] = False,
    out: Out = None,
    save: Save = None,
    tables: TableFiles = None,
    plot: PlotFile = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Play a round robin or a gauntlet, and fit ratings to it."""
    _check_files(out, save, [plot, *(tables or ())], [*players, options["openings"]], force)
    try:
        result = tuning.play_tournament(
            players, pairs=pairs, scoring=scoring.lower(), gauntlet=gauntlet, out=out, **options
        )
    except tuning.Stopped as stop:
        result = stop.result
    write_plot(lambda: tuning.plots.cross_table(result), plot, force)
    _finish(result, save, tables, force, as_json)


def stats(
    counts: Annotated[
        list[str],
        typer.Argument(
            metavar="LL LD DD WD WW",
            help="Pairs in which a player took 0, 0.5, 1, 1.5 and 2 points. They may be pasted "
            "from fishtest or fastchess.",
        ),
    ],
    wdl: Annotated[
        bool,
        typer.Option("--wdl", help="The counts are wins, draws and losses, not played in pairs."),
    ] = False,
    bounds: Bounds = None,
    model: Model = "normalized",
    alpha: Alpha = 0.05,
    beta: Beta = 0.05,
    as_json: Json = False,
) -> None:
    """Compute Elo and the sequential test from pair counts, or from wins, draws and losses."""
    numbers = _parse_counts(counts, 3 if wdl else 5)
    if wdl and len(numbers) != 3:
        raise InputError(f"--wdl takes three counts (wins, draws, losses), not {len(numbers)}")
    if not wdl and len(numbers) == 3:
        raise InputError("expected five pair counts; for wins, draws and losses, add --wdl")
    result = tuning.Trinomial(*numbers) if wdl else tuning.Pentanomial(numbers)
    test = _test(bounds, model, alpha, beta)
    lines = [
        f"{result.samples:,} {result.sample_name}s, from the side of the player whose points were "
        "counted",
        *result.describe(),
    ]
    fishtest = {"fishtest_error": result.fishtest_error, "fishtest_los": result.fishtest_los}
    if result.fishtest_error not in (None, result.elo_error):
        lines.append(
            f"Fishtest, which is too sure of a small match, prints +- {result.fishtest_error:.2f} "
            f"and a likelihood of {result.fishtest_los:.1%}"
        )
    if wdl:
        lines.append("Games count as independent. If they were played in pairs, give pair counts.")
    if test:
        lines.append(test.describe(result))
    document = result.to_dict() | fishtest | (test.to_dict(result) if test else {})
    show(as_json, document, "\n".join(lines))


def _parse_counts(words: list[str], expected: int) -> list[int]:
    """Also `Ptnml(0-2): [1, 2, 3, 4, 5]`. A comma may group digits if the count is then right."""
    text = re.sub(r"^\s*(ptnml|penta\w*) *(\(0-2\))? *[:|=]?", "", " ".join(words), flags=re.I)
    text = re.sub(r"[\[\]();]", " ", text)
    fields = [field for word in text.split() if (field := word.strip(","))]
    if len(fields) != expected:
        fields = text.replace(",", " ").split()
    return [parse_count(field, "a count") for field in fields]


def _check_files(
    out: Path | None, save: Path | None, results: list[Any], inputs: list[object], force: bool
) -> None:
    from tuning.arena.folder import PAIRS_NAME, SETTINGS_NAME

    folder = out and out.expanduser()
    journal = [folder / PAIRS_NAME, folder / SETTINGS_NAME] if folder else []
    if save and any(save.resolve() == path.resolve() for path in journal):
        raise InputError(f"{save} is named for two outputs; give each its own file")
    check_outputs([*results, save], inputs, force, folder)


def _finish(
    result: "tuning.Match | tuning.Tournament",
    save: Path | None,
    tables: list[Path] | None,
    force: bool,
    as_json: bool,
) -> None:
    """Files come first: printing fails if the reader of a pipe has left."""
    if save:
        result.save_games(save, force=force)
    if tables:
        write_tables(result.table(), tables, force)
    show(as_json, result.to_dict(), result)
    if result.stopped:
        raise typer.Exit(130)


def _test(
    bounds: tuple[float, float] | None, model: str, alpha: float, beta: float
) -> "tuning.Sprt | None":
    elo0, elo1 = bounds or (0, 1)
    test = tuning.Sprt(elo0, elo1, model.lower(), alpha, beta)  # checks the options either way
    return test if bounds else None


COMMANDS = (match, tournament, stats)
