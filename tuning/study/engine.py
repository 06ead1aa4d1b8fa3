"""A user's own engine as a `Tunable`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ck_engine import Game, Limit, Move, Position
from ck_engine.errors import located, unknown
from ck_engine.players import Player
from tuning.optimizers.tunable import Knobs, Numbers, Parameter
from tuning.players.function import function_player
from tuning.players.outside import outside_player
from tuning.players.parsing import make_player
from tuning.study.config import Study


def knobs_of(study: Study) -> Knobs:
    assert isinstance(study.parameters, dict)
    make = engine_of(study, Game.parse(study.game[0]), study.limit)
    parameters = [Parameter(name, **table) for name, table in study.parameters.items()]

    def candidate(values: Numbers) -> Player:
        try:
            player = make(values)
        except Exception as error:
            if all(values[it.name] == it.start for it in parameters):
                raise
            player = _crashing(error)
        return replace(player, name=describe(values))  # so that a forfeit tells the values

    return Knobs(parameters, candidate)


def engine_of(study: Study, game: Game, limit: Limit) -> Callable[[Numbers], Player]:
    """The study's engine, as a function from values to a player."""
    if callable(study.engine):
        return lambda values: make_player(study.engine(dict(values)), game, limit)
    with located("engine"):
        player = outside_player(study.engine, game, limit, Path(study.engine_dir or "."))
        for name in player.placeholders:
            if name not in (study.parameters or ()):
                raise unknown("parameter", name, study.parameters or ())
    return player.with_values


def describe(values: Numbers) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in values.items())


def value_text(value: float) -> str:
    """Users copy these into their engines, so a whole number is never rounded."""
    return f"{value:.6g}" if value % 1 else f"{value:.0f}"


def _crashing(error: Exception) -> Player:
    """Stands for a candidate that could not be made, which loses like one that crashes."""

    def engine(position: Position) -> Move:
        raise error.with_traceback(None)

    return function_player(engine, Limit())
