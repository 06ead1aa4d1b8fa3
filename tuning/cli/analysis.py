"""Commands about features and weights."""

import itertools
from pathlib import Path
from typing import Annotated, Any

import typer

import ck_engine
import tuning
from ck_engine.errors import InputError
from tuning.cli.files import Force, check_outputs, check_places
from tuning.cli.options import (
    ARENA,
    GAME_HELP,
    MEASURING,
    Board,
    GameName,
    Json,
    Moves,
    Source,
    count_option,
    show,
    takes,
    time_option,
)
from tuning.cli.tables import EachSeed, PlotFile, TableFiles, is_plot, write_plot, write_tables
from tuning.ownership import write_files

Pairs = Annotated[int, count_option("pairs", "Pairs of games in each match.")]
_EACH = "Repeatable, for a column of the table each."
CONDITIONS = {
    name: (Annotated[kind, option], None)
    for name, kind, option in (
        (
            "game",
            list[str] | None,
            typer.Option("--game", metavar="GAME", help=f"{GAME_HELP} {_EACH}"),
        ),
        ("depth", list[int] | None, count_option("depth", f"Single moves to look ahead. {_EACH}")),
        ("nodes", list[int] | None, count_option("nodes", f"Nodes to search per move. {_EACH}")),
        ("time", list[float] | None, time_option("time", f"Time to search per move. {_EACH}")),
    )
}


@takes(MEASURING | CONDITIONS, ARENA)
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
    add: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FAMILY",
            help="Measure what an absent family would gain: a name, all, or FILE.py. Repeatable.",
        ),
    ] = None,
    by: Annotated[
        str,
        typer.Option(
            metavar="family|feature", help="Measure whole families, or each feature on its own."
        ),
    ] = "family",
    alone: Annotated[
        bool,
        typer.Option("--alone", help="Add each family to paths alone, instead of removing it."),
    ] = False,
    retune: Annotated[
        bool,
        typer.Option(
            "--retune",
            help="Tune the weights again, with and without the family, before they play.",
        ),
    ] = False,
    shapley: Annotated[
        bool,
        typer.Option(
            "--shapley",
            help="Give each family its fair share (Shapley value) of the gain, and show overlaps.",
        ),
    ] = False,
    searcher: Annotated[
        bool, typer.Option("--searcher", help="Remove the search's techniques instead of families.")
    ] = False,
    repeats: Annotated[
        int | None,
        count_option(
            "repeats",
            "Seeds to retune with. The interval includes their spread. Default: 5.",
        ),
    ] = None,
    games: Annotated[
        int | None,
        count_option("games", "The games that each retuning may play. Default: at most 10,000."),
    ] = None,
    pairs: Pairs = 1000,
    tables: TableFiles = None,
    each_seed: EachSeed = False,
    interactions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="With --shapley: also write or draw the table of overlaps between families.",
        ),
    ] = None,
    plot: PlotFile = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure what each family of features is worth."""
    from tuning.analysis.measuring import full_title
    from tuning.table import format_of

    if shapley and (alone or by.lower() != "family"):
        raise InputError("--shapley cannot be combined with --alone or --by feature")
    if searcher and (shapley or alone or retune or repeats or games or by.lower() != "family"):
        raise InputError(
            "--searcher only removes techniques; leave out --alone, --by, --shapley, --retune, "
            "--repeats and --games"
        )
    if add and (shapley or searcher):
        raise InputError("--add cannot be combined with --shapley or --searcher")
    if interactions and not shapley:
        raise InputError("--interactions needs --shapley")
    if interactions and not is_plot(interactions):
        format_of(interactions)
    check_outputs([*(tables or ()), interactions, plot], [source, options["openings"]], force)
    options |= (
        {"pairs": pairs} if searcher else {"repeats": repeats, "games": games, "pairs": pairs}
    )
    if shapley:
        result = tuning.shapley(source, groups, **options)
        table, document, text = result.shares, result.to_dict(), str(result)
        write_plot(lambda: tuning.plots.shares(result), plot, force)
        if interactions and is_plot(interactions):
            write_plot(lambda: tuning.plots.interactions(result), interactions, force)
        elif interactions:
            write_tables(result.interactions, [interactions], force, each_seed)
    else:
        if searcher:
            table = tuning.ablate_searcher(source, groups, **options)
        else:
            options |= {"add": add, "by": by.lower(), "alone": alone, "retune": retune}
            table = tuning.ablate(source, groups, **options)
        document, text = {"ablations": table.records()}, table.text()
        write_plot(lambda: tuning.plots.ablation(table), plot, force)
    write_tables(table.in_order(), tables, force, each_seed)
    show(as_json, document | table.about() | {"title": full_title(table)}, text)


@takes(MEASURING, ARENA)
def simplify(
    source: Source,
    sizes: Annotated[
        list[int] | None,
        count_option("size", "The number of weights. Repeatable. Default: 5, 10, 20 and 50."),
    ] = None,
    families: Annotated[
        list[str] | None,
        typer.Option(
            "--family",
            metavar="NAME",
            help="Choose only from this family, feature or prefix. Repeatable.",
        ),
    ] = None,
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The folder for the weights, their tables and a plot."),
    ] = Path("simplified"),
    games: Annotated[
        int | None, count_option("games", "The games to spend on each size. Default: 24,000.")
    ] = None,
    pairs: Pairs = 1000,
    tables: TableFiles = None,
    plot: PlotFile = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Find the best evaluations that have only a few weights, as small whole numbers."""
    from tuning.analysis.simplification import GAMES, allowed_features, file_of, sizes_for
    from tuning.analysis.source import open_source
    from tuning.analysis.weight_tables import typed_table
    from tuning.table import SUFFIXES, format_table

    full = open_source(source, options["game"]).game_weights
    wanted = sizes_for(sizes or None, allowed_features(full, families))
    files = [file_of(out, size) for size in wanted]
    listings = [[file.with_suffix(suffix) for suffix in SUFFIXES] for file in files]
    definitions = [file.with_name(f"{file.stem}-definitions.txt") for file in files]
    checks = [file.with_name(f"{file.stem}-tests.csv") for file in files]
    plot = plot or out / "sizes.png"
    outputs = [*(tables or ()), *itertools.chain(*listings), *checks, plot, *files, *definitions]
    check_outputs(outputs, [source, options["openings"]], force, out)
    games = GAMES if games is None else games
    found = tuning.simplify(
        source, wanted, out, families=families, games=games, pairs=pairs, force=force, **options
    )
    typed = [typed_table(weights) for weights in found.weights]
    for listing, paths in zip(typed, listings, strict=True):
        write_tables(listing, paths, force)
    for weights, definition, check in zip(found.weights, definitions, checks, strict=True):
        _write_for_ports(weights, definition, check, force)
    table = found.assign(weights=list(map(str, files)))
    write_tables(table.drop(columns="weights"), tables, force)
    write_plot(lambda: tuning.plots.size_curve(table), plot, force)
    closing = f"Plot: {plot}\nTo port a table, see {definitions[0]} and {checks[0]}"
    text = "\n\n".join([*map(format_table, [*typed, table]), closing])
    rows = table.assign(definitions=list(map(str, definitions)), tests=list(map(str, checks)))
    show(as_json, {"sizes": rows.records(), "plot": str(plot), **table.about()}, text)


