"""Matches that measure weights and decide nothing: checkpoints and the final confirmation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import preset
from ck_engine.players import SearchPlayer
from ck_engine.search import MAX_DEPTH
from tuning.arena.duel import Duel
from tuning.arena.match import Match, run_match, stored_match
from tuning.arena.openings import HELD_OUT, MAX_OPENINGS, SELECTION, Book, book
from tuning.arena.workers import Workers
from tuning.progress import Progress
from tuning.study.plan import Plan
from tuning.study.record import Record
from tuning.study.run import BASELINE, CHECKPOINT, CONFIRMATION, FROM_START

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
    a: SearchPlayer,
    b: SearchPlayer,
    openings: Book,
    pairs: int,
    seed: int,
) -> Measurement:
    return Measurement(
        purpose,
        label,
        Duel(game, a, b, openings.moves[:pairs], seed * MAX_OPENINGS),
        openings,
        pairs,
    )


def measure(
    item: Measurement, record: Record | None, games: int, workers: Workers, bar: Progress | None
) -> Match:
    """Play a match, unless the record has it already for the weights after that many games."""
    key = {"purpose": item.purpose, "label": item.label, "games": games}
    for event in record.of_kind("match") if record else ():
        if key.items() <= event.items():
            if bar:
                bar.skip(len(item.duel))
            return stored_match(event["match"])
    match = run_match(item.duel, item.book, item.pairs, workers, bar)
    if record:
        record.append("match", **key, match=match.to_dict())
    return match


def checkpoint(plan: Plan, weights: Weights) -> Measurement:
    study, game = plan.study, weights.game
    pairs = min(max(study.games // 150, 20), 1000)
    openings = book(game, SELECTION, 1000, study.seed, study.openings)
    players = (
        SearchPlayer("checkpoint", study.limit, weights),
        SearchPlayer(BASELINE, study.limit, preset(BASELINE, game)),
    )
    return measurement(CHECKPOINT, BASELINE, game, *players, openings, pairs, study.seed)


def confirmations(plan: Plan, weights: Weights) -> Iterator[Measurement]:
    """Against winpaths and the start; then, more briefly, deeper and against a new opponent."""
    study, pairs = plan.study, plan.study.confirmation_games // 2
    for number, game in enumerate(weights.games if pairs else ()):
        # An opening length is for tuning. A file, though, is the only source of its openings.
        openings = book(
            game,
            HELD_OUT,
            pairs,
            study.seed,
            study.openings if isinstance(study.openings, str) else None,
        )
        stranger = _stranger(plan, game)
        for label, name, opponent, limit, count in (
            (BASELINE, BASELINE, preset(BASELINE, game), study.limit, pairs),
            (FROM_START, "the starting weights", plan.start, study.limit, pairs),
            ("deeper", BASELINE, preset(BASELINE, game), _deeper(study.limit), max(pairs // 5, 1)),
            ("new opponent", stranger, preset(stranger, game), study.limit, max(pairs // 2, 1)),
        ):
            players = (
                SearchPlayer("tuned weights", limit, weights),
                SearchPlayer(name, limit, opponent),
            )
            yield measurement(
                CONFIRMATION,
                label + f" in {game}" * bool(number),
                game,
                *players,
                openings,
                count,
                study.seed,
            )


def _deeper(limit: Limit) -> Limit:
    if limit.depth:
        return replace(limit, depth=min(limit.depth + 2, MAX_DEPTH))
    return Limit(nodes=limit.nodes and 4 * limit.nodes, time=limit.time and 4 * limit.time)


def _stranger(plan: Plan, game: Game) -> str:
    """A built-in that the tuning never met."""
    met = [plan.start, *(it.weights for it in plan.opponents if isinstance(it, SearchPlayer))]
    unmet = (
        name
        for name in _STRANGERS
        if all(preset(name, game).nonzero() != it.nonzero() for it in met)
    )
    return next(unmet, "tuned")
