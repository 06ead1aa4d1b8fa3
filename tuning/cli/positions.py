"""Commands about positions and the search."""

from pathlib import Path
from typing import Annotated, Any

import typer

import ck_engine
import tuning
from ck_engine.errors import InputError
from tuning.cli.options import (
    Board,
    Depth,
    GameName,
    Json,
    Moves,
    Nodes,
    PlayerName,
    Seed,
    Time,
    count_option,
    show,
    time_option,
)


def _switch(name: str, meaning: str) -> Any:
    return typer.Option(f"--no-{name}", help=f"Turn off {meaning}.")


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
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Search a position, and show why the engine likes its move."""
    from tuning.arena.players import default_limit, game_for, make_player, one_limit

    position = _position(game_for(game, player), moves, board)
    usual = 2 * default_limit(position.game).depth  # type: ignore[operator]
    limit = one_limit(
        position.game, usual if (depth, nodes, time) == (None,) * 3 else depth, nodes, time
    )
    made = make_player(player, position.game, limit)
    off = {
        "pruning": no_pruning,
        "sorting": no_sorting,
        "quiescence": no_quiescence,
        "table": no_table,
    }

    from tuning.review.explain import explain

    analysis = explain(position, made, [name for name, is_off in off.items() if is_off], tree, seed)
    show(as_json, analysis.to_dict(), analysis)


def solve(
    moves: Moves = None,
    board: Board = None,
    positions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file with one position a line.")
    ] = None,
    game: GameName = None,
    time: Annotated[
        float | None, time_option("time", "Give up on a position after this long.")
    ] = None,
    table: Annotated[
        int, count_option("table", "Megabytes for the table, which is all the memory that grows.")
    ] = 64,
    as_json: Json = False,
) -> None:
    """Find the exact outcome, its distance and the best move."""
    from tuning.data.reading import read_positions
    from tuning.progress import Progress

    rules = ck_engine.Game.parse(game or "connect4")
    if positions and (moves, board) != (None, None):
        raise InputError("give either --positions, or --moves and --board")
    cases = (
        [(it.moves, it.position) for it in read_positions(positions, rules, trust_scores=False)]
        if positions
        else [((moves or "").strip(), _position(rules, moves, board))]
    )
    solver, rows = ck_engine.Solver(rules, table), []
    with Progress("Solving", len(cases), "positions") as bar:
        for text, position in cases:
            found = solver.solve(position, time)
            rows.append(
                {
                    "moves": text,
                    "outcome": found.outcome,
                    "plies": found.plies,
                    "move": found.move and str(found.move),
                    "nodes": found.nodes,
                }
            )
            bar.advance()
    show(as_json, rows, "\n".join(map(_solution_line, rows)))


def _solution_line(row: dict[str, Any]) -> str:
    distance = f" in {row['plies']}" if row["plies"] and row["outcome"] != "draw" else ""
    play = f", play {row['move']}" if row["move"] else ""
    whose = "" if row["outcome"] in ("draw", "unknown") else " for the side to move"
    return f"{row['moves']}\t{row['outcome']}{distance}{whose}{play}".lstrip()


def accuracy(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="Kaggle's JSON lines, or a positions file to solve."),
    ],
    player: PlayerName = "tuned",
    solve_time: Annotated[
        float | None, time_option("solve-time", "Skip positions that take longer to solve.")
    ] = None,
    game: GameName = None,
    depth: Depth = None,
    nodes: Nodes = None,
    time: Time = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score a player's moves on solved positions."""
    result = tuning.accuracy(
        file, player, game, depth=depth, nodes=nodes, time=time, solve_time=solve_time, seed=seed
    )
    show(as_json, {key: value for key, value in vars(result).items() if key != "mistakes"}, result)


def perft(
    depth: Annotated[int, count_option("depth", "The longest sequence to count.")],
    moves: Moves = None,
    board: Board = None,
    game: GameName = None,
    as_json: Json = False,
) -> None:
    """Count move sequences, to check the rules."""
    position = _position(ck_engine.Game.parse(game or "connect4"), moves, board)
    counts = ck_engine.perft(position, depth)
    show(
        as_json,
        {"counts": counts},
        "\n".join(f"{length}\t{count}" for length, count in enumerate(counts, start=1)),
    )


def bench(as_json: Json = False) -> None:
    """Search fixed positions, and print the node count and the speed."""
    from ck_engine.search import run_benchmark

    nodes, seconds = run_benchmark()
    document = {"nodes": nodes, "seconds": seconds, "nodes_per_second": nodes / seconds}
    show(as_json, document, f"{nodes:,} nodes\n{nodes / seconds:,.0f} nodes/s")


def _position(game: "ck_engine.Game", moves: str | None, board: str | None) -> "ck_engine.Position":
    return ck_engine.Position(game, moves or "", board=board)


COMMANDS = (analyze, solve, accuracy, perft, bench)
