import math
import os
import shutil
import statistics
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

import tuning
from ck_engine import Weights, family, weights_for
from ck_engine.evaluation.family import Family
from tuning import Run, Study, plots
from tuning.analysis.curves import gap_values, hot_square_values
from tuning.arena.batch import Batch


@family
def useless(view):
    yield view.lines.feature("complete", view.lines.missing == 0)


@family
def decisive(view):
    yield view.lines.feature("near", view.lines.missing < 3)
    yield view.lines.feature("hot", view.lines.missing == 1)


@pytest.fixture
def run(small_run):
    return Run(shutil.copytree(small_run.path, "run"))


@pytest.mark.slow
def test_planted_families_measure_as_planted():
    values = {
        "centrality.pieces.ring3": 0.01,
        "useless.complete": 5,
        "decisive.near": 1,
        "decisive.hot": 3,
    }
    table = tuning.ablate(Weights("connect4", values, [useless, decisive]), pairs=200).set_index(
        "family"
    )
    assert table.elo["useless"] == 0
    assert table.elo_high["decisive"] < -100


def test_ablations_are_saved_and_never_replayed(ck, run, monkeypatch):
    command = ("ablate", "run", "--pairs", 30, "--depth", 1)
    first = ck.json(*command, "--table", "table.csv", "--plot", "forest.pdf")
    assert [row["family"] for row in first["ablations"]] == run.weights.families
    assert len(Path("table.csv").read_text().splitlines()) == 1 + len(first["ablations"])
    assert Path("forest.pdf").read_bytes().startswith(b"%PDF")
    monkeypatch.delattr(Batch, "play")
    assert ck.json(*command) == first
    saved = Run("run").ablations()[first["title"]]
    assert (saved.records(), saved.conditions) == (first["ablations"], first["conditions"])


@pytest.mark.slow
def test_retuning_leaves_the_group_out_and_no_interval_leaves_out_the_seeds(ck, run, caplog):
    command = ("ablate", "run", "--retune", "--family", "gap+shapes", "--games", 400, "--depth", 1)
    command += ("--pairs", 50, "--repeats")
    (once,), (twice,) = (ck.json(*command, repeats)["ablations"] for repeats in (1, 2))
    assert once["elo_error"] is once["elo_low"] is None
    assert twice["elo_error"] > math.hypot(12.7 * statistics.stdev(twice["seeds"]) / 2**0.5, 40)
    has_gap = ["gap" in Run(path).weights.families for path in Path("run/retuned").iterdir()]
    assert sorted(has_gap) == [False, False, True, True]
    caplog.clear()
    ck(*command, 2)
    assert caplog.text.count("Played no games") == 1


@pytest.mark.slow
def test_retuning_keeps_the_weights_that_a_study_took_from_its_start(tmp_path):
    settings = {"games": 100, "depth": 1, "confirmation_games": 0}
    run = tuning.tune(Study(start="untuned", families=["paths"], **settings), out=tmp_path / "run")
    start, retunings = weights_for("untuned", "connect4"), tmp_path / "run" / "retuned"
    options = {"retune": True, "repeats": 1, "games": 100, "pairs": 10, "workers": 1}
    table = tuning.ablate(run, ["odd_even"], **options)
    models = [Run(path).weights for path in retunings.iterdir()]
    assert sorted("odd_even" in model.families for model in models) == [False, True]
    gaps = {name: value for name, value in start.nonzero().items() if name.startswith("gap.")}
    assert gaps
    for model in models:
        assert {name: model[name] for name in gaps} == pytest.approx(gaps)

    for record in retunings.glob("*/record.jsonl"):  # only a cache, so it is made again
        record.write_text("")
    assert list(tuning.ablate(run, ["odd_even"], **options).elo) == list(table.elo)


@pytest.mark.slow
@pytest.mark.parametrize("searcher", [None, {"reduction": {"start": 2, "min": 0, "max": 9}}])
def test_retuning_learns_the_tuples_that_a_stage_learned(searcher):
    stages = [{"optimizer": name, "games": 200} for name in ("spsa", "td")]
    settings = {"game": "5x4k4", "nodes": 30, "searcher": searcher, "confirmation_games": 0}
    run = tuning.tune(Study(families=["paths", "tuples"], stages=stages, **settings), out="run")
    tuning.ablate(run, ["tuples"], retune=True, repeats=1, games=200, pairs=10)
    journals = [Run(path).journal for path in Path("run/retuned").iterdir()]
    models = [journal.values_of(journal.stages[-1]) for journal in journals]
    assert all(model.searcher.keys() == (searcher or {}).keys() for model in models)
    assert sorted("tuples" in model.families for model in models) == [False, True]


@pytest.mark.slow
def test_transfer_measures_each_game_alike_in_any_order():
    run = tuning.tune(Study(game="5x4k4", depth=1, games=100, confirmation_games=0))
    for games in (["5x4k4", "6x4k4"], ["6x4k4", "5x4k4"]):
        table = tuning.transfer(run, games=games, pairs=2)
        assert dict(zip(table.game, table.depth, strict=True)) == {"5x4k4": 1, "6x4k4": 4}


@pytest.mark.slow
def test_a_race_claims_no_more_than_its_matches_can_show():
    study = Study(games=100, depth=1, families=["paths"], confirmation_games=0)
    (row,) = tuning.race(study, ["spsa"], seeds=4, pairs=10).table.itertuples()
    assert row.elo_error > 100


