"""A few games of users' players before a study. What would give a meaningless result stops here."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, cast

from ck_engine import Game, InputError, Limit
from ck_engine.evaluation import preset
from ck_engine.players import Player, SearchPlayer
from ck_engine.search import Stop
from tuning.arena.arena import Arena, advice_on, never_moved
from tuning.arena.batch import MOVES, TOTAL, Batch
from tuning.arena.openings import TUNING, book
from tuning.arena.screening import agree, many_scores, screen
from tuning.players import HeuristicPlayer
from tuning.players.compiled import as_played
from tuning.players.games import moves_in
from tuning.players.outside import variable_for
from tuning.players.sameness import Record, record_of

Values = dict[str, Any]

# A rival plays all these games if it plays the first few quickly.
TRIAL_GAMES, _FEW_GAMES, _QUICK_SECONDS = 20, 3, 0.5
_LONG_SECONDS = 120  # a study that will take longer says so
_SECONDS = 10.0  # for finding the parameters that change nothing

log = logging.getLogger(__name__)


def note_ignored_limit(players: Iterable[Player], depth: int | None, nodes: int | None) -> None:
    for player in players:
        if player.is_program and (depth or nodes):
            log.warning(
                "%s is an outside engine, so %s does not limit it, and it may think for %s a move. "
                "Change that with @time=.",
                *(player.name, "--depth" if depth else "--nodes", player.limit),
            )


def try_rival(arena: Arena, batch: Batch, is_tuned: bool, planned_games: int) -> Record:
    """Play a few of the batch's games, and return the record of its second player."""
    rival, games, seconds, has_moved = batch.b, [], 0.0, False
    screen(rival, batch.game)
    for start, end in pairwise((0, 1, _FEW_GAMES, TRIAL_GAMES)) if rival.is_rival else ():
        if start >= len(batch.openings) or (start == _FEW_GAMES and seconds > _QUICK_SECONDS):
            break
        with arena.progress(f"Trying {rival.name}", end - start):
            (played,) = arena.play([part := batch.part(start, end)])
        for forfeit in played.forfeits if end <= _FEW_GAMES else ():
            if forfeit.side == 0 or is_tuned:
                cause = f"{forfeit.player}: it {forfeit.reason}{advice_on(part, forfeit)}"
                raise InputError(f"engine: failed a trial game with {cause}")
            if end == _FEW_GAMES and not (played.work[1, MOVES] or has_moved):
                raise InputError(f"opponents: {never_moved(part, forfeit)}")
        has_moved = played.work[1, MOVES] > 0
        games += part.recorded(played, 1) + (part.recorded(played, 0) if is_tuned else [])
        seconds += played.clock[:, TOTAL].sum()
        if not start and (expected := seconds * planned_games / arena.workers) > _LONG_SECONDS:
            log.warning(
                "A game of %s took %.2g s, so expect this study to take about %s.",
                *(rival.name, seconds, _duration(expected)),
            )
    is_compiled = as_played(rival, batch.game).is_compiled
    if is_compiled and is_tuned and rival.is_rival:
        log.warning("The heuristic is exactly a sum over lines and squares, so it plays as tables.")
    return record_of(rival, batch.game) | {"games": games, "compiled": is_compiled}


def try_parameters(
    make: Callable[[Values], Player], start: Values, others: Sequence[Values], games: Sequence[Game]
) -> Record:
    """What to add to a tuned player's record. `others` are far values of what is to be tuned."""
    game, *more = games  # what is idle on one board may matter on another
    if idle := [] if more else _idle_parameters(make, start, others, game):
        log.warning("These change no score or move, so they are not tuned: %s.", ", ".join(idle))
    # An edit may show only at other values, as when the start gives its term a weight of zero.
    other = make(values := {**start, **others[-1]})
    with suppress(InputError):
        if isinstance(other, HeuristicPlayer) or not other.is_rival:
            return {"idle": idle, "other": record_of(other, game) | {"values": values}}
    return {"idle": idle}


def _duration(seconds: float) -> str:
    units = ("days", 86400), ("hours", 3600), ("minutes", 60)
    return next(f"{seconds / size:,.0f} {unit}" for unit, size in units if seconds >= 2 * size)


def _idle_parameters(
    make: Callable[[Values], Player], start: Values, others: Sequence[Values], game: Game
) -> list[str]:
    """The parameters that change no score and no move, when given their values in `others`.

    Without proof, as for a player that is random, timed or slow, a parameter is not idle.
    """
    first = make(start)
    if not first.is_rival:
        return []
    behavior = _behavior(first, game)
    if all(agree(behavior(make({**start, **other})), behavior(first)) for other in others):
        how = "its code must use them"
        if first.is_program:
            variables = ", ".join(map(variable_for, list(others[0])[:5]))
            how = f"it must read {variables} from its environment, or get {{NAME}} in its command"
        raise InputError(f"no value of the parameters changed any score or move; {how}")
    deadline = time.monotonic() + _SECONDS

    def is_idle(name: str, base: Values) -> bool:
        if time.monotonic() > deadline:
            return False
        values = {other[name] for other in others} - {base[name]}
        players = (make({**base, name: value}) for value in values)
        return all(agree(behavior(one), behavior(make(base)), deadline) for one in players)

    # One parameter may matter only once another has moved, as when it is multiplied by a zero.
    bases = [{**start, **other} for other in ({}, others[1], others[-1])]
    idle = [name for name in others[0] if all(is_idle(name, base) for base in bases)]
    return idle if len(idle) < len(others[0]) else []


def _behavior(first: Player, game: Game) -> Callable[[Player], Iterator[float]]:
    """What to compare of players like `first`: scores, or else moves in a built-in's games."""
    if isinstance(first, HeuristicPlayer):
        return lambda player: many_scores(cast(HeuristicPlayer, player), game)
    plain = SearchPlayer("", Limit(depth=1), preset("winpaths", game))
    batch = Batch(game, plain, plain, book(game, TUNING, TRIAL_GAMES // 2, 0, None, False), 0)
    games = batch.recorded(batch.play(Stop()), 0)
    return lambda player: (
        move if move >= 0 else math.nan for _, move in moves_in(player, game, games)
    )
