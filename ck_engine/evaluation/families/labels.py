"""Words that several families build their features' names and meanings from."""

from ck_engine.evaluation.states.view import View


def role(view: View) -> str:
    """Parity favors whoever would fill the last square, so features go by that, not by seat."""
    return "closer" if view.closer else "opener"


def turn(view: View) -> str:
    return "moving" if view.to_move else "waiting"


def started(view: View, at_most: int = 4) -> range:
    """The numbers of pieces that a line with at least one piece can be missing."""
    return range(1, min(view.game.k - 1, at_most) + 1)


def mover(view: View) -> str:
    return "the player to move" if view.to_move else "the waiting player"


def capped(count: int, cap: int) -> str:
    """A count in words, where `cap` stands for that many or more."""
    return f"{count} or more" if count == cap else f"exactly {count}"


def several(count: int, thing: str) -> str:
    return f"1 {thing}" if count == 1 else f"{count} {thing}s"