def test_the_band_of_seeds_that_agree_keeps_the_noise_of_their_games(run):
    ax = plots.learning_curve({"twins": [run, run]})
    band = ax.collections[0].get_paths()[0].vertices
    last = run.learning_curve().iloc[-1]
    width = np.ptp(band[band[:, 0] == last.tuning_games, 1])
    assert width == pytest.approx(2 * last.elo_error / 2**0.5)
    pyplot.close(ax.figure)


def test_alone_and_by_feature():
    assert tuning.ablate("untuned", ["odd_even"], alone=True, pairs=200).elo_low[0] > 0
    table = tuning.ablate(
        "untuned", ["double_threats.stacked", "paths.empty"], by="feature", pairs=5
    )
    assert list(table.family) == ["paths.empty", "double_threats.stacked"]


def test_sweeps_are_zero_at_the_current_value():
    for name, current in (("odd_even", 1), ("double_threats.stacked", 60), ("defense.second", 1)):
        elo = tuning.sweep("untuned", name, [current, -50 * current], pairs=50).elo
        assert elo[0] == 0 > elo[1]


def test_hot_square_values_follow_the_weights():
    values = hot_square_values(Weights("connect4", {"odd_even.opener.hot.odd": 7}))
    assert values["first"].round(3).tolist() == [0, 7, 0, 7, 0]
    assert not values["second"].round(3).any()


@pytest.mark.slow
def test_the_gap_curve_shows_total_effects_however_the_families_split_them():
    gaps = {name: 2 for name in weights_for("untuned") if name.startswith("gap.") and "g2" in name}
    by_gap = Weights("connect4", gaps | {"gap.missing2.gap3": 5})
    by_others = Weights(
        "connect4", {"paths.missing2": 2, "gap.missing2.gap3": 3, "paths.moving.tempo": 9}
    )
    curves = gap_values(by_others)
    assert curves[2].loc[2:4].tolist() == pytest.approx([2, 5, 2], abs=1e-3)
    assert curves.fillna(0).to_numpy() == pytest.approx(gap_values(by_gap).fillna(0), abs=1e-3)
    assert gap_values(Weights("connect4", {"runs.length3": 1}))[1].loc[2] > 0.2


@pytest.mark.slow
def test_plots_draw_on_the_axes_given(run):
    for draw, shown in (
        (plots.learning_curve, run),
        (plots.learning_curve, {"two seeds": [run, run], "one": run}),
        (plots.weight_history, run),
        (plots.weights, tuning.weight_table([run, "tuned"])),
        (plots.ablation, tuning.ablate("winpaths", pairs=5)),
        (plots.sweep, tuning.sweep("winpaths", "paths.missing1", [0, 2], pairs=5)),
        (plots.cross_table, tuning.play_tournament(["random", "winpaths"], pairs=5)),
        (plots.gap_curve, weights_for("untuned")),
        (plots.hot_squares, run.weights),
    ):
        figure, ax = pyplot.subplots()
        assert draw(shown, ax) is ax
        assert ax.has_data()
        assert ax.get_xlabel()
        pyplot.close(figure)


def test_names_that_differ_only_in_the_middle_stay_different_in_a_plot():
    players = {
        f"winpaths, {nodes:,} nodes": f"winpaths@nodes={nodes}" for nodes in (10_000, 20_000)
    }
    ax = plots.cross_table(tuning.play_tournament(players, pairs=2))
    assert len({label.get_text() for label in ax.get_yticklabels()}) == 2
    pyplot.close(ax.figure)


@pytest.mark.slow
def test_users_names_stay_text():
    name = "<script>$_{"
    hostile = Family("=cmd", lambda view: [view.lines.feature(name, view.lines.missing == 1, name)])
    start = Weights("connect4", {f"=cmd.{name}": 1000}, [hostile])
    run = tuning.tune(
        Study(start=start, families=["=cmd", "paths"], games=200, confirmation_games=20), "<script>"
    )
    tuning.ablate(run, by="feature", pairs=2)
    for page in (
        tuning.write_report(run).read_text(),
        tuning.play_match(run, "random", pairs=2)._repr_html_(),
    ):
        assert "<script" not in page
        assert "&lt;script&gt;" in page
    assert "\n'=cmd." in tuning.export_weights(run, "csv", "weights.csv").read_text()


def test_analyze_explains_its_score(ck):
    found = ck.json("analyze", "--moves", "4453", "--depth", 4, "--tree", 2)
    assert sum(found["families"].values()) == pytest.approx(found["score"], abs=0.01)
    assert (found["moves"][0]["score"], len(found["moves"]), len(found["tree"])) == (
        found["score"],
        7,
        56,
    )
    replies = [node["score"] for node in found["tree"] if node["line"][:-1] == [found["move"]]]
    assert min(replies) == found["score"]


def test_a_read_only_run_is_analyzed_and_left_alone(small_run, monkeypatch):
    shutil.copytree(small_run.path, "run", ignore=shutil.ignore_patterns(".lock"))
    before = {path: path.stat().st_size for path in Path("run").iterdir()}
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind the root user
    quick = {"pairs": 5, "depth": 1}
    tables = [
        tuning.ablate("run", ["gap"], retune=True, repeats=1, games=100, **quick),
        tuning.simplify("run", [2], games=100, **quick),
        tuning.sweep("run", "gap", [0], **quick),
    ]
    assert [len(table) for table in tables] == [1, 1, 1]
    assert {path: path.stat().st_size for path in Path("run").iterdir()} == before


def test_a_table_says_which_boards_have_weights_made_for_another():
    table = tuning.ablate("tuned", ["gap"], game=["7x6k4", "8x7k4"], depth=1, pairs=5)
    assert [note for note in table.notes if "made for" in note] == [
        "On 8x7k4, tuned has weights that were made for 8x8k4."
    ]
