"""Trying users' code before the games. What would give a meaningless result stops here."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any, cast

import numpy as np

from ck_engine import Game, InputError, Limit
from ck_engine.evaluation import preset
from ck_engine.players import Player, SearchPlayer
from ck_engine.search import Stop
from tuning.arena.arena import Arena, advice_on, never_moved
from tuning.arena.batch import MOVES, TOTAL, Batch
from tuning.arena.openings import TUNING, book
from tuning.players import HeuristicPlayer
from tuning.players.games import moves_in
from tuning.players.outside import variable_for
from tuning.players.probes import Probe, probes
from tuning.players.sameness import Record, record_of
from tuning.players.user_code import name_of

Values = dict[str, Any]

_BOARD = (
    "Its board is a NumPy array, top row first, with 1 for the searching player, -1 for the "
    "opponent and 0 for empty."
)
# A rival plays all these games if it plays the first few quickly.
TRIAL_GAMES, _FEW_GAMES, _QUICK_SECONDS = 20, 3, 0.5
_LONG_SECONDS = 120  # a study that will take longer says so
_MANY_PROBES = 1000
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


def screen(player: Player, game: Game) -> None:
    """Refuse a heuristic that misreads its board."""
    if not isinstance(player, HeuristicPlayer):
        return
    try:
        next(player.scores_in(game))
    except InputError as error:
        raise _misread(player, f"{error}.", "board.tolist()") from None
    as_first = replace(player, values={**player.values, "mark": 1})  # whose board is left as it is
    if "mark" in player.supplied and _is_blind(as_first, game, held=2, expected=-1):
        raise InputError(
            f"{player.name} never sees its opponent: an argument named mark makes the board hold 1 "
            "and 2, as on Kaggle. For a board of 1 and -1, give that argument another name."
        )
    if "mark" not in player.supplied and _is_blind(player, game, held=-1, expected=2):
        cause = f"{player.name} never sees its opponent, whose pieces are -1 and not 2."
        raise _misread(player, cause, "board % 3")
    # A score may be constant merely because the weights are zero.
    if all(_is_constant(one, game) for one in (player, _nudged(player))):
        cause = f"{player.name} gave one score for all positions."
        raise _misread(player, cause, 'numpy.array([".", "X", "O"])[board]')
    if player.side and not names_side(player, game, player.side):
        cause = f"{player.name} has no value for {player.side}; give that argument a default."
        raise _misread(player, cause, "board")


def names_side(player: HeuristicPlayer, game: Game, name: str) -> bool:
    """Whether -1 for that argument scores the opponent's side, as 1 scores the player's own."""
    other = _nudged(player, but=name)
    ours, theirs = (other.with_values({name: piece}) for piece in (1, -1))
    return _agree(ours.scores(game, _recoded(game, {1: -1, -1: 1})), theirs.scores_in(game))


def try_rival(arena: Arena, batch: Batch, is_tuned: bool, planned_games: int) -> Record:
    """Play a few of the batch's games, and return the record of its second player."""
    rival, games, seconds, has_moved = batch.b, [], 0.0, False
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
    return record_of(rival, batch.game) | {"games": games}


def try_parameters(
    make: Callable[[Values], Player], start: Values, others: Sequence[Values], game: Game
) -> Record:
    """What to add to a tuned player's record. `others` are far values of what is to be tuned."""
    if idle := _idle_parameters(make, start, others, game):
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
    if all(_agree(behavior(make({**start, **other})), behavior(first)) for other in others):
        how = "its code must use them"
        if first.is_program:
            variables = ", ".join(map(variable_for, list(others[0])[:5]))
            how = f"it must read {variables} from its environment, or get {{NAME}} in its command"
        raise InputError(f"no value of the parameters changed any score or move; {how}")
    deadline = time.monotonic() + _SECONDS

    def is_idle(name: str, base: Values) -> bool:
        values = {other[name] for other in others} - {base[name]}
        players = (make({**base, name: value}) for value in values)
        return all(_agree(behavior(one), behavior(make(base)), deadline) for one in players)

    # One parameter may matter only once another has moved, as when it is multiplied by a zero.
    bases = [{**start, **other} for other in ({}, others[1], others[-1])]
    idle = [name for name in others[0] if all(is_idle(name, base) for base in bases)]
    return idle if len(idle) < len(others[0]) else []


def _behavior(first: Player, game: Game) -> Callable[[Player], Iterator[float]]:
    """What to compare of players like `first`: scores, or else moves in a built-in's games."""
    if isinstance(first, HeuristicPlayer):
        return lambda player: _many_scores(cast(HeuristicPlayer, player), game)
    plain = SearchPlayer("", Limit(depth=1), preset("winpaths", game))
    batch = Batch(game, plain, plain, book(game, TUNING, TRIAL_GAMES // 2, 0, None, False), 0)
    games = batch.recorded(batch.play(Stop()), 0)
    return lambda player: (
        move if move >= 0 else math.nan for _, move in moves_in(player, game, games)
    )


def _is_blind(player: HeuristicPlayer, game: Game, held: int, expected: int) -> bool:
    """Whether it knows the piece `expected`, and takes `held` for an empty square or a stray."""

    def agree(one: int, other: int) -> bool:
        ones, others = (player.scores(game, _recoded(game, {-1: piece})) for piece in (one, other))
        return _agree(ones, others)

    # To code that searches a row's text, 91 is what -1 is: a stray character and a 1.
    is_stray = not game.neutral and any(agree(held, stray) for stray in (0, 3, 91))
    return is_stray and agree(3, 4) and not agree(expected, 3)


def _is_constant(player: HeuristicPlayer, game: Game) -> bool:
    return _agree(_many_scores(player, game), islice(_many_scores(player, game), 1, None))


def _many_scores(player: HeuristicPlayer, game: Game) -> Iterator[float]:
    yield from player.scores_in(game)
    yield from player.scores(game, probes(game, _MANY_PROBES))  # slow to make, and seldom needed


def _nudged(player: HeuristicPlayer, but: str | None = None) -> HeuristicPlayer:
    """The player with 1 in place of each keyword that is zero or false."""
    values = {name: one.default for name, one in player.keywords.items()} | dict(player.values)
    zeros = [name for name, value in values.items() if isinstance(value, int | float) and not value]
    return player.with_values({name: type(values[name])(1) for name in zeros if name != but})


def _recoded(game: Game, pieces: dict[int, int]) -> Iterator[Probe]:
    codes = np.array([pieces.get(piece, piece) for piece in (0, 1, 2, -1)])
    return (probe._replace(board=codes[probe.board]) for probe in probes(game))


def _agree(one: Iterable[float], other: Iterable[float], deadline: float = math.inf) -> bool:
    """A failure is no agreement, and neither is an answer after the deadline."""
    with suppress(InputError):
        pairs = zip(one, other, strict=False)
        return all(math.isclose(a, b) and time.monotonic() < deadline for a, b in pairs)
    return False


def _misread(player: HeuristicPlayer, cause: str, board: str) -> InputError:
    """The cause, and an adapter that converts the board by the expression `board`."""
    defaults = {name: one.default for name, one in player.keywords.items()}
    numbers = {name: value for name, value in defaults.items() if isinstance(value, int | float)}
    takes = ", ".join(["board", *(f"{name}={value}" for name, value in numbers.items())])
    gives = [board, *["1"] * bool(player.side), *(f"{name}={name}" for name in numbers)]
    return InputError(
        f"{cause} {_BOARD} If it expects something else, name an adapter in its place, like "
        f"`def adapted({takes}): return {name_of(player.code.function)}({', '.join(gives)})`"
    )