def _write_for_ports(
    weights: "ck_engine.Weights", definitions: Path, checks: Path, force: bool
) -> None:
    from tuning.analysis.boards import find_boards
    from tuning.analysis.ports import port_checks
    from tuning.report.feature_list import port_guide

    boards = find_boards(weights.feature_set(), weights.nonzero())
    write_files({definitions: port_guide(weights, boards, checks.name)}, force)
    write_tables(
        port_checks(weights, [board.position for board in boards.values()]), [checks], force
    )


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: report.html in the run folder.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write a run's report as one HTML page."""
    check_places([out], [run])
    path = tuning.write_report(run, out, force=force)
    show(as_json, {"path": str(path)}, path)


def features(
    families: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FAMILY]...", help="Only these families or prefixes."),
    ] = None,
    game: GameName = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--weights",
            metavar="RUN",
            help="Show only the features that these weights use, each with its weight.",
        ),
    ] = None,
    moves: Moves = None,
    board: Board = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Print one line for each feature, and no boards.")
    ] = False,
    tables: TableFiles = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Define a game's features, each with a small board that shows it.

    With --moves or --board, give their values in that position instead, for the first player.
    """
    from ck_engine.evaluation import TUPLES, family_of, glossary, select
    from tuning.report.feature_list import feature_list, feature_table

    check_outputs(tables or (), [source], force)
    weights = None
    if source:
        from tuning.analysis.source import open_source

        weights = open_source(source, game).game_weights
        every = weights.feature_set()
    else:
        every = ck_engine.FeatureSet(game or "connect4")
        if any(family_of(name).strip().lower() == TUPLES for name in families or ()):
            every = ck_engine.FeatureSet(every.game, tuples=True)
    wanted = set(select(every.names, families or every.families))
    if weights:
        wanted.intersection_update(weights.nonzero())
    if moves is not None or board is not None:
        from tuning.analysis.ports import score_of, value_table, values_in

        position = ck_engine.Position(every.game, moves or "", board=board)
        values = values_in(position, every, wanted)
        table = value_table(position, values, weights)
        write_tables(table, tables, force)
        score = {"score": score_of(values, weights)} if weights else {}
        where = {"game": str(every.game), "board": position.board}
        show(as_json, where | {"values": values} | score, table.text())
        return
    chosen = [feature for feature in every.describe() if feature.name in wanted]
    boards = None
    if not brief:
        from tuning.analysis.boards import find_boards

        boards = find_boards(every, wanted)
    if tables:
        write_tables(feature_table(every, chosen, weights), tables, force)
    if not as_json:
        print(feature_list(every, chosen, boards, weights))
        return
    rows = [feature._asdict() for feature in chosen]
    for row in rows:
        if weights:
            row["weight"] = weights[row["name"]]
        if boards and row["name"] in boards:
            row["example"] = boards[row["name"]].to_dict()
    document = {
        "game": str(every.game),
        "count": len(every.base) + every.tuple_family.size,
        "words": glossary(every.game, (feature.meaning for feature in every.base)),
        "features": rows,
    }
    show(as_json, document, "")


COMMANDS = (ablate, simplify, report, features)
