"""The games that follow tuning: the check, which decides, and the matches that only measure."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ck_engine import Game, Limit, Weights
from ck_engine.evaluation import preset
from ck_engine.players import Player, SearchPlayer
from ck_engine.search import MAX_DEPTH
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.arena.match import Match
from tuning.arena.openings import HELD_OUT, SELECTION, book
from tuning.optimizers.objective import Objective
from tuning.run_journal import RunJournal, Values, are_equal
from tuning.study.plan import Plan
from tuning.study.verdict import AT_START, BASELINE, CHECKPOINT, CONFIRMATION, FROM_START, OPPONENT

_STRANGERS = ("untuned", "in-a-row", "minimax")
# The check plays rounds of this many pairs, until one side leads by this many standard deviations.
_CHECK_PAIRS, _CLEAR_LEAD = 50, 2.5
_CHECK_SHARE, _FEWEST_CHECK_PAIRS, _MOST_CHECK_PAIRS = 0.05, 10, 1000


def measure(
    batch: Batch,
    arena: Arena,
    journal: RunJournal | None,
    purpose: str,
    label: str | None = None,
    **fields: Any,
) -> Match:
    """A batch's result. A run's journal, which the caller has locked, keeps it for next time."""
    if journal is None:
        return arena.match(batch)
    key = {"purpose": purpose, "label": label or batch.identity, "games": journal.games}
    matches = journal.of_kind("match")
    if found := next((entry for entry in matches if key.items() <= entry.items()), None):
        arena.skip(len(batch))
        return Match.from_dict(found["match"])
    identity = batch.identity
    if found := next((entry for entry in matches if entry.get("batch") == identity), None):
        arena.skip(len(batch))
        match = replace(Match.from_dict(found["match"]), a=str(batch.a), b=str(batch.b))
    else:
        match = arena.match(batch)
    journal.append("match", **key, batch=identity, **fields, match=match.to_dict())
    return match


class Confirmation:
    """The opponents and openings by which one study is measured."""

    def __init__(self, plan: Plan, arena: Arena, journal: RunJournal) -> None:
        self._plan, self._arena, self._journal = plan, arena, journal
        self._has_weights = isinstance(plan.start, Weights)
        self._noun = "weights" if self._has_weights else "values"
        self._held_out = {}
        if pairs := plan.confirmation_pairs:
            # An opening length is for tuning. A file, though, is the only source of its openings.
            file = plan.openings if isinstance(plan.openings, str) else None
            for game in plan.games:
                self._held_out[game] = book(game, HELD_OUT, pairs, plan.seed, file, False)
            self._selection = book(plan.games[0], SELECTION, 1000, plan.seed, plan.openings, False)

    def checkpoint(self, values: Values) -> None:
        """Add a point to the learning curve."""
        plan, game = self._plan, self._plan.games[0]
        if not plan.confirmation_pairs:
            return
        label = BASELINE if self._has_weights else FROM_START
        opponent = self._built_in(BASELINE, game) if self._has_weights else self._start
        pairs = plan.confirmation_pairs // 20 if plan.stages else plan.budget // 150
        openings = self._selection.first(min(max(pairs, 20), 1000))
        batch = Batch(game, self._named("checkpoint", values), opponent, openings, plan.seed)
        with self._arena.bar.uncounted():
            measure(batch, self._arena, self._journal, CHECKPOINT, label)

    def check(self) -> None:
        """Go back to the values that the run had before, if the optimizer's result does worse."""
        plan, journal = self._plan, self._journal
        values, before = journal.latest, journal.checked
        if journal.last("check", "done").get("games") == journal.games or are_equal(values, before):
            return
        share = 0 if plan.stages else _CHECK_SHARE  # their games are far cheaper than a check's
        most = max(round(share * plan.budget / 2), plan.confirmation_pairs // 2)
        most = min(max(most, _FEWEST_CHECK_PAIRS), _MOST_CHECK_PAIRS)
        objective = Objective(
            plan.tunable,
            self._arena,
            plan.games,
            2 * most,
            plan.seed,
            plan.opponents,
            plan.openings,
        )
        margin = 0
        with self._arena.progress("Checking", 2 * most):
            while objective.remaining and abs(margin) <= _CLEAR_LEAD * math.sqrt(objective.played):
                pairs = min(_CHECK_PAIRS, objective.remaining // 2)
                # From the end of the book, since the optimizer's own checks began at its start.
                first = len(objective.book(SELECTION)[0]) * len(plan.games) * _MOST_CHECK_PAIRS
                margin += objective.check(values, before, pairs, first - objective.remaining // 2)
        figures = {"score": 0.5 + margin / (2 * objective.played), "check_games": objective.played}
        # Stages start from the best weights there are, so a lead that could be luck is too little.
        is_first = plan.stages and are_equal(before, journal.origin)
        is_kept = margin >= (math.sqrt(objective.played) if is_first else 0)
        journal.append("check", games=journal.games, kept=is_kept, **figures)

    def confirm(self) -> None:
        """Play the result on held-out openings, unless it is just the start."""
        journal = self._journal
        if journal.is_finished:
            return
        values = journal.latest
        batches = {} if are_equal(values, journal.start) else dict(self._batches(values))
        with self._arena.progress("Confirming", sum(map(len, batches.values()))):
            for label, batch in batches.items():
                text = (AT_START if batch.a.name == self._start.name else "") + _against(batch)
                measure(batch, self._arena, journal, CONFIRMATION, label, text=text)
        journal.append("done", games=journal.games)

    @property
    def _start(self) -> Player:
        return self._named(f"the starting {self._noun}", self._journal.start)

    def _batches(self, values: Values) -> Iterator[tuple[str, Batch]]:
        tuned = self._named(f"tuned {self._noun}", values)
        for number, (game, openings) in enumerate(self._held_out.items()):
            where = f" in {game}" if number else ""
            for label, a, b, pairs in self._pairings(tuned, game):
                chosen = openings.first(max(pairs, 1))
                yield label + where, Batch(game, a, b, chosen, self._plan.seed)

    def _pairings(self, tuned: Player, game: Game) -> Iterator[tuple[str, Player, Player, int]]:
        """The label, players and pairs of each match."""
        pairs, opponents = self._plan.confirmation_pairs, self._plan.fixed_opponents
        start = self._start
        if self._has_weights:
            baseline, limit = self._built_in(BASELINE, game), deeper(self._plan.limit)
            if baseline.identity == start.identity:
                yield FROM_START, tuned, baseline, pairs
            else:
                yield BASELINE, tuned, baseline, pairs
                yield FROM_START, tuned, start, pairs
            yield (
                "deeper",
                replace(tuned, limit=limit),
                replace(baseline, limit=limit),
                pairs // 5,
            )
            met = [player.identity for player in (start, *opponents)]
            strangers = (self._built_in(name, game) for name in (*_STRANGERS, "tuned"))
            if stranger := next((one for one in strangers if one.identity not in met), None):
                yield "new opponent", tuned, stranger, pairs // 2
        else:
            yield FROM_START, tuned, start, pairs
        for number, opponent in enumerate(opponents, start=1):
            share = pairs // (2 * len(opponents))
            yield f"{OPPONENT} {number}", tuned, opponent, share
            yield f"{AT_START}{OPPONENT} {number}", start, opponent, share

    def _named(self, name: str, values: Values) -> Player:
        return replace(self._plan.tunable.player(values), name=name)

    def _built_in(self, name: str, game: Game) -> Player:
        return SearchPlayer(name, self._plan.limit, preset(name, game))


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
