"""Trying a heuristic on some boards before any game, to see that it reads them rightly."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from ck_engine import Game, InputError
from ck_engine.players import Player
from tuning.players import HeuristicPlayer
from tuning.players.probes import Probe, probes
from tuning.players.user_code import name_of

_BOARD = (
    "Its board is a NumPy array, top row first, with 1 for the searching player, -1 for the "
    "opponent and 0 for empty."
)
_MANY_PROBES = 1000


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
    return agree(ours.scores(game, _recoded(game, {1: -1, -1: 1})), theirs.scores_in(game))


def _is_blind(player: HeuristicPlayer, game: Game, held: int, expected: int) -> bool:
    """Whether it knows the piece `expected`, and takes `held` for an empty square or a stray."""

    def alike(one: int, other: int) -> bool:
        ones, others = (player.scores(game, _recoded(game, {-1: piece})) for piece in (one, other))
        return agree(ones, others)

    # To code that searches a row's text, 91 is what -1 is: a stray character and a 1.
    is_stray = not game.neutral and any(alike(held, stray) for stray in (0, 3, 91))
    return is_stray and alike(3, 4) and not alike(expected, 3)


def _is_constant(player: HeuristicPlayer, game: Game) -> bool:
    return agree(many_scores(player, game), islice(many_scores(player, game), 1, None))


def many_scores(player: HeuristicPlayer, game: Game) -> Iterator[float]:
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


def agree(one: Iterable[float], other: Iterable[float], deadline: float = math.inf) -> bool:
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
