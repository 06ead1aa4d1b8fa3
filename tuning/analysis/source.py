"""The weights under study, from a run, a weights file or a built-in."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.players import (
    SearchPlayer,
    carried_over,
    parse_spec,
    stored_weights,
)
from tuning.players.parsing import game_for, journal_of, one_limit
from tuning.study.run import Run

SourceLike: TypeAlias = str | Path | Run | Weights
GameChoice: TypeAlias = Game | str | Iterable[Game | str] | None

_MOST_CONDITIONS = 64


@dataclass(frozen=True)
class Subject:
    """Weights, with the game and the limit at which they are measured."""

    name: str
    weights: Weights
    game: Game
    limit: Limit
    run: Run | None
    carried_from: Game | None = None  # the board that its weights were made for, if another

    @property
    def games(self) -> tuple[Game, ...]:
        """The boards that the source was made for."""
        return tuple(map(Game.parse, self.run.study.game)) if self.run else self.weights.games

    @cached_property
    def game_weights(self) -> Weights:
        return self.weights.for_game(self.game)

    def player(self, weights: Weights, name: str = "variant") -> SearchPlayer:
        return SearchPlayer(name, self.limit, weights)


def open_source(
    source: SourceLike,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
) -> Subject:
    limit, run = Limit(), run_of(source)
    if isinstance(source, str | Path):
        spec = parse_spec(str(source))
        if spec.switches:
            raise InputError(
                f"{source}: switches apply to players, not to an analysis of weights; leave them "
                "out"
            )
        limit = spec.limit
    game = game_for(game, run or source)
    if not limit or (depth, nodes, time) != (None, None, None):
        limit = one_limit(game, depth, nodes, time, run or source)
    if run:
        weights = carried_over(run.name, run.journal.weights(run.source, game), game)
        return Subject(run.name, weights, game, limit, run)
    if isinstance(source, Weights):
        return Subject("weights", carried_over("weights", source, game), game, limit, None)
    return Subject(Path(spec.name).stem, stored_weights(spec.name, game), game, limit, None)


def open_each(source: SourceLike, game: GameChoice, *limits: Any) -> list[Subject]:
    """The source on each board at each limit. The depth, the nodes and the time may be lists."""
    found = {}
    for choice in each_condition(game, *limits):
        one = open_source(source, *choice)
        if one.game not in one.weights.games:  # then it may have other features
            one = replace(one, weights=one.game_weights, carried_from=one.weights.game)
        found[one.game, one.limit] = one
    return list(found.values())


def each_condition(game: GameChoice, *limits: Any) -> list[tuple[Any, ...]]:
    choices = list(itertools.product(*map(_listed, (game, *limits))))
    if len(choices) > _MOST_CONDITIONS:
        raise InputError(f"the boards times the limits can be at most {_MOST_CONDITIONS}")
    return choices


def _listed(value: Any) -> list[Any]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [value]
    return list(value) or [None]


def run_of(source: SourceLike) -> Run | None:
    """The run that a source is or names, if any."""
    if not isinstance(source, str | Path):
        return source if isinstance(source, Run) else None
    journal = journal_of(parse_spec(str(source)).name)
    return Run.of(journal) if journal else None
