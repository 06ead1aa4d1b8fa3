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
        typer.Option(metavar="NAME", help="auto (the default), cma, optuna, spsa or regression."),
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
    document = {
        "run": str(run.path),
        "weights": str(run.path / "weights.json"),
        "report": str(run.path / "report.html"),
        "games": run.games,
        "verdict": run.verdict,
        "gain_confirmed": run.gain_confirmed,
        "confirmation": confirmations.get("winpaths"),
        "confirmations": confirmations,
    }
    show(as_json, document, f"{run}\nWeights: {document['weights']}\nReport:  {document['report']}")


COMMANDS = (tune,)
