"""The states of a game as one player sees them: the arrays that feature functions compute with.

A family gives that player's own terms. The opponent's terms come from calling it again with the
opponent's view, and are subtracted.
"""

from typing import Any

from ck_engine.errors import InputError
from ck_engine.evaluation.states import States
from ck_engine.evaluation.states.kind import VIEWS
from ck_engine.evaluation.states.tuples import Tuples, tiling_of


class View:
    """What a feature family is given: one player's view of every state of a game.

    `first`, `closer` and `to_move` say whether that player moved first, would fill the last
    square, and is to move. Each kind of state is an attribute too; docs/features.md lists them.

    >>> from ck_engine import FeatureSet, family
    >>> @family
    ... def tempo(view):
    ...     yield view.board.feature("turn", view.to_move, "It is the player's turn")
    >>> "tempo.turn" in FeatureSet("connect4", [tempo]).names
    True
    """

    def __init__(self, states: States, seat: int, to_move: bool) -> None:
        self._states, self._seat = states, seat
        self._number = VIEWS.index((seat, to_move))
        self.game = states.game
        self.first = seat == 0
        self.closer = seat == states.closer
        self.to_move = to_move

    def tuples(self, shape: str) -> Tuples:
        """Every arrangement on a shape such as "4x2" or "xx-/-xx", wherever it fits the board."""
        return Tuples(tiling_of(self.game, shape), self._seat, self._number)

    def __getattr__(self, name: str) -> Any:
        """A kind of state, described on first use."""
        if name.startswith("_") or name not in self._states.kinds:
            raise AttributeError(f"a view has no {name!r}")
        kind = self._states.kinds[name]
        if not kind.exists_in(self.game):
            raise InputError(f"view.{name} does not exist in {self.game.rules}")
        section, numbers = self._states.stored(name)
        setattr(self, name, kind(self._states, self._seat, section, numbers[self._number]))
        return getattr(self, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._states.kinds})
