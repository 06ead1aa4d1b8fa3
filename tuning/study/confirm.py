"""The games that follow tuning: the check, which decides, and the matches that only measure."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ck_engine import Game, Limit
from ck_engine.evaluation import preset
from ck_engine.players import Player, SearchPlayer
from ck_engine.search import MAX_DEPTH
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.match import Match
from tuning.arena.openings import HELD_OUT, SELECTION, book
from tuning.journal import events
from tuning.journal.events import Checked, Measured, Planned, Stage
from tuning.journal.run import RunJournal, StageState
from tuning.journal.values import Values
from tuning.optimizers import LEARN_TUPLES
from tuning.optimizers.budget import SELF, Fixed
from tuning.study.plan import Plan
from tuning.study.verdict import BASELINE, FROM_START, YARDSTICK

_STRANGERS = ("untuned", "in-a-row", "minimax", "tuned")
# The check plays rounds of this many games, until one side leads by this many standard deviations.
_ROUND_GAMES, _CLEAR_LEAD = 100, 2.5
_CHECK_SHARE, _FEWEST_CHECK_GAMES, _MOST_CHECK_GAMES = 0.08, 20, 2000
_SELECTION_OPENINGS = 1000


def measure(batch: Batch, arena: Arena, journal: RunJournal | None) -> Match:
    """A batch's result. A run's journal, which the caller has locked, keeps it for next time."""
    match = _result(batch, arena, journal)
    if journal and batch.identity not in journal.played:
        journal.append(Measured(events.ANALYSIS, journal.games, match.to_dict(), batch.identity))
    return match


def _result(batch: Batch, arena: Arena, journal: RunJournal | None) -> Match:
    if journal and (found := journal.played.get(batch.identity)):
        arena.skip(len(batch))
        return replace(Match.from_dict(found.match), a=str(batch.a), b=str(batch.b))
    return arena.match(batch)


class _Pairing(NamedTuple):
    label: str
    a: Player
    b: Player
    pairs: int
    compares_with: str | None = None  # if `a` is the start: the label of the result's match


class Examiner:
    """Plays a study's checkpoints, checks and confirmation."""

    def __init__(self, plan: Plan, planned: Planned, arena: Arena, journal: RunJournal) -> None:
        self._plan, self._arena, self._journal = plan, arena, journal
        self._pairs = planned.confirmation_games // 2
        # An opening length is for tuning. A file, though, is the only source of its openings.
        source = plan.conditions.openings
        file = source if isinstance(source, str) else None
        self._selection = {
            game: book(game, SELECTION, _SELECTION_OPENINGS, plan.seed, source, False)
            for game in plan.games
        }
        self._held_out = {
            game: book(game, HELD_OUT, self._pairs, plan.seed, file, False)
            for game in (plan.games if self._pairs else ())
        }

    def checkpoint(self, values: Values, games: int) -> Measured | None:
        """A point of the learning curve, which a study without a confirmation does not have."""
        if not self._pairs:
            return None
        game, stages = self._plan.games[0], self._journal.plan.stages
        pairs = sum(map(_games_at_limit, stages)) // 150 or self._pairs // 20
        openings = self._selection[game].first(max(pairs, 20))
        player = self._named("checkpoint", values)
        batch = Batch(game, player, self._baseline(game), openings, self._plan.seed)
        with self._arena.bar.uncounted():
            return Measured(events.CHECKPOINT, games, self._arena.match(batch).to_dict())

    def check(self, state: StageState) -> Checked:
        """A candidate is kept if it beats the result so far, and clearly loses on no board."""
        journal, games = self._journal, self._plan.games
        candidate = journal.values_of(state)
        if all(journal.storage.play_alike(candidate, journal.incumbent(one), one) for one in games):
            return Checked(kept=False)
        most = max(round(_CHECK_SHARE * _games_at_limit(state.stage)), self._pairs)
        most = min(max(most, _FEWEST_CHECK_GAMES), _MOST_CHECK_GAMES)
        duels = [duel for game in games for duel in self._duels(candidate, game)]
        # Each check begins at other openings, so that the luck of one does not carry to the next.
        first, played, margins = journal.games // 10, 0, Counter[Game]()
        with self._arena.progress("Checking", most):
            while played < most and abs(margins.total()) <= _CLEAR_LEAD * math.sqrt(played):
                pairs = max(min(_ROUND_GAMES, most - played) // (2 * len(duels)), 1)
                batches = [self._selected(duel, first, pairs) for _, duel in duels]
                for (sign, _), batch, part in zip(
                    duels, batches, self._arena.play(batches), strict=True
                ):
                    margins[batch.game] += sign * (int(part.points.sum()) - len(batch))
                first, played = first + pairs, played + sum(map(len, batches))
        has_lost = min(margins.values()) < -_CLEAR_LEAD * math.sqrt(played / len(games))
        score = 0.5 + margins.total() / (2 * played)
        return Checked(score > 0.5 and not has_lost, score, played)

    def confirm(self) -> None:
        """Play the result on held-out openings, unless it is just the start."""
        journal, arena = self._journal, self._arena
        if journal.is_finished:
            return
        games = () if journal.is_unchanged else self._held_out
        pairings = [(game, pairing) for game in games for pairing in self._pairings(game)]
        if self._pairs and "heuristic" in journal.header.study:
            game = self._plan.games[0]
            players = self._named("result", journal.result(game)), self._built_in(YARDSTICK, game)
            pairings.append((game, _Pairing(YARDSTICK, *players, self._pairs // 4)))
        with arena.progress("Confirming", 2 * sum(pairing.pairs for _, pairing in pairings)):
            for game, (label, a, b, pairs, compared) in pairings:
                where = "" if game == self._plan.games[0] else f" in {game}"
                batch = Batch(
                    game, a, b, self._held_out[game].first(max(pairs, 1)), self._plan.seed
                )
                match = _result(batch, arena, journal).to_dict()
                event = Measured(events.CONFIRMATION, journal.games, match, batch.identity)
                event.label, event.text = label + where, _against(batch)
                event.is_against_start = label == FROM_START
                if compared:
                    event.compares_with, event.text = (
                        compared + where,
                        f"before tuning, {event.text}",
                    )
                journal.append(event)
        journal.append(events.Confirmed(journal.plan.confirmation_games))

    def _duels(self, candidate: Values, game: Game) -> Iterator[tuple[int, Batch]]:
        """The check's matches, each with the sign of its points for the candidate.

        Both sides play each fixed opponent. For the others they play each other.
        """
        ours, theirs = map(self._plan.tunable.player, (candidate, self._journal.incumbent(game)))
        batch = Batch(game, ours, theirs, self._selection[game], self._plan.seed)
        for opponent in self._plan.conditions.opponents or (SELF,):
            if isinstance(opponent, Fixed):
                yield 1, replace(batch, b=opponent.players[game])
                yield -1, replace(batch, a=theirs, b=opponent.players[game])
            else:
                yield 1, batch

    def _selected(self, batch: Batch, first: int, pairs: int) -> Batch:
        places = np.arange(first, first + pairs) % len(batch.openings)
        return replace(batch, openings=batch.openings[places], first=first)

    def _pairings(self, game: Game) -> Iterator[_Pairing]:
        journal, pairs, noun = self._journal, self._pairs, self._journal.storage.noun
        tuned, start = self._named(f"tuned {noun}", journal.result(game)), self._start(game)
        baseline, named = self._baseline(game), self._plan.conditions.opponents
        opponents = [named[int(key)].players[game] for key in self._plan.players if key != "engine"]  # type: ignore[union-attr]
        if baseline.identity == start.identity:
            yield _Pairing(FROM_START, tuned, baseline, pairs)
        else:
            yield _Pairing(BASELINE, tuned, baseline, pairs)
            yield _Pairing(FROM_START, tuned, start, pairs)
        if journal.has_weights:
            limit: Any = {"limit": deeper(self._plan.limit)}
            yield _Pairing(
                "deeper", replace(tuned, **limit), replace(baseline, **limit), pairs // 5
            )
            met = [player.identity for player in (start, *opponents)]
            strangers = (self._built_in(name, game) for name in _STRANGERS)
            if stranger := next((one for one in strangers if one.identity not in met), None):
                yield _Pairing("new opponent", tuned, stranger, pairs // 2)
        for number, opponent in enumerate(opponents, start=1):
            label, share = f"opponent {number}", pairs // (2 * len(opponents))
            yield _Pairing(label, tuned, opponent, share)
            yield _Pairing(f"before tuning, {label}", start, opponent, share, label)

    def _start(self, game: Game) -> Player:
        return self._named(f"the starting {self._journal.storage.noun}", self._plan.starts[game])

    def _baseline(self, game: Game) -> Player:
        return self._built_in(BASELINE, game) if self._journal.has_weights else self._start(game)

    def _named(self, name: str, values: Values) -> Player:
        return replace(self._plan.tunable.player(values), name=name)

    def _built_in(self, name: str, game: Game) -> Player:
        return SearchPlayer(name, self._plan.limit, preset(name, game))


def _games_at_limit(stage: Stage) -> int:
    """Other games are far cheaper, so they say nothing about what a study can afford."""
    return 0 if stage.depth or stage.optimizer in LEARN_TUPLES else stage.games


def _against(batch: Batch) -> str:
    """The opponent, and who searched how deep: "against winpaths, both at depth 6"."""
    a, b = batch.a, batch.b
    if a.limit and str(b) == f"{b.name} ({a.limit})":
        return f"against {b.name}, both at {a.limit}"
    return f"at {a.limit} against {b}" if a.limit else f"against {b}"


def deeper(limit: Limit) -> Limit:
    if limit.depth:
        return replace(limit, depth=min(limit.depth + 2, MAX_DEPTH))
    return Limit(nodes=limit.nodes and 4 * limit.nodes, time=limit.time and 4 * limit.time)
