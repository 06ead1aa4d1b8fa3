"""Commands that run studies."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tuning
from ck_engine.errors import InputError
from ck_engine.text import command_line
from tuning.cli.files import Force, check_outputs
from tuning.cli.options import ARENA, GAME_HELP, LIMIT, Json, Openings, count_option, show, takes
from tuning.cli.tables import EachSeed, PlotFile, TableFiles, write_plot, write_tables

OPTIMIZER_HELP = (
    "auto, cma, optuna, spsa, regression or td, perhaps with settings like optuna@sampler=tpe; "
    "or a function of your own, like mine.py:search."
)
StudyFile = Annotated[
    Path | None,
    typer.Argument(
        metavar="[STUDY.toml]", help="A study file. Options given here override its settings."
    ),
]
Games = Annotated[
    list[str] | None,
    typer.Option(
        "--game", metavar="GAME", help=f"{GAME_HELP} Repeat it for several. Default: connect4."
    ),
]
Heuristic = Annotated[
    str | None,
    typer.Option(
        metavar="FILE.py:FUNCTION",
        help="Tune the numbers in your Python function that scores boards. The default depth is "
        "then 2.",
    ),
]
Start = Annotated[
    str | None,
    typer.Option(
        metavar="PLAYER",
        help="The weights to start from: a built-in, a weights file or a run. Default: winpaths, "
        "or champion with --minutes.",
    ),
]
Families = Annotated[
    list[str] | None,
    typer.Option(
        "--family",
        metavar="NAME",
        help="Tune only this family of features. Repeatable. Default: all.",
    ),
]
STUDY = {
    "game": (Games, None),
    "start": (Start, None),
    "families": (Families, None),
    "heuristic": (Heuristic, None),
    **LIMIT,
}


@takes(STUDY, ARENA)
def tune(
    study_file: StudyFile = None,
    optimizer: Annotated[
        str | None,
        typer.Option(metavar="NAME", help=f"{OPTIMIZER_HELP} Default: auto."),
    ] = None,
    games: Annotated[
        int | None,
        count_option(
            "games", "The budget of tuning games. With --out, a larger one extends a run."
        ),
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(
            metavar="M",
            help="In place of --games: make the strongest player that this time allows. More "
            "minutes extend a run.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. Default: one under ./runs.")
    ] = None,
    seed: Annotated[int | None, count_option("seed", "The seed of every random choice.")] = None,
    openings: Openings = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn weights, or your own engine's parameters, and confirm them on unseen openings.

    The confirmation's games come on top of the budget; confirmation_games in the study file sets
    how many. The same command resumes a run that was stopped.
    """
    from tuning.study.messages import from_file
    from tuning.study.settings import optimizer_keys

    if games is not None and minutes is not None:
        raise InputError("give either --games or --minutes")
    study = _study(
        study_file,
        options,
        **optimizer_keys(optimizer),
        games=games,
        minutes=minutes,
        seed=seed,
        openings=openings,
    )
    with from_file(study_file):
        run = tuning.tune(study, out, **options)
    confirmations = {label: match.to_dict() for label, match in run.confirmations.items()}
    report = run.path / "report.html"
    next_command = command_line(_next_command(run))
    document = {
        "next": next_command,
        "run": str(run.path),
        "report": str(report),
        "games": run.games,
        "verdict": run.verdict,
        "gain_confirmed": run.gain_confirmed,
        "confirmation": run.confirmation.to_dict() if confirmations else None,
        "confirmations": confirmations,
    }
    if run.fit:
        document["fit"] = run.fit
    if run.parameters is None:
        document["weights"] = str(run.journal.result_path)
        result = f"Weights: {run.journal.result_path}"
    else:
        document["parameters"] = run.parameters
        if run.study.heuristic:
            document["compiled"] = run.journal.record_of("engine").get("compiled", False)
        result = f"Values:  {run.journal.result_path}"
    show(as_json, document, f"{run}\n{result}\nReport:  {report}\nNext:    {next_command}")


