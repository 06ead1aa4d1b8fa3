"""Fair shares: each family's gain, averaged over the orders in which families could be added.

A model is win paths plus a subset of the families, refitted. Its value is its Elo against the
model that has them all. Shares come from regressing those values on the families and their pairs,
under Shapley's kernel (Lundberg and Lee's KernelSHAP; with pairs, Tsai and others' Faith-Shap).
Over all subsets that gives Shapley's values exactly, and beyond seven families it takes a sample.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ck_engine import InputError, __version__
from ck_engine.errors import quoted
from ck_engine.evaluation import DEFENSE, TUPLES, Floats, is_defensive, is_tuple
from ck_engine.players import short_hash
from tuning.analysis.groups import Names, families_of, named_groups, tunable_names
from tuning.analysis.measuring import (
    Experiment,
    Workload,
    analysis_of,
    seeds_note,
    seeds_row,
)
from tuning.analysis.source import GameChoice, SourceLike, Subject, open_each
from tuning.analysis.submodels import Submodels
from tuning.arena.batch import Batch
from tuning.fit.positions import Flags
from tuning.journal.events import SubsetsPlayed
from tuning.stats.elo import Pentanomial
from tuning.stats.estimate import Estimate
from tuning.table import Table
from tuning.table.conditions import INTERACTIONS, SHARES, series_names
from tuning.table.formats import as_html

PAIR_JOINER = " & "
MAX_FAMILIES = 24
_SUBSETS_OF_A_SIZE = 36
_FEWEST_PAIRS = 40  # the Elo of a shorter match is biased away from zero
_MODELS_AT_ONCE = 32
_PAIRS_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Shares:
    """`shares` has a row for each family. They add up to `total`, the gain over `winpaths`.

    `interactions` has a row for each pair: what the two gain together, beyond their gains apart.
    It is negative if they overlap, and positive if they need each other. `totals` has the gain on
    each board at each limit.

    >>> result = shapley("untuned", ["gap", "odd_even"], games=300, repeats=2, pairs=50, depth=1)
    >>> list(result.interactions.family)
    ['gap & odd_even']
    """

    shares: Table
    interactions: Table
    totals: Table

    @property
    def total(self) -> float:
        return self._only("elo")

    @property
    def total_error(self) -> float:
        return self._only("elo_error")

    def _only(self, column: str) -> float:
        if len(self.totals) > 1:
            raise InputError("each board and limit has a total of its own; see `totals`")
        return float(self.totals[column].iloc[0])

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {name: table.records() for name, table in vars(self).items()}
        total, *others = document["totals"]
        return document | (
            {} if others else {"total": total["elo"], "total_error": total["elo_error"]}
        )

    def __str__(self) -> str:
        tables, notes = self._summary()
        return "\n\n".join([*(table.text() for table in tables), *notes])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        tables, notes = self._summary()
        return "".join([*map(as_html, tables), *(f"<p>{note}</p>" for note in notes)])

    def _summary(self) -> tuple[list[Table], list[str]]:
        tables, notes = [self.shares.in_order()], []
        pairs = pd.DataFrame(self.interactions).dropna(subset="elo_error").sort_values("elo")
        is_clear = np.where((pairs.elo_low > 0) | (pairs.elo_high < 0), "yes", "no")
        where = series_names(pairs, "family")
        pairs = Table(pairs[["family", "elo", "elo_error"]]).assign(clear=is_clear, where=where)
        for title, rows in (
            ("Overlap most (together they gain less than apart):", pairs[pairs.elo < 0]),
            ("Need each other most (together they gain more):", pairs[pairs.elo > 0][::-1]),
        ):
            rows.title = title
            tables += [rows.head(_PAIRS_SHOWN)] if len(rows) else []
        if max((pairs.elo < 0).sum(), (pairs.elo > 0).sum()) > _PAIRS_SHOWN:
            notes.append(f"The lists are chosen by size alone, up to {_PAIRS_SHOWN} of each sign.")
        if len(pairs):
            notes.append(
                "A pair is clear if its 95% interval leaves out zero, as 1 in 20 does by luck."
            )
        return tables, notes


def shapley(
    source: SourceLike,
    groups: Sequence[str] | None = None,
    *,
    repeats: int | None = None,
    games: int | None = None,
    game: GameChoice = None,
    depth: int | Iterable[int] | None = None,
    nodes: int | Iterable[int] | None = None,
    time: float | Iterable[float] | None = None,
    **options: Any,
) -> Shares:
    """Give each family its fair share (Shapley value) of the Elo gained over `winpaths`.

    `groups`, written as for `ablate`, replaces the families. Each of `repeats` seeds (5 by default)
    plays `games` games of its own to fit on. The boards, limits and `options` are as in `ablate`;
    `pairs` is the length of the longest match.

    >>> result = shapley("untuned", ["gap", "odd_even"], games=300, repeats=2, pairs=50, depth=1)
    >>> list(result.shares.family)
    ['gap', 'odd_even']
    """
    subjects = open_each(source, game, depth, nodes, time)
    with analysis_of(subjects[0].name, subjects[0].run, **options) as analysis:
        budget, seeds, jobs = analysis.budget(games), analysis.seeds(repeats), []
        for subject in subjects:
            chosen = _groups(subject, groups)
            to_shares = design(len(chosen), np.random.default_rng(0))[1]
            each = budget + 2 * int(_lengths(to_shares, analysis.pairs).sum())
            tables = partial(_shared_out, analysis, subject, chosen, budget, seeds)
            jobs.append(Workload(subject, len(seeds) * each, len(seeds) * budget, tables))
        return Shares(*analysis.do(jobs))


def _shared_out(
    analysis: Experiment, source: Subject, chosen: dict[str, Names], budget: int, seeds: list[int]
) -> list[Table]:
    """The shares, the interactions and the total on one board at one limit."""
    results = [_one_seed(analysis, source, chosen, budget, seed) for seed in seeds]
    total = Estimate.across_seeds([result.total for result in results])

    def table(
        names: Iterable[str], by_seed: list[list[Estimate]], measure: str, *notes: str
    ) -> Table:
        rows = [
            {"family": name, **seeds_row(elos)} for name, *elos in zip(names, *by_seed, strict=True)
        ]
        return analysis.table(
            pd.DataFrame(rows, columns=["family", *seeds_row([total])]),
            measure,
            "",
            [seeds_note(seeds), *_caveats(source, chosen), *notes],
            **analysis.conditions(source, seeds),
            games_to_fit_each_seed=budget,
            games_to_measure_each_condition=sum(result.games for result in results),
        )

    amount = f"{total.value:+.0f}" + (f" +- {total.error:.0f}" if len(seeds) > 1 else "")
    note = f"The shares of {source.name} add up to {amount} on {source.game} at {source.limit}."
    pairs = map(PAIR_JOINER.join, itertools.combinations(chosen, 2))
    shares = table(chosen, [result.shares for result in results], SHARES, note)
    interactions = table(pairs, [result.interactions for result in results], INTERACTIONS)
    analysis.save(shares)
    analysis.save(interactions)
    totals = table(["all"], [[result.total] for result in results], "The gain over win paths")
    return [shares, interactions, totals]


def _lengths(to_shares: Floats, most: int) -> NDArray[np.int64]:
    """A match is as long as its result matters to the shares, which makes their errors smallest."""
    influence = np.linalg.norm(to_shares, axis=0)
    lengths = np.rint(most * influence / influence.max())
    return np.minimum(np.maximum(lengths, _FEWEST_PAIRS), most).astype(int)


def design(count: int, random: np.random.Generator) -> tuple[Flags, Floats, Floats]:
    """The subsets to measure, and two matrices that turn their values into shares and pairs' terms.

    The first subset is empty. The whole set is left out, since its value is zero.
    """
    subsets, kernel = [np.zeros(count, bool)], [0.0]
    for size in range(1, count // 2 + 1):
        some = _subsets(count, size, max(_SUBSETS_OF_A_SIZE, 3 * count), random)
        # A subset goes with its complement, which cancels most of the error of sampling.
        both = np.unique(np.vstack([some, ~some]), axis=0)
        sizes = len({size, count - size})
        subsets += list(both)
        kernel += [sizes / (size * (count - size) * len(both))] * len(both)
    members = np.array(subsets)
    first, second = np.triu_indices(count, 1)
    terms = np.hstack([members, members[:, first] & members[:, second]]).astype(float)
    weighted, ones = terms.T * kernel, np.ones((1, terms.shape[1]))
    # Fit each value less the empty set's, under the constraint that the terms add up to the total.
    gains = np.eye(len(members))
    gains[:, 0] -= 1
    total = -np.eye(1, len(members))
    system = np.block([[weighted @ terms, ones.T], [ones, np.zeros((1, 1))]])
    solution = np.linalg.solve(system, np.vstack([weighted @ gains, total]))
    shares, interactions = solution[:count], solution[count:-1]
    for family in (first, second):
        np.add.at(shares, family, interactions / 2)
    return members, shares, interactions


def _subsets(count: int, size: int, most: int, random: np.random.Generator) -> Flags:
    if math.comb(count, size) <= most:
        chosen = list(itertools.combinations(range(count), size))
    else:
        draws = most // 2 if 2 * size == count else most
        chosen = [tuple(random.permutation(count)[:size]) for _ in range(draws)]
    return np.array([np.isin(np.arange(count), members) for members in chosen])


def _groups(source: Subject, groups: Sequence[str] | None) -> dict[str, Names]:
    weights = source.game_weights
    names = [name for name in tunable_names(source) if name in weights]
    chosen = named_groups(weights, groups or families_of(names))
    if not groups:
        chosen = {family: members.intersection(names) for family, members in chosen.items()}
    if not 1 <= len(chosen) <= MAX_FAMILIES:
        raise InputError(
            f"shares are for 1 to {MAX_FAMILIES} families, not {len(chosen)}; name some with "
            "--family, or join several with +"
        )
    for (one, members), (other, others) in itertools.combinations(chosen.items(), 2):
        if members & others:
            raise InputError(f"{quoted(one)} and {quoted(other)} have weights in common")
    for family in (DEFENSE, TUPLES):
        whole = {name for name in weights if name.startswith(f"{family}.")}
        if any(members & whole and not members >= whole for members in chosen.values()):
            raise InputError(f"{family} gets one share as a whole; name the family, not a part")
    return chosen


def _caveats(source: Subject, chosen: dict[str, Names]) -> list[str]:
    names, notes = frozenset().union(*chosen.values()), []
    if any(map(is_defensive, names)):
        notes.append("Each seed tunes the two defensive factors once, with all the families.")
    if any(map(is_tuple, names)):
        notes.append(
            "Tuples keep their weights up to one refitted factor, so the luck of their own "
            "training is in no interval."
        )
    study = source.run.study if source.run else None
    if study and (study.frozen or study.bounds or study.opponents):
        notes.append("The refits ignore the study's frozen weights, bounds and opponents.")
    return notes


class _Seed(NamedTuple):
    """What one seed measured, with the noise of its matches."""

    shares: list[Estimate]
    interactions: list[Estimate]
    total: Estimate
    games: int


def _one_seed(
    analysis: Experiment, source: Subject, chosen: dict[str, Names], budget: int, seed: int
) -> _Seed:
    """Fit and play every subset, unless an earlier call has left their results."""
    random, openings = np.random.default_rng(seed), analysis.book(source.game, seed)
    subsets, to_shares, to_interactions = design(len(chosen), random)
    lengths = _lengths(to_shares, len(openings))
    games, groups = 2 * int(lengths.sum()), [sorted(group) for group in chosen.values()]
    settings = __version__, str(source.game), budget, seed, openings.moves.tobytes()
    label = short_hash(settings, groups, source.player(source.game_weights).identity)
    if counts := analysis.journal and analysis.journal.subsets.get(label):
        analysis.arena.skip(games)
    else:
        models = Submodels(analysis, source, list(chosen.values()), budget, seed)
        whole = source.player(models.of(np.ones(len(chosen), bool)), "all families")
        players = (source.player(models.of(subset), "subset") for subset in subsets)
        books = (openings[random.permutation(len(openings))[:pairs]] for pairs in lengths)
        batches = (
            Batch(source.game, player, whole, own, seed)
            for player, own in zip(players, books, strict=True)
        )
        counts = []
        with analysis.arena.progress(f"Sharing out (seed {seed})", games):
            while some := list(itertools.islice(batches, _MODELS_AT_ONCE)):
                counts += [played.pair_counts() for played in analysis.arena.play(some)]
        if analysis.journal:
            analysis.journal.append(SubsetsPlayed(label, counts))
    elos = [Pentanomial(match).estimate for match in counts]
    total = Estimate.around(-elos[0].value, elos[0].error)
    return _Seed(_sums(to_shares, elos), _sums(to_interactions, elos), total, games)


def _sums(factors: Floats, elos: list[Estimate]) -> list[Estimate]:
    """For each row of `factors`, that weighted sum of independent matches."""
    values = factors @ [elo.value for elo in elos]
    errors = np.linalg.norm(factors * [elo.error for elo in elos], axis=1)
    return list(map(Estimate.around, values, errors))
