"""Perfect play for the positions of a file, against what the file says that they are worth."""

import logging
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ck_engine import Game, Position, Solution, Solver
from ck_engine.game import look_up
from tuning.arena.progress import Progress
from tuning.data.record import Record, pons_score, result_of_score

# A game's early positions could take for ever. Limits in nodes give the same result on any machine.
QUICK_NODES = 2_000_000
# Without gravity a node costs more, and few positions are solved by trying longer.
QUICK_NODES_WITHOUT_GRAVITY = 200_000
# This finishes nearly any position of Connect-K with gravity that has so few empty squares.
PATIENT_NODES = 300_000_000
PATIENT_SQUARES = 31

log = logging.getLogger(__name__)


class Oracle:
    """A solver that may take `seconds` a position, and keeps the file's scores that it refutes."""

    def __init__(self, game: Game, seconds: float | None, megabytes: int = 64) -> None:
        self._game, self._seconds, self._megabytes = game, seconds, megabytes
        self._compared = 0
        self.disagreements: list[str] = []

    @cached_property
    def _solver(self) -> Solver:
        return Solver(self._game, self._megabytes)

    def solve(self, position: Position) -> Solution:
        return self._solver.solve(position, self._seconds)

    def solve_in_game(
        self, position: Position, is_patient: bool = False, is_hopeless: bool = False
    ) -> Solution:
        """Within the seconds if they are given, and else within the limits above.

        Where a search is hopeless, only the table of Connect Four's openings is asked.
        """
        game = self._game
        if is_hopeless and look_up(position) is None:
            return Solution("unknown", None, None, 0)
        if self._seconds:
            return self.solve(position)
        if not game.gravity:
            return self._solver.solve(position, nodes=QUICK_NODES_WITHOUT_GRAVITY)
        is_small = game.area - position.count <= PATIENT_SQUARES and not game.neutral
        nodes = PATIENT_NODES if is_patient and is_small else QUICK_NODES
        return self._solver.solve(position, nodes=nodes)

    def compare(self, record: Record, position: Position, solution: Solution) -> bool | None:
        """Whether the two agree, if both have a value. A played game's result is no value."""
        score = pons_score(position, solution)
        theirs = record.result if record.score is None and not record.is_game else record.score
        if score is None or theirs is None:
            return None
        ours = result_of_score(score, position.turn) if record.score is None else score
        self._compared += 1
        if theirs != ours:
            self.disagreements.append(
                f"On line {record.line} the file says {theirs}, but the solver finds {ours}. "
                f"Check --game{', and whether its columns count from 0' if record.moves else ''}"
            )
        return theirs == ours

    def warn(self, file: object) -> None:
        if wrong := self.disagreements:
            words = "%s: %d of %d scores disagree with the solver's. %s"
            log.warning(words, file, len(wrong), self._compared, wrong[0])


def solved_rows(records: Sequence[Record], oracle: Oracle) -> list[dict[str, Any]]:
    """What `ck solve` prints about each record's last position."""
    rows = []
    with Progress("Solving", len(records), "positions") as bar:
        for record in records:
            position = record.position
            solution = oracle.solve(position)
            row = {
                "moves": record.moves,
                "outcome": solution.outcome,
                "plies": solution.plies,
                "move": solution.move and str(solution.move),
                "nodes": solution.nodes,
                "score": pons_score(position, solution),
            }
            if record.board and record.line:  # which tells the lines of a file apart
                row["board"] = record.board
            if (agrees := oracle.compare(record, position, solution)) is not None:
                claim = record.result if record.score is None else record.score
                row |= {"file_says": claim, "agrees": agrees}
            rows.append(row)
            bar.advance()
    return rows


def as_line(row: dict[str, Any]) -> str:
    words = row["outcome"]
    if words in ("win", "loss"):
        words += f" in {row['plies']}" if row["plies"] else ""
        words += " for the side to move"
    if row["move"]:
        words += f", play {row['move']}"
    if row.get("agrees") is False:
        words += f"\tour score {row['score']} disagrees with the file's {row['file_says']}"
    return f"{row.get('board', row['moves'])}\t{words}".lstrip()
