"""Commands that run studies."""

from pathlib import Path
from typing import Annotated

import typer

import tuning
from tuning.cli.options import (
    GAME_HELP,
    Depth,
    Json,
    Nodes,
    Openings,
    Scheduler,
    Time,
    WorkerCount,
    count_option,
    show,
)


def tune(
    study_file: Annotated[
        Path | None, typer.Argument(metavar="[STUDY.toml]", help="Flags override its settings.")
    ] = None,
    game: Annotated[
        list[str] | None,
        typer.Option(metavar="GAME", help=f"{GAME_HELP} Repeat it for several. Default: connect4."),
    ] = None,
    optimizer: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="auto (the default), cma, optuna, spsa, regression or td."
        ),
    ] = None,
    games: Annotated[
        int | None,
        count_option(
            "games", "The budget of tuning games. With --out, a larger one extends a run."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. Default: one under ./runs.")
    ] = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    seed: Annotated[int | None, count_option("seed", "The seed of every random choice.")] = None,
    openings: Openings = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Learn weights by self-play, and confirm them on unseen openings.

    The same command resumes a run that was stopped.
    """
    from tuning.study.config import from_file

    flags = {
        "game": game,
        "optimizer": optimizer,
        "games": games,
        "depth": depth,
        "nodes": nodes,
        "time": time,
        "seed": seed,
        "openings": openings,
    }
    study = tuning.Study.load(study_file) if study_file else tuning.Study()
    study = study.replace(**{key: value for key, value in flags.items() if value is not None})
    with from_file(study_file):
        run = tuning.tune(study, out, workers=workers, scheduler=scheduler)
    confirmations = {label: match.to_dict() for label, match in run.confirmations.items()}
    report = run.path / "report.html"
    document = {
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
        document["weights"] = str(run.result_path)
        result = f"Weights: {run.result_path}"
    else:
        document["parameters"] = run.parameters
        result = f"Values:  {run.result_path}"
    show(as_json, document, f"{run}\n{result}\nReport:  {report}")


COMMANDS = (tune,)
