import csv
import itertools
import math

import numpy as np
import pytest

from ck_engine import InputError
from tuning import Pentanomial, Sprt, Trinomial, play_match
from tuning.stats.elo import SCORES, elo_of
from tuning.stats.estimate import Estimate
from tuning.stats.ratings import find_cycles, fit_ratings


def assert_as_printed(counts, test=None, **printed):
    result = Pentanomial(counts)
    found = {"elo": result.elo, "error": result.fishtest_error, "nelo": result.nelo}
    found |= {"los": 100 * (result.fishtest_los or 0), "llr": test and test.llr(result)}
    for key, text in printed.items():
        # The one all-wins result was published from an approximate solver.
        slack = 0.03 if text == "111.82" else 0.51 * 10 ** -len(text.partition(".")[2])
        assert not text or found[key] == pytest.approx(float(text), abs=slack), key


@pytest.mark.parametrize(
    ("counts", "printed"),
    [
        # Printed by fishtest, in Stockfish's commits a12dc6cc1, 5f3dcb92e and 154e7afed.
        ((143, 6697, 14452, 6415, 164), "-1.50 1.5 -2.95 2.3"),
        ((0, 87, 4819, 94, 0), "0.24 0.9 1.81 69.9"),
        ((94, 1537, 13098, 29771, 5500), "143.26 1.2 281.70 100.0"),
        # Printed by fastchess, in its own tracker and in that of the engine Cinder.
        ((30, 6, 18, 0, 6), "-168.40 73.37 -170.08 0.00"),
        ((0, 0, 7, 1, 0), "21.74 40.15 92.86 85.75"),
        ((244, 1980, 3630, 2067, 263), "2.65 3.24 4.36 94.56"),
    ],
)
def test_published_elo(counts, printed):
    figures = zip(("elo", "error", "nelo", "los"), printed.split(), strict=True)
    assert_as_printed(counts, **dict(figures))


@pytest.mark.parametrize(
    ("counts", "test", "llr"),
    [
        # Printed by fishtest, for changes to Stockfish.
        ((81, 3695, 8408, 3914, 126), Sprt(0, 2), "2.95"),
        ((56, 1621, 3800, 1419, 40), Sprt(0, 2), "-2.94"),
        ((0, 402, 2123, 619, 0), Sprt(0.5, 2.5), "2.94"),
        ((13, 1176, 17184, 1178, 21), Sprt(0.25, 1.25, "logistic"), "-3.00"),
        # Printed by OpenBench, for changes to PlentyChess and Viridithas.
        ((214, 8992, 19871, 9102, 235), Sprt(0, 2.5), "0.16"),
        ((189, 845, 1540, 899, 214), Sprt(-5, 0), "2.98"),
    ],
)
def test_published_sequential_tests(counts, test, llr):
    assert_as_printed(counts, test, llr=llr)


