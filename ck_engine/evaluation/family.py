"""Feature families, and their values over a game's states."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ck_engine.errors import InputError, located, quoted
from ck_engine.evaluation.states import States, states_of
from ck_engine.evaluation.states.kind import VIEWS, Term
from ck_engine.evaluation.states.tuples import SECTION_PREFIX, tiling_of
from ck_engine.evaluation.states.view import View
from ck_engine.game.rules import Game

MAX_FAMILY_FEATURES = 2000
MAX_NAME = 100
MAX_VALUE = 1e12


@dataclass(frozen=True)
class Family:
    """A named function from a `View` to features. Make one with the `family` decorator.

    >>> Family("tempo", lambda view: [view.board.feature("turn", view.to_move)]).name
    'tempo'
    """

    name: str
    function: Callable[[View], Iterable[Term]]


def family(function: Callable[[View], Iterable[Term]]) -> Family:
    """Turn a function that yields features into a family of the same name.

    >>> @family
    ... def edges(view):
    ...     squares = view.squares
    ...     yield squares.feature("pieces", squares.own & (squares.ring == 3), "Edge pieces")
    >>> edges.name
    'edges'
    """
    return Family(function.__name__.lower(), function)


@dataclass(frozen=True, eq=False)
class FamilyTable:
    """A family as plain data for one game. Its states are numbered as they are stored."""

    name: str
    game: Game
    terms: tuple[Term, ...]

    def __post_init__(self) -> None:
        with located(f"family {quoted(self.name)}"):
            _check_name(self.name)
            if "." in self.name:
                raise InputError("a family's name cannot hold a dot")
            if len(self.terms) > MAX_FAMILY_FEATURES:
                raise InputError(f"has more than the limit of {MAX_FAMILY_FEATURES:,} features")
            for term in self.terms:
                _check_term(term, _section_size(self.game, term.section))


def tabulate(source: Family, game: Game) -> FamilyTable:
    """A user's family as data. Whatever goes wrong in its function is bad input."""
    views = views_of(states_of(game))
    try:
        return tabulate_over(source, views)
    except InputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__} in family {quoted(source.name)}: {error}".strip()
        if re.search("broadcast|boolean index did not match", cause):
            cause += "; a feature can use the arrays of only one group, such as view.lines"
        # The traceback leads to the user's own line.
        raise InputError(" ".join(cause.split())).with_traceback(error.__traceback__) from None


def tables_of(custom: Iterable[Family | FamilyTable], games: Iterable[Game]) -> list[FamilyTable]:
    """Users' families as data. Those that are still functions are tabulated for each game."""
    tables = []
    for source in custom:
        if isinstance(source, FamilyTable):
            tables.append(source)
        elif isinstance(source, Family):
            tables += [tabulate(source, game) for game in games]
        else:
            raise InputError(f"expected a function marked with @family, not {quoted(source)}")
    return tables


def views_of(states: States) -> list[View]:
    return [View(states, seat, to_move) for seat, to_move in VIEWS]


def tabulate_over(source: Family, views: list[View]) -> FamilyTable:
    """Call a family on each view. Features that are zero everywhere do not exist in the game."""
    game = views[0].game
    parts: dict[str, list[Term]] = {}
    for view in views:
        for term in source.function(view):
            if not isinstance(term, Term):
                raise InputError(f"family {source.name!r} must yield the results of .feature(...)")
            if len(term.states):
                parts.setdefault(term.name.strip().lower(), []).append(term)
            if len(parts) > MAX_FAMILY_FEATURES:
                break
    terms = tuple(_joined(name, found) for name, found in parts.items())
    return FamilyTable(source.name.strip().lower(), game, terms)


def _joined(name: str, parts: list[Term]) -> Term:
    first = parts[0]
    if any(part.section != first.section for part in parts):
        raise InputError(f"feature {quoted(name)} mixes one shape of tuple with other states")
    states = np.concatenate([part.states for part in parts])
    values = np.concatenate([part.values for part in parts])
    return Term(name, first.meaning, first.guess, states, values, first.section)


def _section_size(game: Game, section: str) -> int:
    if section.startswith(SECTION_PREFIX):
        return len(VIEWS) * tiling_of(game, section.removeprefix(SECTION_PREFIX)).size
    return len(states_of(game).places.get(section, ()))


def _check_name(name: str) -> None:
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(f"name {quoted(name)} must be 1 to {MAX_NAME} printable characters")


def _check_term(term: Term, size: int) -> None:
    _check_name(term.name)
    if not np.abs(term.values).max(initial=abs(term.guess)) <= MAX_VALUE:
        raise InputError(
            f"feature {quoted(term.name)} has a value that is NaN or over {MAX_VALUE:g}"
        )
    if len(term.states) != len(term.values) or ((term.states < 0) | (term.states >= size)).any():
        raise InputError(f"feature {quoted(term.name)} does not fit the states of its game")
