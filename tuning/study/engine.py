"""A user's own engine as a `Tunable`."""

import re
from dataclasses import replace
from pathlib import Path

from ck_engine import Game, InputError, Limit
from ck_engine.errors import located, unknown
from ck_engine.players import Player
from tuning.arena.players import make_player
from tuning.optimizers.tunable import Knobs, Numbers, Parameter
from tuning.study.config import Study
from tuning.study.parameters import NAME


def knobs_of(study: Study) -> Knobs:
    assert isinstance(study.parameters, dict)
    if isinstance(study.engine, str):
        for name in re.findall(rf"\{{({NAME})\}}", study.engine):
            if name not in study.parameters:
                raise InputError(f"engine: {unknown('parameter', name, study.parameters)}")
    game, limit = Game.parse(study.game[0]), study.limit
    return Knobs(
        [Parameter(name, **table) for name, table in study.parameters.items()],
        lambda values: engine_player(study, values, game, limit),
    )


def engine_player(study: Study, values: Numbers, game: Game, limit: Limit) -> Player:
    """The study's engine with these values. They are its name, so that a forfeit tells them."""
    with located("engine"):
        if callable(study.engine):
            player = make_player(study.engine(dict(values)), game, limit)
        else:
            folder = Path(study.engine_dir or ".")
            player = make_player(study.engine, game, limit, values=values, folder=folder)
    return replace(player, name=describe(values))


def describe(values: Numbers) -> str:
    return ", ".join(f"{name} = {value:.6g}" for name, value in values.items())