def test_more_published_matches(ground_truth):
    with (ground_truth / "published_matches.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        counts = [int(row[key]) for key in ("ll", "ld", "dd_wl", "wd", "ww")]
        test = row["llr"] and Sprt(float(row["elo0"]), float(row["elo1"]), row["model"])
        # OpenBench prints the longer arm of the interval instead.
        error = "" if row["source"].startswith("openbench") else row["elo_err95"]
        figures = {key: row[key] for key in ("elo", "nelo", "los", "llr")}
        assert_as_printed(counts, test, error=error, **figures)


@pytest.mark.parametrize(
    ("counts", "bounds", "llr", "decision"),
    [
        ((1, 3, 32, 87, 164), (0, 3), 2.93, None),
        ((72, 10, 0, 0, 0), (-1000, -500), -2.97, "H0"),
        ((0, 0, 689, 0, 0), (0, 40), -18.02, "H0"),
        ((144, 3, 1, 0, 0), (-1500, -500), -6.72, "H0"),
    ],
)
def test_lopsided_sequential_tests(ck, counts, bounds, llr, decision):
    found = ck.json("stats", *counts, "--sprt", *bounds)
    assert (round(found["llr"], 2), found["decision"]) == (llr, decision)


@pytest.mark.parametrize(
    "counts",
    [(0, 0, 0, 0, 50), (50, 0, 0, 0, 0), (0, 0, 50, 0, 0), (0, 0, 0, 1, 0), (1, 0, 0, 0, 1)],
)
def test_degenerate_matches_stay_finite(ck, counts):
    found = ck.json("stats", *counts, "--sprt", 0, 5)
    assert all(math.isfinite(found[key]) for key in ("elo", "elo_error", "nelo", "los", "llr"))
    assert found["elo_error"] > 0


@pytest.mark.parametrize("law", [(0.1, 0.2, 0.4, 0.2, 0.1), (0.02, 0.03, 0.25, 0.15, 0.55)])
def test_intervals_cover_95_percent(law):
    truth = elo_of(np.dot(law, SCORES))
    intervals = [
        Pentanomial(counts).interval
        for counts in np.random.default_rng(0).multinomial(300, law, 3000)
    ]
    assert 0.93 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.97


@pytest.mark.parametrize("pairs", [3, 10, 30])
@pytest.mark.parametrize("law", [(0.09, 0, 0.42, 0, 0.49), (0.003, 0.08, 0.66, 0.235, 0.022)])
def test_small_matches_seldom_miss_the_truth(law, pairs):
    truth, draws = (
        elo_of(np.dot(law, SCORES)),
        np.random.default_rng(0).multinomial(pairs, law, 2000),
    )
    intervals = [Pentanomial(counts).interval for counts in draws]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.95


def test_four_pairs_prove_nothing(ck):
    found = ck.json("stats", 0, 0, 0, 3, 1)
    assert found["elo_low"] < 0 < found["elo_high"] < 2 * found["elo_error"]
    assert found["los"] < 0.95


def test_a_small_match_has_one_error_and_only_ck_stats_adds_fishtests(ck):
    match = play_match("tuned", "winpaths", pairs=12, depth=2)
    low, high = match.stats.interval
    stats = ck.json("stats", *match.pentanomial)
    errors = match.to_dict()["elo_error"], match.table().elo_error[0], stats["elo_error"]
    assert set(errors) == {match.elo_error} == {(high - low) / 2}
    assert stats["fishtest_error"] < 0.9 * stats["elo_error"]
    assert "ishtest" not in f"{match} {match.to_dict()}"
    assert "prints +- 73.37" in ck("stats", 30, 6, 18, 0, 6).out


def test_the_likelihood_of_superiority_agrees_with_the_interval():
    for counts in itertools.product((0, 1, 5, 9), repeat=5):
        if any(counts):
            result = Pentanomial(counts)
            low, high = result.interval
            assert (result.los > 0.975, result.los < 0.025) == (low > 0, high < 0), counts


def test_a_difference_covers_95_percent():
    laws = (0.02, 0.03, 0.25, 0.15, 0.55), (0.1, 0.2, 0.4, 0.2, 0.1)
    truth = elo_of(np.dot(laws[0], SCORES)) - elo_of(np.dot(laws[1], SCORES))
    matches = np.random.default_rng(0).multinomial(300, laws, (2000, 2))
    gains = [Pentanomial(a).estimate - Pentanomial(b).estimate for a, b in matches]
    assert 0.935 <= np.mean([gain.low <= truth <= gain.high for gain in gains]) <= 0.965


def test_seeds_that_agree_by_luck_keep_the_noise_of_their_games():
    def across(values, **options):
        return Estimate.across_seeds([Estimate.around(value, 30) for value in values], **options)

    assert across([-8, -7, -9, -8]).error == pytest.approx(15)
    assert across([-8, -8], same_openings=True).error == pytest.approx(30)
    assert across([0, 100]).error == pytest.approx(12.706 * 50, rel=1e-4)
    assert math.isnan(across([5]).error)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Sprt(0, 5).decision(math.nan),
        lambda: Sprt(math.nan, 5),
        lambda: Sprt(0, 5, alpha=math.nan),
        lambda: Sprt("0", 5),
        lambda: Sprt(0, 5).llr([1, 2, 3, 4, 5]),
    ],
)
def test_a_sequential_test_refuses_what_is_no_number(call):
    with pytest.raises(InputError):
        call()


def test_an_interval_that_is_cut_off_says_so(ck):
    assert "cannot show more than 545 Elo" in ck("stats", 0, 0, 0, 1, 2).out
    assert "cannot show" not in ck("stats", 30, 6, 18, 0, 6).out


