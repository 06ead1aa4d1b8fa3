"""Commands about positions and the search."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ck_engine
import tuning
from ck_engine.errors import InputError
from tuning.cli.options import (
    LIMIT,
    Board,
    GameName,
    InputFormat,
    Json,
    Moves,
    PlayerName,
    Seed,
    count_option,
    show,
    takes,
    time_option,
)


def _switch(name: str, meaning: str) -> Any:
    return typer.Option(f"--no-{name}", help=f"Turn off {meaning}.")


@takes(LIMIT)
def analyze(
    moves: Moves = None,
    board: Board = None,
    player: PlayerName = "tuned",
    tree: Annotated[int, count_option("tree", "Show a tree of values this many moves deep.")] = 0,
    no_pruning: Annotated[bool, _switch("pruning", "alpha-beta pruning")] = False,
    no_sorting: Annotated[bool, _switch("sorting", "all move ordering but the static one")] = False,
    no_quiescence: Annotated[
        bool, _switch("quiescence", "the search of forced moves beyond the depth")
    ] = False,
    no_table: Annotated[bool, _switch("table", "the transposition table")] = False,
    game: GameName = None,
    seed: Seed = 0,
    as_json: Json = False,
    **limit: Any,
) -> None:
    """Search one position, and show why a player likes its move."""
    from tuning.players.parsing import game_for

    position = ck_engine.Position(game_for(game, player), moves or "", board=board)
    off = {
        "pruning": no_pruning,
        "sorting": no_sorting,
        "quiescence": no_quiescence,
        "table": no_table,
    }
    without = [name for name, is_off in off.items() if is_off]
    analysis = tuning.analyze(position, player, tree=tree, without=without, seed=seed, **limit)
    show(as_json, analysis.to_dict(), analysis)


def solve(
    moves: Moves = None,
    board: Board = None,
    positions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file of positions, in any format.")
    ] = None,
    game: GameName = None,
    time: Annotated[
        float | None, time_option("time", "Give up on a position after this long.")
    ] = None,
    table: Annotated[
        int,
        count_option(
            "table", "Megabytes for the transposition table, the solver's main use of memory."
        ),
    ] = 64,
    input_format: InputFormat = None,
    as_json: Json = False,
) -> None:
    """Prove who wins a position with perfect play, and by which move.

    With --positions, the command solves a whole file, and checks the file's own scores.
    """
    from tuning.data.record import Record
    from tuning.review.solving import Oracle, as_line, solved_rows

    if positions and (moves, board) != (None, None):
        raise InputError("give either --positions, or --moves and --board")
    if input_format and not positions:
        raise InputError("--input-format is for the file of --positions")
    if positions:
        records = tuning.read_positions(positions, game, input_format, trust_scores=False)
    else:
        rules = ck_engine.Game.parse(game or "connect4")
        records = [Record(rules, moves=(moves or "").strip(), board=board or "")]
    oracle = Oracle(records[0].game, time, table)
    rows = solved_rows(records, oracle)
    oracle.warn(positions)
    show(as_json, rows, "\n".join(map(as_line, rows)))


def perft(
    depth: Annotated[int, count_option("depth", "The longest sequence to count.")],
    moves: Moves = None,
    board: Board = None,
    game: GameName = None,
    as_json: Json = False,
) -> None:
    """Count move sequences, to check the rules."""
    position = ck_engine.Position(game or "connect4", moves or "", board=board)
    counts = ck_engine.perft(position, depth)
    lines = [f"{length}\t{count}" for length, count in enumerate(counts, start=1)]
    show(as_json, {"counts": counts}, "\n".join(lines))


def bench(as_json: Json = False) -> None:
    """Search fixed positions, and print the node count and the speed."""
    from ck_engine.search import run_benchmark

    nodes, seconds = run_benchmark()
    document = {"nodes": nodes, "seconds": seconds, "nodes_per_second": nodes / seconds}
    show(as_json, document, f"{nodes:,} nodes\n{nodes / seconds:,.0f} nodes/s")


COMMANDS = (analyze, solve, perft, bench)
