"""The weights under study, from a run, a weights file or a built-in."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from ck_engine import Game, InputError, Limit, Weights, weights_for
from ck_engine.players import built_in_name, carried_over, parse_spec
from tuning.analysis.sample import for_game
from tuning.arena.players import default_limit, game_for, one_limit
from tuning.study.record import FILE_NAME
from tuning.study.run import Run

Source: TypeAlias = str | Path | Run | Weights


@dataclass(frozen=True)
class Subject:
    name: str
    weights: Weights
    game: Game
    limit: Limit  # the one that its name or its run gives, if any
    run: Run | None

    @property
    def search_limit(self) -> Limit:
        return self.limit or default_limit(self.game)

    @cached_property
    def game_weights(self) -> Weights:
        return for_game(self.weights, self.game)

    @property
    def conditions(self) -> dict[str, Any]:
        return {"source": self.name, "game": self.game, "limit": self.search_limit}

    @property
    def notes(self) -> list[str]:
        if self.run and not self.run.is_finished:
            return ["The run is unfinished, and its weights are unconfirmed."]
        return []


def subject_of(
    source: Source,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
) -> Subject:
    subject = _opened(source, game)
    if (depth, nodes, time) == (None, None, None):
        return subject
    return replace(subject, limit=one_limit(subject.game, depth, nodes, time))


def _opened(source: Source, game: Game | str | None) -> Subject:
    limit = Limit()
    if isinstance(source, str | Path):
        spec = parse_spec(str(source))
        if spec.switches:
            raise InputError(f"{source}: switches apply to players, not here")
        limit = spec.limit
        if built_in_name(spec.name) or not os.path.isfile(os.path.join(spec.name, FILE_NAME)):
            game = game_for(game, source)
            return Subject(Path(spec.name).stem, weights_for(spec.name, game), game, limit, None)
        source = Run(spec.name)
    game = game_for(game, source)
    if isinstance(source, Weights):
        return Subject("weights", carried_over("weights", source, game), game, limit, None)
    carried_over(source.name, source.weights, game)
    own = source.study.limit if game in source.weights.games else Limit()
    return Subject(source.name, source.weights, game, limit or own, source)