def test_large_matches_have_fishtests_interval():
    result = Pentanomial([50, 287, 610, 387, 73])
    assert (result.elo_error, result.los) == (result.fishtest_error, result.fishtest_los)


@pytest.mark.parametrize(
    "pasted",
    [
        ["[1, 2, 3000, 4, 5]"],
        ["Ptnml(0-2): 1, 2, 3000, 4, 5"],
        ["Ptnml(0-2):", "[1,", "2,", "3000,", "4,", "5]"],
        ["1,2,3000,4,5"],
        ["1", "2", "3,000", "4", "5"],
    ],
)
def test_pasted_counts(ck, pasted):
    assert ck.json("stats", *pasted)["pentanomial"] == [1, 2, 3000, 4, 5]


def test_wins_draws_and_losses(ck):
    found = ck.json("stats", "--wdl", 3000, 1000, 2000, "--sprt", 0, 5, "--model", "logistic")
    mean, variance = 3500 / 6000, 3250 / 6000 - (3500 / 6000) ** 2
    assert (found["model"], found["games"], found["decision"]) == ("trinomial", 6000, "H1")
    assert found["elo_high"] == pytest.approx(elo_of(mean + 1.959964 * math.sqrt(variance / 6000)))
    assert found.keys() >= ck.json("stats", 1, 2, 3, 4, 5).keys()
    assert "trinomial" in ck("stats", "--wdl", 3, 1, 2).out
    # Pairs of independent games carry the same evidence as the games themselves.
    games, test = np.array([3000, 3800, 3200]), Sprt(0, 5)
    pairs = Pentanomial(np.convolve(games, games) // 20_000)
    assert test.llr(Trinomial(*games[::-1])) == pytest.approx(test.llr(pairs), rel=0.01)


def test_the_sequential_test_mostly_accepts_the_truth():
    """A rough check; experiments/simulate_statistics.py measures the error rates."""
    generator, test, wrong = np.random.default_rng(0), Sprt(0, 60, "logistic"), 0
    for _ in range(100):
        counts, decision = np.zeros(5, int), None
        while decision is None:
            counts += generator.multinomial(10, (0.1, 0.2, 0.4, 0.2, 0.1))
            decision = test.decision(test.llr(Pentanomial(counts)))
        wrong += decision == "H1"
    assert wrong <= 9


@pytest.mark.parametrize(("pairs", "gauntlet"), [(3, False), (10, True), (300, False), (300, True)])
@pytest.mark.parametrize("truth", [(-150, 0, 30, 120), (0, -60, -400, -1500)])
def test_ratings_recover_the_truth_within_their_intervals(truth, pairs, gauntlet):
    generator, truth, covered = np.random.default_rng(0), np.array(truth), []
    expected = 1 / (1 + 10 ** ((truth - truth[:, None]) / 400))
    have_met = np.triu(np.ones((4, 4)), 1)
    if gauntlet:
        have_met[1:] = 0
    for _ in range(250):
        upper = generator.binomial(2, expected[..., None], (4, 4, pairs)) / 2 - 0.5
        upper *= have_met[..., None]
        scores = 0.5 + upper - upper.transpose(1, 0, 2)
        scores[have_met + have_met.T == 0] = np.nan
        elos, reference, cut_off = fit_ratings(scores, gauntlet)
        for player in range(gauntlet, 4):
            elo, true = elos[player], truth[player] - truth[reference].mean()
            is_beyond = player in cut_off and true / (elo.value or 1) > 1
            covered.append(elo.low <= true <= elo.high or is_beyond)
    assert 0.925 <= np.mean(covered) <= (0.98 if pairs == 300 else 1)


@pytest.mark.parametrize("options", [["--gauntlet"], []])
def test_a_player_without_points_blurs_no_one(ck, options):
    players = ("tuned", "random", "minimax", "winpaths")
    found = ck.json("tournament", *players, "--pairs", 20, *options)
    rows = {row["player"]: row for row in found["standings"]}
    assert rows["tuned"]["elo_low"] > max(rows[name]["elo_high"] for name in players[1:])


def test_cycles():
    beats = np.zeros((4, 4), bool)
    beats[[0, 1, 0, 3], [1, 2, 2, 0]] = True
    assert find_cycles(beats) == []
    beats[0, 2], beats[2, 0] = False, True
    assert find_cycles(beats) == [[0, 1, 2]]
