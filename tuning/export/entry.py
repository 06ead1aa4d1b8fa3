"""What every format is given, and what it gives back."""

from dataclasses import dataclass
from pathlib import Path

from ck_engine import InputError, Limit
from tuning.analysis.subject import Subject

_RUN_SUFFIXES = (".json", ".jsonl", ".toml")


@dataclass(frozen=True)
class Entry:
    """Weights for each board. `check` counts the positions to compare; 0 skips every check."""

    boards: tuple[Subject, ...]
    name: str
    limit: Limit
    check: int

    def only_board(self, format: str) -> Subject:
        if len(self.boards) > 1:
            raise InputError(f"the {format} format holds one board, not {len(self.boards)}")
        return self.boards[0]

    def check_tournament_name(self) -> None:
        if not self.name.endswith("AI"):
            raise InputError(
                f"the tournament loads only names that end in AI, such as {self.name}AI"
            )


@dataclass(frozen=True)
class Exported:
    """`note` says how the result was checked, or why it was not."""

    path: Path
    checked: bool = False
    note: str = ""


def check_file_name(out: Path, suffix: str) -> None:
    if out.is_dir() or out.suffix.lower() in _RUN_SUFFIXES:
        raise InputError(f"{out}: expected the name of a {suffix} file to write")
