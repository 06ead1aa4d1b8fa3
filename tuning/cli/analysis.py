"""Commands about features and weights."""

from pathlib import Path
from typing import Annotated

import typer

import ck_engine
import tuning
from ck_engine.errors import InputError
from tuning.cli.files import check_writable
from tuning.cli.options import (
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
    count_option,
    show,
)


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
        from ck_engine.text import write_text
        from tuning.tables import csv_text

        write_text(csv, csv_text(table.columns, table.itertuples(index=False)))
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


def features(
    families: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FAMILY]...", help="Only these families or prefixes."),
    ] = None,
    game: GameName = None,
    as_json: Json = False,
) -> None:
    """List a game's features and their meanings."""
    from ck_engine.evaluation import DEFENSE, SEATS, select

    every = ck_engine.FeatureSet(game or "connect4")
    wanted = set(select(every.names, families or every.families))
    listed = [feature for feature in every.describe() if feature.name in wanted]
    rows = [(it.name, it.meaning) for it in listed if families or it.family != DEFENSE]
    if not families:  # two copies of the whole list would say no more
        rows += [
            (
                f"{DEFENSE}.{seat}.*",
                f"For each feature above: extra weight on the opponent's terms, as the {seat} "
                "player",
            )
            for seat in SEATS
        ]
    width = max(len(name) for name, _ in rows)
    document = {"game": str(every.game), "features": [it._asdict() for it in listed]}
    show(as_json, document, "\n".join(f"{name:{width}}  {meaning}" for name, meaning in rows))


COMMANDS = (ablate, report, features)
