import itertools
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import tuning
from ck_engine import Family, Weights
from tuning.analysis.shapley import design
from tuning.analysis.submodels import Submodels
from tuning.arena.arena import Arena
from tuning.arena.batch import Batch
from tuning.stats.estimate import Estimate
from tuning.table import Table

QUICK = {"games": 400, "pairs": 100, "depth": 1, "progress": False}


@pytest.fixture
def models(monkeypatch):
    """Each subset of the families that is fitted, with its weights."""
    fit, fitted = Submodels.of, []

    def of(submodels, subset):
        fitted.append((tuple(subset), fit(submodels, subset)))
        return fitted[-1][1]

    monkeypatch.setattr(Submodels, "of", of)
    return fitted


def by_every_order(value, count):
    shares = np.zeros(count)
    for order in itertools.permutations(range(count)):
        members = np.zeros(count, bool)
        for family in order:
            shares[family] -= value(members)
            members[family] = True
            shares[family] += value(members)
    return shares / math.factorial(count)


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_shares_are_the_average_gain_over_every_order(count):
    values = np.random.default_rng(0).normal(size=2**count)
    values -= values[-1]

    def value(members):
        return values[members @ (1 << np.arange(count))]

    subsets, to_shares, _ = design(count, np.random.default_rng(0))
    assert to_shares @ value(subsets) == pytest.approx(by_every_order(value, count))


def test_a_sample_of_subsets_finds_planted_pairs():
    subsets, to_shares, to_pairs = design(11, np.random.default_rng(0))
    either, both = subsets[:, 0] | subsets[:, 1], subsets[:, 2] & subsets[:, 3]
    values = 100 * either + 40 * both + 7 * subsets[:, 4] - 147
    assert len(subsets) < 400
    assert to_shares @ values == pytest.approx([50, 50, 20, 20, 7] + [0] * 6, abs=1e-6)
    pairs = dict(zip(itertools.combinations(range(11), 2), to_pairs @ values, strict=True))
    assert {pair: round(elo) for pair, elo in pairs.items() if round(elo)} == {
        (0, 1): -100,
        (2, 3): 40,
    }


@pytest.mark.slow
def test_noise_gets_nothing_and_copies_share_equally(models):
    def hot(view):
        yield view.lines.feature("near", view.lines.missing == 2)
        yield view.lines.feature("hot", view.lines.missing == 1)

    def noise(view):
        squares = view.squares
        yield squares.feature("hash", np.random.default_rng(view.first).normal(size=len(squares)))

    custom = [Family("one", hot), Family("two", hot), Family("noise", noise)]
    weights = Weights("connect4", custom=custom)
    result = tuning.shapley(weights, ["one", "two", "noise"], repeats=4, **QUICK | {"pairs": 200})
    one, two, nothing = result.shares.itertuples()
    assert nothing.elo_low < 0 < nothing.elo_high
    assert abs(one.elo - two.elo) < one.elo_error < one.elo
    # What is shared out is what each seed's whole model gains over win paths, in other matches.
    wholes = [model for subset, model in models if all(subset)]
    gains = [
        tuning.play_match(whole, "winpaths", pairs=200, depth=1, seed=9).elo for whole in wholes
    ]
    assert result.total == pytest.approx(np.mean(gains), abs=50)
    assert one.elo + two.elo == pytest.approx(np.mean(gains), abs=50)
    assert result.interactions.set_index("family").elo_high["one & two"] < 0


@pytest.mark.slow
def test_the_command_resumes_and_reaches_the_report(ck, small_run, models, monkeypatch, caplog):
    def spy(arena, batches, *more, **options):
        results = play(arena, batches, *more, **options)
        for batch, played in zip(batches, results, strict=True):
            if batch.a.name == "subset":
                (subset,) = (subset for subset, model in models if model is batch.a.weights)
                elos[batch.seed][subset] = tuning.Pentanomial(played.pair_counts()).elo
        return results

    play, elos = Arena.play, [{(True, True): 0}, {(True, True): 0}]
    monkeypatch.setattr(Arena, "play", spy)
    shutil.copytree(small_run.path, "run")
    command = ["ablate", "run", "--shapley", "--family", "gap", "--family", "defense"]
    command += ["--repeats", 2, "--games", 300, "--pairs", 40, "--depth", 1]
    first = ck.json(*command, "--table", "a.tex", "--plot", "a.svg", "--interactions", "b.csv")
    assert [row["family"] for row in first["shares"]] == ["gap", "defense"]
    for seed, elo_of in enumerate(elos):
        expected = by_every_order(lambda members, elo_of=elo_of: elo_of[tuple(members)], 2)
        assert [row["seeds"][seed] for row in first["shares"]] == pytest.approx(expected)
    assert "gap & defense," in Path("b.csv").read_text()
    assert "Fair shares" in Path(ck.json("report", "run")["path"]).read_text(encoding="utf-8")
    monkeypatch.delattr(Batch, "play")
    assert ck.json(*command) == first
    assert caplog.text.count("Played no games") == 1


@pytest.mark.slow
def test_seeds_that_agree_by_luck_claim_no_more_than_their_games():
    """A match of 40 pairs has an error of about 70 Elo, and a pair's term adds up several."""
    families = ["paths", "gap", "odd_even", "runs"]
    result = tuning.shapley("untuned", families, repeats=3, **QUICK | {"pairs": 40})
    assert result.interactions.elo_error.min() > 25
    assert result.shares.elo_error.min() > 12


def test_the_lists_of_pairs_go_by_size_and_say_so():
    elos = {"a & b": (-8, 5.5), "a & c": (-66, 70), "b & c": (-46, 50), "c & d": (30, 9)}
    rows = [{"family": name, **Estimate.around(*elo).row()} for name, elo in elos.items()]
    text = str(tuning.Shares(Table(rows[-1:]), Table(rows), Table()))
    overlap, need = text.split("Overlap most")[1].split("Need each other most")
    assert re.findall(r"(. & .) .* (yes|no)", overlap) == [
        ("a & c", "no"),
        ("b & c", "no"),
        ("a & b", "yes"),
    ]
    assert "c & d" in need
    assert "up to 8" not in need
    many = Table([rows[0] | {"family": f"a & {number}"} for number in range(9)])
    assert "by size alone, up to 8" in str(tuning.Shares(Table(rows[-1:]), many, Table()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--family", "gap", "--family", "gap.missing1"], "in common"),
        (["--family", "defense.first"], "as a whole"),
        (["--alone"], "cannot be combined"),
        (["--interactions", "pairs.doc"], "must end in"),
        (["--repeats", 0], "repeats"),
    ],
)
def test_bad_requests_are_refused(ck, options, message):
    assert message in ck.refuses("ablate", "tuned", "--shapley", *options)