@takes(STUDY, ARENA)
def race(
    study_file: StudyFile = None,
    optimizer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"{OPTIMIZER_HELP} Repeat it for each optimizer. Default: all that can run the "
            "study.",
        ),
    ] = None,
    seeds: Annotated[int, count_option("seeds", "Runs of each optimizer.")] = 5,
    games: Annotated[
        list[int] | None,
        count_option("games", "The tuning games of each run. Repeat it for several budgets."),
    ] = None,
    opponent: Annotated[
        str | None,
        typer.Option(
            metavar="PLAYER",
            help="The player that every result is measured against. Default: winpaths, or your "
            "engine with its starting values.",
        ),
    ] = None,
    pairs: Annotated[int, count_option("pairs", "Pairs of games that measure each result.")] = 500,
    openings: Openings = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for the runs and race.png. Default: ./runs."),
    ] = None,
    seed: Annotated[int | None, count_option("seed", "The first of the seeds.")] = None,
    tables: TableFiles = None,
    each_seed: EachSeed = False,
    plot: PlotFile = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare optimizers on one study: equal games, several seeds, one opponent.

    --openings are those of the measuring matches. The same command resumes.
    """
    from tuning.study.messages import from_file

    folder = Path(out or "runs")
    curves = plot or folder / "race.png"
    check_outputs([curves, *(tables or ())], [study_file, opponent, openings], force, folder)
    study = _study(study_file, options, seed=seed)
    with from_file(study_file):
        result = tuning.race(
            study,
            optimizer,
            games=games,
            seeds=seeds,
            opponent=opponent,
            pairs=pairs,
            openings=openings,
            out=out,
            **options,
        )
    write_tables(result.table, tables, force, each_seed)
    text = str(result)
    if "budget" in result.table:
        plot = curves
        write_plot(lambda: tuning.plots.race(result.table), plot, force)
        text += f"\nElo against games: {plot}"
    elif study.confirmation_games:
        plot = curves
        write_plot(lambda: tuning.plots.learning_curve(result.runs), plot, force)
        text += f"\nLearning curves, from short matches on other openings than the table's: {plot}"
    elif plot:
        text += "\nThere are no learning curves to plot, since confirmation_games is 0."
        plot = None
    document = {
        "results": result.table.records(),
        **result.table.about(),
        "runs": {name: [str(run.path) for run in runs] for name, runs in result.runs.items()},
        "plot": plot and str(plot),
    }
    show(as_json, document, text)


def _next_command(run: "tuning.Run") -> list[str]:
    from tuning.study.verdict import Verdict

    folder, study = str(run.path), run.study
    if Verdict(run.journal).needs_tuples:
        return ["ck", "tune", "--start", folder, "--minutes", "10"]
    if not study.confirmation_games:
        return ["ck", "match", folder, "champion"]
    if not (run.gain_confirmed or run.games):  # more games would only fit the same data again
        return ["ck", "tune", "--start", folder]
    if not run.gain_confirmed:
        more = ["--games", str(4 * study.games)]
        return ["ck", "tune", str(run.path / "study.toml"), "--out", folder, *more]
    if study.engine:
        return ["ck", "match", folder, "winpaths"]
    if study.heuristic:
        out = Path("improved")  # a folder, since the numbers may be in several files
    else:  # only ck-engine can search without quiescence
        out = Path("entry.cpp" if run.weights.searcher.get("quiescence", True) else "engine")
    return ["ck", "export", folder, "--out", str(run.path / out if out.exists() else out)]


def _study(path: Path | None, options: dict[str, Any], **flags: Any) -> "tuning.Study":
    """The file's study with the flags applied. Its keys are taken out of `options`."""
    flags |= {key: options.pop(key) for key in STUDY}
    given = {key: value for key, value in flags.items() if value is not None}
    return tuning.Study.of(path).replace(**given)


COMMANDS = (tune, race)
