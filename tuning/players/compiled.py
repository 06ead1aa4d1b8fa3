"""A heuristic that is exactly a set of tables plays in the engine, with the same moves."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from threadpoolctl import threadpool_limits

from ck_engine import Game, InputError, Weights
from ck_engine.evaluation import Floats
from ck_engine.game import set_up
from ck_engine.players import Player, SearchPlayer
from tuning.heuristics.boards import SWAPPED, Boards
from tuning.heuristics.compiling import Compiled, Inexact, Values
from tuning.players.alpha_beta import MOST, PLAIN, board_of
from tuning.players.code import Code
from tuning.players.heuristic import HeuristicPlayer
from tuning.players.probes import Probe
from tuning.players.user_code import name_of

# For each game and each set of values or of trials: the tables, or why there are none.
_made: WeakKeyDictionary[Code, dict[object, Compiled | str]] = WeakKeyDictionary()
_told: WeakKeyDictionary[Code, set[str]] = WeakKeyDictionary()

log = logging.getLogger(__name__)


def as_played(player: Player, game: Game) -> Player:
    """The engine in place of a heuristic that is exact. Any other player stays as it is."""
    if not isinstance(player, HeuristicPlayer) or player.has_old_ties:
        return player
    try:
        if not player.is_like_engine:
            raise Inexact("its limit is not a depth")
        return SearchPlayer(player.name, player.limit, weights_of_heuristic(player, game), PLAIN)
    except Inexact as error:
        if str(error) not in (told := _told.setdefault(player.code, set())):
            told.add(str(error))
            log.warning(
                "%s plays in Python, which is slow, since %s.", name_of(player.code.function), error
            )
        return player


def weights_of_heuristic(player: HeuristicPlayer, game: Game) -> Weights:
    """Raises Inexact unless they give exactly the function's scores."""
    start, *trials = player.trials or [player.values]
    made, ask = _made.setdefault(player.code, {}), partial(_scores, player, game)
    key = game, tuple(tuple(values.items()) for values in (start, *trials))
    if key not in made:
        sees_view = bool({*player.supplied} - {"board", "config"})
        try:
            with threadpool_limits(1):
                made[key] = Compiled(game, ask, start, trials, sees_view)
        except InputError as error:
            made[key] = str(error)
    if isinstance(compiled := made[key], str):
        raise Inexact(compiled)
    return compiled.weights(ask, player.values)


def _scores(player: HeuristicPlayer, game: Game, values: Values, boards: Boards) -> Floats:
    try:
        scores = np.array([*replace(player, values=values).scores(game, _probes(game, boards))])
    except InputError as error:
        raise Inexact(f"it fails on a random board: {error}") from None
    if (np.abs(scores) >= MOST).any():
        raise Inexact("it gives infinite scores")
    return scores


def _probes(game: Game, boards: Boards) -> Iterator[Probe]:
    for cells, seat in zip(boards.cells, boards.seats.tolist(), strict=True):
        position = set_up(game, bytes((SWAPPED[cells] if seat else cells).tolist()))
        yield Probe(seat, board_of(position, seat), position)
