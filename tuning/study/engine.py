"""A user's own engine as a `Tunable`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ck_engine import Game, Limit
from ck_engine.errors import located, unknown
from ck_engine.players import Player
from tuning.arena.outside import outside_player
from tuning.arena.players import make_player
from tuning.optimizers.tunable import Knobs, Numbers, Parameter
from tuning.study.config import Study


def knobs_of(study: Study) -> Knobs:
    assert isinstance(study.parameters, dict)
    make = engine_of(study, Game.parse(study.game[0]), study.limit)
    # Its values are a candidate's name, so that a forfeit tells them.
    return Knobs(
        [Parameter(name, **table) for name, table in study.parameters.items()],
        lambda values: replace(make(values), name=describe(values)),
    )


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
    return ", ".join(f"{name} = {value:.6g}" for name, value in values.items())
