"""A user's own engine as a `Tunable`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ck_engine import Game, InputError, Limit, Move, Position
from ck_engine.errors import located, unknown
from ck_engine.players import Player
from tuning.journal.values import Numbers
from tuning.optimizers.tunable import Parameters, declared
from tuning.players import make_player, outside_player
from tuning.players.function import function_player
from tuning.players.outside import as_argument, variable_for
from tuning.study.parameters import Tables


def tunable_engine(tables: Tables, make: Callable[[Numbers], Player]) -> Parameters:
    parameters = declared(tables)

    def candidate(values: Numbers) -> Player:
        try:
            player = make(values)
        except Exception as error:
            if all(values[parameter.name] == parameter.start for parameter in parameters):
                raise
            player = _crashing(error)
        return replace(player, name=describe(values))  # so that a forfeit tells the values

    return Parameters(parameters, candidate)


def engine_of(
    engine: Any, tables: Tables, game: Game, limit: Limit, folder: Path | None
) -> Callable[[Numbers], Player]:
    """A study's `engine`, as a function from values to a player."""
    if callable(engine):
        return lambda values: make_player(engine(dict(values)), game, limit)
    owners: dict[str, str] = {}
    for name in tables:
        if (owner := owners.setdefault(variable_for(name), name)) != name:
            raise InputError(f"parameters: {owner!r} and {name!r} are both {variable_for(name)}")
    with located("engine"):
        player = outside_player(engine, game, limit, folder)
        for name in player.placeholders:
            if name not in tables:
                raise unknown("parameter", name, tables)
    return player.with_values


def describe(values: Numbers) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in values.items())


def value_text(value: Any) -> str:
    """Users copy these into their engines, so a whole number is never rounded."""
    if isinstance(value, bool | str):
        return as_argument(value)
    return f"{value:.6g}" if value % 1 else f"{value:.0f}"


def _crashing(error: Exception) -> Player:
    """Stands for a candidate that could not be made, which loses like one that crashes."""

    def engine(position: Position) -> Move:
        raise error.with_traceback(None)

    return function_player(engine, Limit())
