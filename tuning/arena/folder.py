"""The folder of a match or tournament, from which it resumes. docs/formats.md gives the format."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import Game, InputError
from ck_engine.game import check_games, padded, unpadded
from ck_engine.players import Player
from ck_engine.text import read_text, write_text
from tuning.arena.batch import Batch, Forfeit, Played
from tuning.arena.openings import Book, Moves
from tuning.journal import migrate
from tuning.journal.log import DAMAGE, Entry, Journal
from tuning.journal.run import RECORD_NAME
from tuning.players import FORFEIT_KINDS, RecordedGame
from tuning.players.sameness import Record, as_recorded, change_in, record_of

FORMAT = 2
SETTINGS_NAME, PAIRS_NAME = "match.json", "pairs.jsonl"
GAMES_NAME, RESULT_NAME = "games.txt", "result.json"
_REPLAYED_GAMES = 100

Pairing = tuple[int, int]  # the places of two players in the list of players


class MatchJournal(Journal):
    """The pairs that were played so far. Opening it refuses any change that would not fit them.

    Batch n of the arena is `pairings[n]`.
    """

    holds = "match"

    def __init__(
        self,
        folder: Path,
        game: Game,
        settings: dict[str, Any],
        players: Sequence[Player],
        pairings: Sequence[Pairing],
    ) -> None:
        self._game, self._players, self._pairings = game, players, pairings
        self._document: dict[str, Any] = {
            "format": FORMAT,
            "settings": settings,
            "players": [player.description for player in players],
        }
        self._parts: dict[tuple[Pairing, int], Played] = {}
        self._records: dict[int, Record] = {}  # of the rivals that have played, by their places
        self.folder, self.book = folder, None
        earlier = None
        if not (folder / SETTINGS_NAME).exists():
            self.check_free(PAIRS_NAME, GAMES_NAME, RESULT_NAME, RECORD_NAME)
        elif (folder / PAIRS_NAME).exists() and (folder / PAIRS_NAME).stat().st_size:
            earlier, self.book = self._read_settings()
            for key, value in settings.items():
                if (old := earlier["settings"].get(key)) != value:
                    raise self.differs(f"its {key} was {old}, not {value}")
        super().__init__(folder / PAIRS_NAME)
        if earlier:
            self._check_players(earlier)

    @property
    def seconds(self) -> float:
        """The time that workers spent on the stored pairs."""
        return sum(played.seconds for played in self._parts.values())

    @property
    def players(self) -> list[Player]:
        """The players as they played the stored pairs."""
        places = enumerate(self._players)
        return [as_recorded(player, self._records.get(place, {})) for place, player in places]

    def begin(self, book: Book, batches: Sequence[Batch]) -> None:
        """Check that the batches go on from the stored pairs, and write what describes them."""
        most = max((int(played.places[-1]) + 1 for played in self._parts.values()), default=0)
        if most > len(batches[0].openings):
            raise InputError(
                f"{self.folder} has reached pair {most:,}; ask for at least that many pairs"
            )
        for place, record in self._records.items():
            player = self._players[place]
            games: list[RecordedGame] = []
            for number, played in self.parts():
                if place in (pairing := self._pairings[number]) and len(games) < _REPLAYED_GAMES:
                    games += batches[number].recorded(played, pairing.index(place))
            if change := change_in(player, self._game, record | {"games": games}):
                raise self.differs(f"player {place + 1}, {player.name}, has changed: {change}")
        self._document["identities"] = [
            record_of(one, self._game) if one.is_rival else one.identity for one in self.players
        ]
        openings = {"description": book.description, "is_automatic": book.is_automatic}
        document = self._document | {"openings": openings | {"moves": unpadded(book.moves)}}
        write_text(self.folder / SETTINGS_NAME, json.dumps(document) + "\n")

    def parts(self) -> Iterator[tuple[int, Played]]:
        numbers = {pairing: number for number, pairing in enumerate(self._pairings)}
        return ((numbers[pairing], played) for (pairing, _), played in self._parts.items())

    def store(self, number: int, played: Played) -> None:
        entry = {
            "players": self._pairings[number],
            "start": int(played.places[0]),
            "points": played.points.tolist(),
            "moves": unpadded(played.moves),
            "work": played.work.tolist(),
            "clock": played.clock.tolist(),
            "fallbacks": played.fallbacks.tolist(),
            "forfeits": played.forfeits,
            "seconds": played.seconds,
        }
        self.write(entry)

    def _take(self, entry: Entry) -> None:
        (a, b), start, games = map(int, entry["players"]), int(entry["start"]), len(entry["moves"])
        played = Played(
            start + np.arange(games // 2),
            _as_rows(self._game, entry["moves"]),
            np.array(entry["points"], np.int8).reshape(-1, 2).ravel(),
            np.array(entry["work"], np.int64).reshape(2, 3),
            np.array(entry["clock"], np.float64).reshape(2, 2),
            np.array(entry.get("fallbacks", (0, 0)), np.int64).reshape(2),
            tuple(Forfeit(*forfeit) for forfeit in entry["forfeits"]),
            float(entry["seconds"]),
        )
        is_whole = (
            0 <= a < b
            and start >= 0
            and ((a, b), start) not in self._parts
            and len(played.points) == games > 0
            and set(entry["points"]) <= {0, 1, 2}
            and np.isfinite([*played.clock.ravel(), played.seconds]).all()
            and all(
                game in range(games) and side in (0, 1) and kind in FORFEIT_KINDS
                for game, side, _, kind, _ in played.forfeits
            )
        )
        if not is_whole:
            raise ValueError
        self._parts[(a, b), start] = played

    def _check_players(self, earlier: dict[str, Any]) -> None:
        """Players may join, and those that have not played yet may change."""
        for pairing in sorted({pairing for pairing, _ in self._parts}):
            if pairing not in self._pairings or pairing[1] >= len(earlier["identities"]):
                raise self.differs(f"players {pairing[0] + 1} and {pairing[1] + 1} met in it")
            for place in pairing:
                identity = stored = earlier["identities"][place]
                if isinstance(stored, dict):
                    identity, self._records[place] = stored.get("identity"), stored
                if identity != self._players[place].identity:
                    old, new = earlier["players"][place], self._document["players"][place]
                    change = f"was {old}, not {new}" if old != new else f"has changed: {new}"
                    raise self.differs(f"player {place + 1} {change}")

    def _read_settings(self) -> tuple[dict[str, Any], Book]:
        path = self.folder / SETTINGS_NAME
        text = read_text(path, megabytes=256)
        try:
            document = migrate.match_settings(
                json.loads(text), self._players, self.folder / PAIRS_NAME
            )
            openings, players = document["openings"], document["players"]
            moves = _as_rows(Game.parse(document["settings"]["game"]), openings["moves"])
            moves = moves[:, : max(map(len, openings["moves"]))]
            book = Book(moves, str(openings["description"]), bool(openings["is_automatic"]))
            if document["format"] == FORMAT and len(players) == len(document["identities"]):
                return document, book
        except DAMAGE:
            pass
        raise InputError(f"{path}: damaged, or in a later format than {FORMAT}")


def _as_rows(game: Game, lists: list[list[int]]) -> Moves:
    moves = padded(lists, game.area)
    check_games(game, moves)
    return moves
