"""Matches that measure and decide nothing: checkpoints and the final confirmation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import preset
from ck_engine.players import Player, SearchPlayer
from ck_engine.search import MAX_DEPTH
from tuning.arena.duel import Duel
from tuning.arena.match import Match, run_match, stored_match
from tuning.arena.openings import HELD_OUT, MAX_OPENINGS, SELECTION, Book, book
from tuning.arena.workers import Workers
from tuning.optimizers.tunable import Tunable
from tuning.progress import Progress
from tuning.study.leg import Leg
from tuning.study.plan import Plan
from tuning.study.record import Event, RunRecord
from tuning.study.values import Tuned
from tuning.study.verdict import AT_START, BASELINE, CHECKPOINT, CONFIRMATION, FROM_START, OPPONENT
from tuning.study.waiting import Heartbeat

CHECKPOINTS = 8
_STRANGERS = ("untuned", "in-a-row", "minimax")


@dataclass(frozen=True)
class Measurement:
    purpose: str
    label: str
    duel: Duel
    book: Book
    pairs: int


def measurement(
    purpose: str,
    label: str,
    game: Game,
    a: Player,
    b: Player,
    openings: Book,
    pairs: int,
    seed: int,
) -> Measurement:
    duel = Duel(game, a, b, openings.moves[:pairs], seed * MAX_OPENINGS)
    return Measurement(purpose, label, duel, openings, pairs)


def measure(
    item: Measurement,
    record: RunRecord | None,
    games: int,
    workers: Workers,
    bar: Progress | None,
    twin: Match | None = None,
) -> Match:
    """Play a match, unless the record has it already for the values after that many games.

    A `twin` is the same match, played with another name for the opponent.
    """
    key = {"purpose": item.purpose, "label": item.label, "games": games}
    events = [it for it in record.of_kind("match") if key.items() <= it.items()] if record else []
    if bar and (events or twin):
        bar.skip(len(item.duel))
    if events:
        return stored_match(events[0]["match"])
    if twin:
        match = replace(twin, b=str(item.duel.b))
    else:
        match = run_match(item.duel, item.book, item.pairs, workers, bar)
    if record:
        record.append("match", **key, match=match.to_dict())
    return match


class Yardstick:
    """The opponents and openings by which one study is measured."""

    def __init__(self, plan: Plan, tunable: Tunable[Any]) -> None:
        self._plan, self._tunable, study = plan, tunable, plan.study
        self._of_weights = isinstance(tunable.origin, Weights)
        self._pairs = study.confirmation_games // 2
        # An opening length is for tuning. A file, though, is the only source of its openings.
        source = study.openings if isinstance(study.openings, str) else None
        self._held_out = {
            game: book(game, HELD_OUT, self._pairs, study.seed, source, progress=False)
            for game in plan.games
            if self._pairs
        }
        self._selection = None
        if self._pairs:
            game = plan.games[0]
            self._selection = book(
                game, SELECTION, 1000, study.seed, study.openings, progress=False
            )
        name = "the starting weights" if self._of_weights else "the starting values"
        self._start = self._named(name, tunable.origin)

    def checkpoint(self, leg: Leg, record: RunRecord, workers: Workers, bar: Progress) -> None:
        """Add a point to the learning curve, if one is due."""
        if self._selection is None or not _is_due(leg, record.of_kind("match")):
            return
        study, game = self._plan.study, self._plan.games[0]
        item = measurement(
            CHECKPOINT,
            BASELINE if self._of_weights else FROM_START,
            game,
            self._named("checkpoint", leg.origin if leg.games == leg.first else leg.result),
            self._built_in(BASELINE, game) if self._of_weights else self._start,
            self._selection,
            min(max(study.games // 150, 20), 1000),
            study.seed,
        )
        measure(item, record, leg.games, workers, Heartbeat(bar))

    def confirm(self, values: Tuned, record: RunRecord, workers: Workers, progress: bool) -> None:
        items = list(self._confirmations(values))
        played: list[tuple[Measurement, Match]] = []
        with Progress("Confirming", sum(len(it.duel) for it in items), show=progress) as bar:
            for item in items:
                twin = next((match for other, match in played if _are_twins(item, other)), None)
                played.append((item, measure(item, record, record.games, workers, bar, twin)))
        if all(event["games"] != record.games for event in record.of_kind("done")):
            record.append("done", games=record.games)

    def _confirmations(self, values: Tuned) -> Iterator[Measurement]:
        tuned = self._named("tuned weights" if self._of_weights else "tuned values", values)
        for number, (game, openings) in enumerate(self._held_out.items()):
            where = f" in {game}" if number else ""
            for label, a, b, pairs in self._pairings(tuned, game):
                seed = self._plan.study.seed
                yield measurement(
                    CONFIRMATION, label + where, game, a, b, openings, max(pairs, 1), seed
                )

    def _pairings(self, tuned: Player, game: Game) -> Iterator[tuple[str, Player, Player, int]]:
        """The label, players and pairs of each match."""
        pairs, opponents = self._pairs, self._plan.fixed_opponents
        if self._of_weights:
            baseline, deeper = self._built_in(BASELINE, game), _deeper(self._plan.limit)
            yield BASELINE, tuned, baseline, pairs
            yield FROM_START, tuned, self._start, pairs
            yield (
                "deeper",
                replace(tuned, limit=deeper),
                replace(baseline, limit=deeper),
                pairs // 5,
            )
            yield "new opponent", tuned, self._built_in(self._stranger(game), game), pairs // 2
        else:
            yield FROM_START, tuned, self._start, pairs
        for number, opponent in enumerate(opponents, start=1):
            share = pairs // (2 * len(opponents))
            yield f"{OPPONENT} {number}", tuned, opponent, share
            yield f"{AT_START}{OPPONENT} {number}", self._start, opponent, share

    def _stranger(self, game: Game) -> str:
        """A built-in that the tuning never met."""
        players = [self._start, *self._plan.fixed_opponents]
        met = [it.weights.nonzero() for it in players if isinstance(it, SearchPlayer)]
        return next((it for it in _STRANGERS if preset(it, game).nonzero() not in met), "tuned")

    def _named(self, name: str, values: Tuned) -> Player:
        return replace(self._tunable.player(values), name=name)

    def _built_in(self, name: str, game: Game) -> Player:
        return SearchPlayer(name, self._plan.limit, preset(name, game))


def _is_due(leg: Leg, matches: list[Event]) -> bool:
    """At a leg's start and end, and once in each share of it in which the values changed."""
    last = max((it["games"] for it in matches if it["purpose"] == CHECKPOINT), default=-1)
    if last < leg.first:
        return True
    marks = np.linspace(leg.first, leg.budget, CHECKPOINTS + 1)[1:-1]
    passed_mark = bool(((last < marks) & (marks <= leg.games)).any())
    return leg.changed_at > last and (passed_mark or leg.is_finished)


def _are_twins(one: Measurement, other: Measurement) -> bool:
    first, second = one.duel, other.duel
    return (
        isinstance(first.b, SearchPlayer)
        and isinstance(second.b, SearchPlayer)
        and (first.game, one.pairs) == (second.game, other.pairs)
        and first.a is second.a
        and (first.b.limit, first.b.switches) == (second.b.limit, second.b.switches)
        and first.b.weights.nonzero() == second.b.weights.nonzero()
    )


def _deeper(limit: Limit) -> Limit:
    if limit.depth:
        return replace(limit, depth=min(limit.depth + 2, MAX_DEPTH))
    return Limit(nodes=limit.nodes and 4 * limit.nodes, time=limit.time and 4 * limit.time)
