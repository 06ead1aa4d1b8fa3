"""Commands that make a run and work with it."""

from pathlib import Path
from typing import Annotated

import typer

import tuning
from ck_engine.errors import InputError
from tuning.cli.options import (
    GAME_HELP,
    Depth,
    GameName,
    Json,
    Nodes,
    Openings,
    Scheduler,
    Seed,
    Source,
    Time,
    WorkerCount,
    check_writable,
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


def ablate(
    source: Source,
    groups: Annotated[
        list[str] | None,
        typer.Option(
            "--family",
            "--feature",
            metavar="NAME",
            help=(
                "A family, feature or prefix; join several with +. Repeatable. Default: each "
                "family."
            ),
        ),
    ] = None,
    by: Annotated[
        str,
        typer.Option(metavar="family|feature", help="With feature, each feature goes on its own."),
    ] = "family",
    alone: Annotated[
        bool, typer.Option("--alone", help="Add each to win paths instead of removing it.")
    ] = False,
    retune: Annotated[bool, typer.Option("--retune", help="Tune both sides afresh first.")] = False,
    repeats: Annotated[
        int, count_option("repeats", "Seeds to retune with; their spread joins the interval.")
    ] = 1,
    games: Annotated[
        int | None, count_option("games", "The budget of each retuning. Default: at most 10,000.")
    ] = None,
    pairs: Annotated[int, count_option("pairs", "Pairs of games in each match.")] = 1000,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the table as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")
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
    """Measure what each family of features is worth."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{plot}: a plot's name must end in .png, .svg or .pdf")
    check_writable(csv)
    check_writable(plot)
    table = tuning.ablate(
        source, groups, by=by.lower(), alone=alone, retune=retune, repeats=repeats, games=games,
        game=game, pairs=pairs, depth=depth, nodes=nodes, time=time, openings=openings, seed=seed,
        workers=workers, scheduler=scheduler,
    )  # fmt: skip
    if csv:
        from tuning.export.csv_file import write_csv

        write_csv(csv, table.columns, table.itertuples(index=False))
    if plot:
        tuning.plots.ablation(table).figure.savefig(plot, dpi=200)  # type: ignore[union-attr]
    title = table.attrs["title"]
    rows = table.sort_values("elo").round(1).to_string(index=False)
    legend = "Logistic Elo of the changed weights, with 95% intervals from the pentanomial model."
    show(
        as_json,
        {"ablations": table.to_dict("records"), "title": title},
        f"{title}\n{rows}\n{legend}",
    )


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: report.html in the run folder.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a run's report as one HTML page."""
    path = tuning.write_report(run, out)
    show(as_json, {"path": str(path)}, path)


def export(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The folder or file to write.")],
    format: Annotated[
        str, typer.Option(metavar="engine|kaggle|csv", help="What to write.")
    ] = "engine",
    game: GameName = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Export weights as a tournament engine, a Kaggle agent or a table."""
    from ck_engine import Limit

    path = tuning.export_weights(source, format, out, game=game, limit=Limit(depth, nodes, time))
    listing = [f"  {file.name}" for file in sorted(path.iterdir())] if path.is_dir() else []
    show(as_json, {"path": str(path)}, "\n".join([f"Wrote {path}", *listing]))
