"""The weights under study, from a run, a weights file or a built-in."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.players import (
    SearchPlayer,
    carried_over,
    parse_spec,
    stored_weights,
)
from tuning.players.parsing import default_limit, game_for, journal_of, one_limit
from tuning.study.run import Run

SourceLike: TypeAlias = str | Path | Run | Weights


@dataclass(frozen=True)
class Source:
    name: str
    weights: Weights
    game: Game
    given_limit: Limit  # by the caller, the name or the run; it may be empty
    run: Run | None

    @property
    def limit(self) -> Limit:
        return self.given_limit or default_limit(self.game)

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
) -> Source:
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
    if (depth, nodes, time) != (None, None, None):
        limit = one_limit(game, depth, nodes, time)
    if run:
        weights = carried_over(run.name, run.journal.weights(run.source, game), game)
        own = run.study.limit if str(game) in run.study.game else Limit()
        return Source(run.name, weights, game, limit or own, run)
    if isinstance(source, Weights):
        return Source("weights", carried_over("weights", source, game), game, limit, None)
    return Source(Path(spec.name).stem, stored_weights(spec.name, game), game, limit, None)


def run_of(source: SourceLike) -> Run | None:
    """The run that a source is or names, if any."""
    if not isinstance(source, str | Path):
        return source if isinstance(source, Run) else None
    journal = journal_of(parse_spec(str(source)).name)
    return Run.of(journal) if journal else None
