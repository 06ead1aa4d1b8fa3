"""The folder of a match or tournament, from which it resumes. docs/matches.md gives the format."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from ck_engine import Game, InputError
from ck_engine.errors import writing
from ck_engine.game import NO_MOVE, check_games
from ck_engine.text import read_text, write_text
from tuning.arena.duel import Forfeit, Played
from tuning.arena.openings import Book, Moves
from tuning.players.referee import FORFEIT_KINDS

FORMAT = 1
SETTINGS_NAME, PAIRS_NAME = "match.json", "pairs.jsonl"
GAMES_NAME, RESULT_NAME = "games.txt", "result.json"
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)

Pairing = tuple[int, int]  # the places of two players in the list of players


class Stored(NamedTuple):
    pairing: Pairing
    start: int
    played: Played


@contextmanager
def opened(path: Path, game: Game) -> Iterator["Folder"]:
    """For this process alone. The system frees the lock if the process is killed."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a folder")
    if not (path / SETTINGS_NAME).exists():
        for name in (PAIRS_NAME, GAMES_NAME, RESULT_NAME, "record.jsonl"):
            if (path / name).exists():
                raise InputError(f"{path} has a {name} from something else; choose another folder")
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another process is working on {path}") from None
    try:
        yield Folder(path, game)
    finally:
        lock.release()


class Folder:
    def __init__(self, path: Path, game: Game) -> None:
        self.path, self._game = path, game
        self.stored: list[Stored] = []
        self._length = 0  # of the whole lines in the pairs file

    def resume(
        self, settings: dict[str, Any], players: list[str], pairings: Sequence[Pairing], book: Book
    ) -> Book:
        """Read the pairs so far, and refuse any change that would not fit them.

        Returns the openings to play: those of earlier sittings, and then new ones from `book`.
        """
        pairs_file = self.path / PAIRS_NAME
        if pairs_file.exists() and pairs_file.stat().st_size:
            old_settings, old_players, old_book = self._read_settings()
            for key, value in settings.items():
                if old_settings.get(key) != value:
                    raise self._differs(f"its {key} was {old_settings.get(key)}, not {value}")
            self._read_pairs(len(old_players))
            self._check_players(old_players, players, pairings)
            book = old_book.extended(self._game, book)
        document = {
            "format": FORMAT,
            "settings": settings,
            "players": players,
            "openings": {**vars(book), "moves": _as_lists(book.moves)},
        }
        write_text(self.path / SETTINGS_NAME, json.dumps(document) + "\n")
        return book

    def store(self, pairing: Pairing, start: int, played: Played) -> None:
        """Returns only when the pairs are on disk."""
        entry = {
            "players": pairing,
            "start": start,
            "points": played.points.tolist(),
            "moves": _as_lists(played.moves),
            "work": played.work.tolist(),
            "clock": played.clock.tolist(),
            "forfeits": played.forfeits,
            "seconds": played.seconds,
        }
        line = json.dumps(entry, separators=(",", ":")).encode() + b"\n"
        with writing(self.path / PAIRS_NAME), (self.path / PAIRS_NAME).open("ab") as file:
            file.truncate(self._length)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._length += len(line)

    def _check_players(self, old: list[str], new: list[str], pairings: Sequence[Pairing]) -> None:
        """Players may join, and those that have not played yet may change."""
        for pairing in sorted({it.pairing for it in self.stored}):
            if pairing not in pairings:
                raise self._differs(f"players {pairing[0] + 1} and {pairing[1] + 1} met in it")
            for place in pairing:
                if old[place] != new[place]:
                    raise self._differs(f"player {place + 1} was {old[place]}, not {new[place]}")

    def _differs(self, how: str) -> InputError:
        return InputError(f"{self.path} holds a different match: {how}; choose another folder")

    def _read_settings(self) -> tuple[dict[str, Any], list[str], Book]:
        path = self.path / SETTINGS_NAME
        text = read_text(path, megabytes=256)
        try:
            document = json.loads(text)
            if document["format"] == FORMAT:
                settings, openings = dict(document["settings"]), document["openings"]
                moves = _as_rows(Game.parse(settings["game"]), openings["moves"])
                moves = moves[:, : max(map(len, openings["moves"]))]
                book = Book(moves, str(openings["description"]), bool(openings["is_automatic"]))
                return settings, list(document["players"]), book
        except _DAMAGE:
            pass
        raise InputError(f"{path}: damaged, or not in format {FORMAT}")

    def _read_pairs(self, players: int) -> None:
        """A last line without its line end was cut off, and does not count."""
        path, seen = self.path / PAIRS_NAME, set()
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not line.endswith(b"\n"):
                    break
                self._length += len(line)
                if not line.decode("utf-8-sig", "replace").strip():
                    continue
                try:
                    stored = self._decode(json.loads(line), players)
                    if stored[:2] in seen:
                        raise ValueError
                except _DAMAGE:
                    raise InputError(
                        f"{path}, line {number}: damaged; delete it to play its games again"
                    ) from None
                seen.add(stored[:2])
                self.stored.append(stored)

    def _decode(self, entry: dict[str, Any], players: int) -> Stored:
        played = Played(
            _as_rows(self._game, entry["moves"]),
            np.array(entry["points"], np.int8).reshape(-1, 2).ravel(),
            np.array(entry["work"], np.int64).reshape(2, 3),
            np.array(entry["clock"], np.float64).reshape(2, 2),
            tuple(Forfeit(*forfeit) for forfeit in entry["forfeits"]),
            float(entry["seconds"]),
        )
        (a, b), start, games = map(int, entry["players"]), int(entry["start"]), len(played.moves)
        is_whole = (
            0 <= a < b < players
            and start >= 0
            and len(played.points) == games > 0
            and set(entry["points"]) <= {0, 1, 2}
            and np.isfinite([*played.clock.ravel(), played.seconds]).all()
            and all(
                it.game in range(games) and it.side in (0, 1) and it.kind in FORFEIT_KINDS
                for it in played.forfeits
            )
        )
        if not is_whole:
            raise ValueError
        return Stored((a, b), start, played)


def _as_lists(moves: Moves) -> list[list[int]]:
    return [row[row != NO_MOVE].tolist() for row in moves]


def _as_rows(game: Game, lists: list[list[int]]) -> Moves:
    moves = np.full((len(lists), game.area), NO_MOVE, np.uint16)
    for row, numbers in zip(moves, lists, strict=True):
        row[: len(numbers)] = numbers
    check_games(game, moves)
    return moves
