"""What a file says that a position is worth, against what the solver finds."""

import logging
from pathlib import Path

from ck_engine import Position, Solution
from tuning.data.record import DRAW, WIN_OF_SEAT, Record, pons_score

log = logging.getLogger(__name__)


class Claims:
    """Compares one file's scores with ours. The result of a game that was played claims nothing."""

    def __init__(self, file: str | Path) -> None:
        self._file, self._compared = file, 0
        self.wrong: list[tuple[Record, str]] = []

    def compare(self, record: Record, position: Position, solution: Solution) -> bool | None:
        """Whether the two agree. None if the file or the solver has nothing to say."""
        score = pons_score(position, solution)
        if score is None:
            return None
        if record.score is not None:
            theirs, ours = str(record.score), str(score)
        elif record.result and not record.is_game:
            theirs, ours = record.result, _result(position, score)
        else:
            return None
        self._compared += 1
        if theirs != ours:
            self.wrong.append((record, f"the file says {theirs}, but the solver finds {ours}"))
        return theirs == ours

    def warn(self) -> None:
        if not self.wrong:
            return
        record, words = self.wrong[0]
        log.warning(
            "%s: %d of %d scores disagree with the solver's. On line %d %s. Check --game%s",
            self._file,
            len(self.wrong),
            self._compared,
            record.line,
            words,
            ", and whether its columns count from 0" if record.moves else "",
        )


def _result(position: Position, score: int) -> str:
    if score == 0:
        return DRAW
    return WIN_OF_SEAT[position.turn if score > 0 else 1 - position.turn]
