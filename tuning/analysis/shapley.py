"""Fair shares: each family's gain, averaged over the orders in which families could be added.

A model is win paths plus a subset of the families, refitted. Its value is its Elo against the
model that has them all. Shares come from regressing those values on the families and their pairs,
under Shapley's kernel (Lundberg and Lee's KernelSHAP; with pairs, Tsai and others' Faith-Shap).
Over all subsets that gives Shapley's values exactly, and beyond seven families it takes a sample.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ck_engine import Game, InputError, Weights, __version__
from ck_engine.errors import quoted
from ck_engine.evaluation import DEFENSE, TUPLES, Floats, is_defensive, is_tuple
from ck_engine.players import SearchPlayer, weights_identity
from tuning.analysis.comparisons import Conditions, record_of
from tuning.analysis.groups import Names, families_of, named_groups, tunable_names
from tuning.analysis.retuning import (
    EVERY_NOISE,
    ONE_SEED,
    budget_of,
    digest_of,
    home_of,
    over_seeds,
    seeds_of,
)
from tuning.analysis.saved import save_table
from tuning.analysis.subject import Source, Subject, subject_of
from tuning.analysis.submodels import Submodels
from tuning.arena.batch import Batch
from tuning.arena.openings import book
from tuning.fit.positions import Flags
from tuning.stats.elo import Pentanomial
from tuning.table import Table, format_table

PAIR_JOINER = " & "
MAX_FAMILIES = 24
_SUBSETS_OF_A_SIZE = 36
_FEWEST_PAIRS = 40  # the Elo of a shorter match is biased away from zero
_MODELS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Shares:
    """`shares` has a row for each family, and they add up to `total`: the gain over win paths.

    `interactions` has a row for each pair: what the two gain together, beyond their gains apart.
    It is negative if they overlap, and positive if they need each other.

    >>> result = shapley("untuned", ["gap", "odd_even"], games=300, repeats=2, pairs=50, depth=1)
    >>> list(result.interactions.family)
    ['gap & odd_even']
    """

    shares: Table
    interactions: Table
    total: float
    total_error: float

    def __str__(self) -> str:
        pairs = self.interactions
        clear = pairs[(pairs.elo_low > 0) | (pairs.elo_high < 0)].sort_values("elo")
        lines = [format_table(self.shares.sort_values("elo", ascending=False))]
        for heading, rows in (
            ("Overlap most (together they gain less than apart)", clear[clear.elo < 0]),
            ("Need each other most (together they gain more)", clear[clear.elo > 0][::-1]),
        ):
            shown = rows[["family", "elo", "elo_error"]].head(8)
            shown.title, shown.conditions, shown.notes = f"{heading}:", {}, []
            lines.append(format_table(shown) if len(shown) else f"{heading}: none measurably.")
        return "\n\n".join(lines if pairs.elo_error.notna().any() else lines[:1])

    __repr__ = __str__


def shapley(
    source: Source,
    groups: Sequence[str] | None = None,
    *,
    repeats: int | None = None,
    games: int | None = None,
    game: Game | str | None = None,
    depth: int | None = None,
    nodes: int | None = None,
    time: float | None = None,
    **options: Any,
) -> Shares:
    """Share the gain over win paths out among the families, or among `groups` as `ablate` has them.

    Each of `repeats` seeds (5 by default) plays `games` games of its own to fit on. `options` are
    those of `sweep`; `pairs` is the length of the longest match.

    >>> result = shapley("untuned", ["gap", "odd_even"], games=300, repeats=2, pairs=50, depth=1)
    >>> round(float(result.shares.elo.sum() - result.total), 6) == 0
    True
    """
    subject, conditions = subject_of(source, game, depth, nodes, time), Conditions(**options)
    conditions.check(subject.game)
    chosen, budget = _groups(subject, groups), budget_of(subject, games)
    seeds = seeds_of(subject, conditions, repeats)
    with home_of(subject) as home:
        results = [_one_seed(subject, chosen, budget, seed, home, conditions) for seed in seeds]

    def rows(names: Sequence[str], key: str) -> pd.DataFrame:
        by_seed = zip(*(it[key] for it in results), strict=True)
        listed = [
            {"family": it, **over_seeds(elos)} for it, elos in zip(names, by_seed, strict=True)
        ]
        return pd.DataFrame(listed, columns=["family", *over_seeds([0.0])])

    total = pd.Series(over_seeds([sum(it["shares"]) for it in results]))
    error = f" +- {total.elo_error:.0f}" if len(seeds) > 1 else ""
    notes = [
        EVERY_NOISE if error else ONE_SEED,
        *_caveats(subject, chosen),
    ]
    facts = subject.conditions | {
        "openings": results[0]["openings"],
        "games_to_fit_each_seed": budget,
        "games": sum(it["games"] for it in results),
        "seeds": seeds,
    }
    shares = Table.of(
        rows(list(chosen), "shares"),
        "Fair shares of the gain over win paths",
        [f"The shares add up to {total.elo:+.0f}{error} logistic Elo.", *notes],
        **facts,
    )
    pairs = [PAIR_JOINER.join(pair) for pair in itertools.combinations(chosen, 2)]
    interactions = Table.of(
        rows(pairs, "interactions"),
        "What two families gain together, beyond their gains apart",
        ["Negative: they overlap. Positive: they need each other.", *notes],
        **facts,
        families=list(chosen),
    )
    save_table(subject, shares, merge=False)
    if pairs:
        save_table(subject, interactions, merge=False)
    return Shares(shares, interactions, float(total.elo), float(total.elo_error))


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


def _groups(subject: Subject, groups: Sequence[str] | None) -> dict[str, Names]:
    weights = subject.game_weights
    names = [name for name in tunable_names(subject) if name in weights]
    chosen = named_groups(weights, groups or families_of(names))
    if not groups:
        chosen = {family: members.intersection(names) for family, members in chosen.items()}
    if not 1 <= len(chosen) <= MAX_FAMILIES:
        raise InputError(
            f"shares are for 1 to {MAX_FAMILIES} families, not {len(chosen)}; name some, or join "
            "them with +"
        )
    for (one, members), (other, others) in itertools.combinations(chosen.items(), 2):
        if members & others:
            raise InputError(f"{quoted(one)} and {quoted(other)} have weights in common")
    for family in (DEFENSE, TUPLES):
        whole = {name for name in weights if name.startswith(f"{family}.")}
        if any(members & whole and not members >= whole for members in chosen.values()):
            raise InputError(f"{family} gets one share as a whole; name the family, not a part")
    return chosen


def _caveats(subject: Subject, chosen: dict[str, Names]) -> list[str]:
    names, notes = frozenset().union(*chosen.values()), list(subject.notes)
    if any(map(is_defensive, names)):
        notes.append("Each seed tunes the two defensive factors once, with all the families.")
    if any(map(is_tuple, names)):
        notes.append(
            "Tuples keep their weights up to one refitted factor, so the luck of their own "
            "training is in no interval."
        )
    study = subject.run.study if subject.run else None
    if study and (study.frozen or study.bounds or study.opponents):
        notes.append("The refits ignore the study's frozen weights, bounds and opponents.")
    return notes


def _one_seed(
    subject: Subject,
    chosen: dict[str, Names],
    budget: int,
    seed: int,
    home: Path,
    conditions: Conditions,
) -> dict[str, Any]:
    """Fit and measure every subset, unless an earlier call has left the result."""
    weights, limit = subject.game_weights, subject.search_limit
    openings = book(
        subject.game, None, conditions.pairs, seed, conditions.openings, conditions.progress
    )
    settings = __version__, str(subject.game), str(limit), budget, seed, openings.moves.tobytes()
    model = [sorted(it) for it in chosen.values()], weights_identity(weights)
    label = digest_of(settings, model)
    with record_of(subject.run) as journal:
        for entry in journal.of_kind("shares") if journal else ():
            if entry["label"] == label:
                return entry["result"]

    random = np.random.default_rng(seed)
    subsets, to_shares, to_interactions = design(len(chosen), random)
    models = Submodels(weights, list(chosen.values()), limit, budget, seed, home, conditions)
    whole = SearchPlayer("all families", limit, models.of(np.ones(len(chosen), bool)))
    # A match is as long as its result matters to the shares, which makes their errors smallest.
    influence = np.linalg.norm(to_shares, axis=0)
    lengths = np.rint(len(openings) * influence / influence.max())
    lengths = np.minimum(np.maximum(lengths, _FEWEST_PAIRS), len(openings)).astype(int)

    def batch_of(variant: Weights, pairs: int) -> Batch:
        chosen = openings[random.permutation(len(openings))[:pairs]]
        return Batch(subject.game, SearchPlayer("subset", limit, variant), whole, chosen, seed)

    elos: list[float] = []
    batches = (batch_of(models.of(it), pairs) for it, pairs in zip(subsets, lengths, strict=True))
    games = 2 * int(lengths.sum())
    with conditions.arena() as arena, arena.progress(f"Sharing out (seed {seed})", games):
        while some := list(itertools.islice(batches, _MODELS_AT_ONCE)):
            elos += [Pentanomial(it.pair_counts()).elo for it in arena.play(some)]
    result = {
        "shares": (to_shares @ elos).tolist(),
        "interactions": (to_interactions @ elos).tolist(),
        "games": games,
        "openings": openings.description,
    }
    with record_of(subject.run) as journal:
        if journal:
            journal.append("shares", label=label, result=result)
    return result
