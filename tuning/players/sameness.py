"""Whether a player is the one that played before. A player is what it does.

What it does is a heuristic's scores on fixed boards, and any rival's moves in recorded games. Where
those cannot tell, because the player is random or timed, the files that it reads decide.
"""

import math
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ck_engine import Game, InputError
from ck_engine.players import Player
from ck_engine.text import checksum
from tuning.journal.log import DAMAGE
from tuning.players.compiled import as_played
from tuning.players.games import RecordedGame, moves_in
from tuning.players.heuristic import HeuristicPlayer
from tuning.players.rival import Rival

Record = dict[str, Any]

_SECONDS = 10.0  # for one round of questions
_FEW_GAMES = 5  # that are replayed if no file was edited
_ENOUGH_ANSWERS = 50  # to vouch for an edited player
_LEAST_REPEATS, _MOST_REPEATS = 3, 20


def record_of(player: Player, game: Game) -> Record:
    """What to store, to which some of its `games` may be added. A built-in is its identity."""
    if not isinstance(player, Rival):
        return {"identity": player.identity}
    scores = [float(f"{score:.9g}") for score in _in_time(player.scores_in(game))]
    # An engine may open its log at once, and write to it only on a rare occasion.
    files = [path for path in player.files_read(game) if path.is_file() and path.stat().st_size]
    digests = {os.path.relpath(path, player.home): _digest(path) for path in files}
    record = {"identity": player.identity, "scores": scores, "files": digests}
    is_old = isinstance(player, HeuristicPlayer) and player.has_old_ties
    return record | {"code": player.source} | ({"old ties": True} if is_old else {})


def as_recorded(player: Player, record: Record) -> Player:
    """Version 0.2.0's heuristics broke ties in another way, which their stored games show."""
    if isinstance(player, HeuristicPlayer) and record.get("old ties", "dated" in record):
        return replace(player, has_old_ties=True)
    return player


def change_in(
    player: Player, game: Game, record: Record, make: Callable[[Any], Player] | None = None
) -> str:
    """How the player has changed, or "". An old record has no `files`, but is `dated`.

    A tuned player's record holds an `other`, for the player that `make` gives for its `values`.
    """
    try:
        change = _change(player, game, record)
        if make and not change and (other := record.get("other")):
            return _change(make(other["values"]), game, other)
    except InputError:
        raise
    except DAMAGE:
        return "the record of its earlier play is damaged"
    return change


def _change(player: Player, game: Game, record: Record) -> str:
    if record.get("identity", player.identity) != player.identity:
        return "it has other weights or settings"
    if not isinstance(player, Rival):
        return ""
    games = [RecordedGame(*one) for one in record.get("games", ())]
    edited, scores = next(_edited(player, game, record), None), record.get("scores", [])
    games = games if edited or "files" not in record else games[:_FEW_GAMES]

    def answers() -> Generator[tuple[float, float], None, None]:
        yield from zip(scores, player.scores_in(game), strict=False)
        yield from (
            moves_in(as_played(as_recorded(player, record), game), game, games) if games else ()
        )

    with closing(answers()) as asked:
        pairs = list(_in_time(asked))
        is_whole = len(pairs) >= _ENOUGH_ANSWERS or (pairs and next(asked, None) is None)
    if not (mismatches := sum(_differ(*pair) for pair in pairs)):
        is_vouched_for = is_whole and not any(math.isnan(new) for _, new in pairs)
        return f"{edited} was edited" if edited and not is_vouched_for else ""
    if edited:
        return f"{edited} was edited, and it now plays differently"

    # The rarer the mismatches, the more repeats it takes to rule out a rare random move.
    time.sleep(player.is_program)  # srand(time(0)) gives the same moves throughout a second
    repeats, deadline = (
        max(_MOST_REPEATS // mismatches, _LEAST_REPEATS),
        time.monotonic() + _SECONDS,
    )
    for repeat in range(repeats):
        if repeat < _LEAST_REPEATS or time.monotonic() < deadline:
            with closing(answers()) as asked:
                again = zip(pairs, islice(asked, len(pairs)), strict=False)
                if any(_differ(first[1], second[1]) for first, second in again):
                    return ""
    return "it now plays differently"


def _edited(player: Rival, game: Game, record: Record) -> Iterator[str]:
    if record.get("code", player.source) != player.source:
        yield "its code"
    for name, digest in record.get("files", {}).items():
        if _digest(player.home / name) != digest:
            yield name
    if "dated" in record:
        yield from newer(player.files_read(game), record["dated"])


def newer(files: Iterable[Path], date: float) -> list[str]:
    return [path.name for path in files if path.is_file() and path.stat().st_mtime > date]


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        return checksum(path.read_bytes().replace(b"\r\n", b"\n"))
    return None


def _differ(old: float, new: float) -> bool:
    """Machines round differently. NaN stands for a move that depended on the clock."""
    return abs(old - new) > 1e-6 * abs(old) + 1e-9


def _in_time(items: Iterable[Any]) -> Iterator[Any]:
    deadline = time.monotonic() + _SECONDS
    for item in items:
        yield item
        if time.monotonic() > deadline:
            return
