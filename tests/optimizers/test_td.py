from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from simulated import study_run
from support import random_tuples, traps

from ck_engine import Limit, features, weights_for
from ck_engine.evaluation import tuples_of
from ck_engine.game import replay
from ck_engine.search import LARGEST, RATE, SQUARES, WEIGHT, SelfPlayed, Stop, descend
from tuning import Run, Study
from tuning.arena.arena import Arena
from tuning.arena.openings import TUNING, book
from tuning.journal.events import Step
from tuning.journal.run import RunJournal
from tuning.optimizers.td import Practice, TdSettings, _matrix, returns

STUDY = Study(
    game="5x4k4",
    optimizer="td",
    families=["paths", "tuples"],
    tuple_shapes=["lines", "2x2"],
    games=4000,
    depth=1,
    confirmation_games=400,
)


@pytest.mark.parametrize("game", ["7x6k4", "5x4-2c2", "6x5k4-nogravity"])
def test_a_lesson_holds_the_features_of_its_games(game, monkeypatch):
    from tuning.optimizers import td

    weights, seen = random_tuples(game, True, [traps]).with_defense(1, 1), {}
    quiet_rows = td.quiet_rows

    def spy(of, moves, wanted):
        rows, taken = quiet_rows(of, moves, wanted)
        seen["positions"] = [replay(of.game, moves[row, :ply]) for row, ply in np.argwhere(taken)]
        return rows, taken

    monkeypatch.setattr(td, "quiet_rows", spy)
    openings = book(weights.game, TUNING, 4, 0).moves
    lesson = Practice(weights, 50.0, TdSettings(exploration=0.5), openings, 0).run(Stop())
    of = weights.feature_set()
    expected = np.asarray(features(seen["positions"], 0, of))
    expected = np.delete(expected, np.s_[len(of.base) : 3 * len(of.base)], axis=1)
    assert len(expected) == len(lesson.targets) > 4
    assert np.allclose(_matrix(lesson.rows, expected.shape[1]).toarray(), expected, atol=1e-4)
    assert np.abs(lesson.targets).max() <= 1


def test_a_look_ahead_in_nodes_replaces_the_depth(monkeypatch):
    from tuning.optimizers import td

    limits, play_itself = set(), td.play_itself

    def spy(weights, limit, *rest):
        limits.add(limit)
        return play_itself(weights, limit, *rest)

    monkeypatch.setattr(td, "play_itself", spy)
    study_run(STUDY.replace(games=200, confirmation_games=0, lookahead_nodes=150), "run")
    assert limits == {Limit(nodes=150)}


def test_the_trace_ends_at_a_random_move():
    scores = np.array([[np.nan, 0, 0, 0, np.inf, np.nan]])
    explored = np.array([[False, True, False, False, False, False]])
    targets = returns(SelfPlayed(None, scores, explored), 1.0, 0.5)
    assert targets[0, 1:5].tolist() == [0, 0.25, 0.5, 1]


def descended(dense, targets, passes, rates=0.1):
    """The weights after that many passes from zero, and the loss of each pass."""
    matrix = sparse.csr_array(dense.astype("f4"))
    rows = matrix.indptr.astype("i8"), matrix.indices.astype("i4"), matrix.data
    state = np.zeros((dense.shape[1], 4), "f4")
    state[:, RATE], state[:, SQUARES], state[:, LARGEST] = rates, 1, 1e-20
    losses = [descend(rows, targets, state) for _ in range(passes)]
    return state[:, WEIGHT], losses


def test_descend_finds_planted_weights_through_noise_whatever_the_features_sizes():
    random, planted = np.random.default_rng(0), np.array([0.3, -0.2, 0.1, 0, 0.4])
    dense, sizes = random.integers(-3, 4, (5000, 5)), np.array([1, 1000, 0.001, 1, 30])
    targets = np.tanh(dense @ planted) + random.normal(0, 0.2, len(dense))
    weights, losses = descended(dense * sizes, targets, passes=5)
    assert weights * sizes == pytest.approx(planted, abs=0.015)
    assert losses[-1] / len(dense) == pytest.approx(0.2**2, rel=0.1)  # only the noise is left


def test_descend_leaves_a_weight_whose_rate_is_zero():
    dense = np.ones((50, 2))
    weights, _ = descended(dense, np.full(50, 0.5), passes=3, rates=[0, 0.3])
    assert weights.tolist() == [0, pytest.approx(np.arctanh(0.5), abs=0.01)]


@pytest.mark.slow
def test_td_gains_and_is_the_same_stopped_or_on_any_number_of_workers(monkeypatch):
    whole = study_run(STUDY, "whole")
    assert whole.gain_confirmed
    assert whole.weights.families == ["paths", "tuples"]
    assert Path("whole/record.jsonl").stat().st_size < 100_000
    append = RunJournal.append

    def stopping(journal, event):
        if isinstance(event, Step) and len(journal.steps) == 2:
            raise KeyboardInterrupt
        return append(journal, event)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(RunJournal, "append", stopping)
        study_run(STUDY, "stopped", Arena(1))
    assert tuples_of(Run("stopped").weights).any()
    resumed = study_run(Study.load("stopped/study.toml"), "stopped", Arena(1))
    assert np.array_equal(resumed.weights.array, whole.weights.array)
    # A journal that is cut back, as the message about damage advises, has lost its snapshot.
    record = Path("stopped/record.jsonl")
    record.write_text("".join(record.read_text().splitlines(keepends=True)[:4]))
    assert 0 < Run("stopped").games < Run("stopped").study.games
    assert Run("stopped").weights.source["unconfirmed"]
    assert np.array_equal(study_run(STUDY, "stopped").weights.array, whole.weights.array)


def test_frozen_weights_stay_and_other_optimizers_carry_tuples_along():
    study = STUDY.replace(games=1500, confirmation_games=0, frozen=["paths", "tuples.lines"])
    learned = study_run(study, "td").journal.tuned
    assert learned.without("tuples.2x2").nonzero() == weights_for("winpaths", "5x4k4").nonzero()
    assert tuples_of(learned).any()
    study = Study(game="5x4k4", optimizer="spsa", start=learned, games=100, confirmation_games=0)
    assert np.array_equal(tuples_of(study_run(study, "spsa").journal.tuned), tuples_of(learned))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('families = ["all", "tuples"]', "choose optimizer td"),
        ('optimizer = "td"\ntuple_shapes = ["2x2"]', "needs families"),
        ('optimizer = "td"\nfamilies = ["tuples"]\ntuple_shapes = ["8x1"]', "does not fit"),
        ('optimizer = "td"\ngame = ["7x6", "6x5"]', "one game at a time"),
    ],
)
def test_bad_studies_of_tuples(ck, text, cause):
    Path("study.toml").write_text(text)
    assert cause in ck.refuses("tune", "study.toml")
    assert not Path("runs").exists()


def test_a_search_without_tuple_weights_has_no_tuples():
    from ck_engine import Position, Searcher

    plain, position = weights_for("tuned"), Position("connect4", "44")
    results = [
        Searcher("connect4", weights).search(position, Limit(depth=4))
        for weights in (plain, plain.with_tuples())
    ]
    assert (results[0].nodes, results[0].score) == (results[1].nodes, results[1].score)
