"""The weights under study, from a run, a weights file or a built-in."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.players import built_in_name, carried_over, parse_spec, stored_weights
from tuning.players.parsing import default_limit, game_for, one_limit
from tuning.run_journal import RECORD_NAME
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
        return self.weights.for_game(self.game)

    @property
    def conditions(self) -> dict[str, Any]:
        return {"source": self.name, "game": self.game, "limit": self.search_limit}

    @property
    def notes(self) -> list[str]:
        return notes_on(self.run)


def notes_on(run: Run | None) -> list[str]:
    return ["The run is unfinished, and unconfirmed."] if run and not run.is_finished else []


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


def run_of(source: Source) -> Run | None:
    """The run that a source is or names, if any."""
    if not isinstance(source, str | Path):
        return source if isinstance(source, Run) else None
    name = parse_spec(str(source)).name
    is_run = not built_in_name(name) and os.path.isfile(os.path.join(name, RECORD_NAME))
    return Run(name) if is_run else None


def _opened(source: Source, game: Game | str | None) -> Subject:
    limit, run = Limit(), run_of(source)
    if isinstance(source, str | Path):
        spec = parse_spec(str(source))
        if spec.switches:
            raise InputError(f"{source}: switches apply to players, not here")
        limit = spec.limit
        if not run:
            game = game_for(game, source)
            return Subject(Path(spec.name).stem, stored_weights(spec.name, game), game, limit, None)
    if isinstance(source, Weights):
        game = game_for(game, source)
        return Subject("weights", carried_over("weights", source, game), game, limit, None)
    assert run
    game = game_for(game, run)
    carried_over(run.name, run.weights, game)
    own = run.study.limit if game in run.weights.games else Limit()
    return Subject(run.name, run.weights, game, limit or own, run)
