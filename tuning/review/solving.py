"""The rows that `ck solve` prints."""

from pathlib import Path
from typing import Any

from ck_engine import Position, Solution, Solver
from tuning.data.reading import read_positions
from tuning.data.record import pons_score
from tuning.progress import Progress
from tuning.review.claims import Claims

Row = dict[str, Any]


def solve_position(position: Position, moves: str, table: int, time: float | None) -> Row:
    with Progress("Solving", 1, "positions"):
        return _row(moves, position, Solver(position.game, table).solve(position, time))


def solve_file(
    path: Path, game: str | None, input_format: str | None, table: int, time: float | None
) -> list[Row]:
    """A row for each record's last position."""
    records = read_positions(path, game, input_format, trust_scores=False)
    solver, claims, rows = Solver(records[0].game, table), Claims(path), []
    with Progress("Solving", len(records), "positions") as bar:
        for record in records:
            position = record.position
            solution = solver.solve(position, time)
            row = _row(record.moves, position, solution)
            if record.board:
                row["board"] = record.board
            if (agrees := claims.compare(record, position, solution)) is not None:
                claim = record.result if record.score is None else record.score
                row |= {"file_says": claim, "agrees": agrees}
            rows.append(row)
            bar.advance()
    claims.warn()
    return rows


def as_line(row: Row) -> str:
    words = row["outcome"]
    if words in ("win", "loss"):
        words += f" in {row['plies']}" if row["plies"] else ""
        words += " for the side to move"
    if row["move"]:
        words += f", play {row['move']}"
    if row.get("agrees") is False:
        words += f"\tour score {row['score']} disagrees with the file's {row['file_says']}"
    return f"{row.get('board', row['moves'])}\t{words}".lstrip()


def _row(moves: str, position: Position, solution: Solution) -> Row:
    return {
        "moves": moves,
        "outcome": solution.outcome,
        "plies": solution.plies,
        "move": solution.move and str(solution.move),
        "nodes": solution.nodes,
        "score": pons_score(position, solution),
    }
