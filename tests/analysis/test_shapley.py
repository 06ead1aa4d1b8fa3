import itertools
import math
import shutil
from pathlib import Path

import numpy as np
import pytest

import tuning
from ck_engine import Family, Weights
from tuning.analysis.shapley import design
from tuning.arena.arena import Arena

QUICK = {"games": 400, "pairs": 100, "depth": 1, "progress": False}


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


def test_noise_gets_nothing_and_copies_share_equally():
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
    assert result.shares.elo.sum() == pytest.approx(result.total)
    assert result.interactions.set_index("family").elo_high["one & two"] < 0


def test_the_command_resumes_and_reaches_the_report(ck, small_run, monkeypatch):
    shutil.copytree(small_run.path, "run")
    command = ["ablate", "run", "--shapley", "--family", "gap", "--family", "defense"]
    command += ["--repeats", 2, "--games", 300, "--pairs", 40, "--depth", 1]
    first = ck.json(*command, "--table", "a.tex", "--plot", "a.svg", "--interactions", "b.csv")
    assert sum(row["elo"] for row in first["shares"]) == pytest.approx(first["total"])
    assert [len(row["seeds"]) for row in first["shares"]] == [2, 2]
    assert "gap & defense," in Path("b.csv").read_text()
    monkeypatch.delattr(Arena, "play")
    assert ck.json(*command) == first
    assert "Fair shares" in tuning.write_report("run").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--family", "gap", "--family", "gap.missing1"], "in common"),
        (["--family", "defense.first"], "as a whole"),
        (["--alone"], "neither"),
        (["--interactions", "pairs.doc"], "must end in"),
        (["--repeats", 0], "repeats"),
    ],
)
def test_bad_requests_are_refused(ck, options, message):
    assert message in ck.refuses("ablate", "tuned", "--shapley", *options)
