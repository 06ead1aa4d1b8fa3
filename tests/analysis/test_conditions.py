"""Several boards, limits and runs in one table, and what pandas and the plots make of it."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot
from simulated import study_run

import tuning
from ck_engine import InputError
from tuning import Study, format_table, plots
from tuning.arena.batch import Batch

GAMES, DEPTHS = ["5x4k4", "6x5k4"], [1, 2]
OWN_FAMILIES = """
from ck_engine import family

@family
def parity(view):
    suits = view.columns.odd if view.first else ~view.columns.odd
    yield view.columns.feature("suited", view.columns.own[:, 0] & suits)

@family
def useless(view):
    yield view.lines.feature("complete", view.lines.missing == 0)
"""


@pytest.fixture(scope="module")
def table():
    return tuning.ablate(
        "untuned", ["gap", "odd_even", "paths"], game=GAMES, depth=DEPTHS, pairs=20
    )


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two seeds of one study, and another study. All are at depth 2."""
    study = Study(game="5x4k4", optimizer="spsa", depth=2, games=100, confirmation_games=0)
    folder = tmp_path_factory.mktemp("runs")
    changes = {"a": {}, "twin": {"seed": 1}, "b": {"families": ["paths"]}}
    return [study_run(study.replace(**own), folder / name) for name, own in changes.items()]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def drawn(ax):
    """Each point that a forest shows, as the label of its row and its value."""
    labels = [label.get_text() for label in ax.yaxis.get_majorticklabels()]
    labels = labels or [ax.yaxis.get_major_formatter()(row) for row in ax.get_yticks()]
    marks = (marks for marks in ax.collections if hasattr(marks, "get_sizes"))
    return sorted((labels[round(y)], x) for own in marks for x, y in own.get_offsets())


def points(table):
    return sorted(zip(table.family, table.elo, strict=True))


def test_each_condition_has_the_rows_that_it_has_alone(table):
    alone = tuning.ablate("untuned", ["gap", "odd_even", "paths"], game="6x5k4", depth=1, pairs=20)
    part = table[(table.game == "6x5k4") & (table.depth == 1)]
    assert (len(table), part.records(), part.conditions) == (12, alone.records(), alone.conditions)


def test_latex_has_a_column_for_each_condition(table):
    lines = format_table(table, "latex").splitlines()
    (heading,) = (line for line in lines if line.startswith("Family"))
    assert heading.count(" & ") == 4
    assert heading.endswith(r"\shortstack[r]{6x5k4\\depth 2} \\")
    (gap,) = (line for line in lines if line.startswith("gap"))
    elos = [float(cell.split()[0].lstrip("$")) for cell in gap.split(" & ")[1:]]
    assert elos == list(table[table.family == "gap"].elo.round())


@pytest.mark.parametrize(
    "change",
    [
        lambda table: pd.concat(part for _, part in table.groupby("game")),
        lambda table: pd.concat(dict(list(table.groupby("game")))),
        lambda table: dict(list(table.groupby("game"))),
        lambda table: table.reset_index(),
        lambda table: table.set_index("family", drop=False),
        lambda table: table.set_index(["game", "depth", "family"]),
    ],
)
def test_what_pandas_gives_is_drawn_once_and_keeps_its_caption(table, change):
    changed = change(table)
    ax = plots.ablation(changed)
    assert drawn(ax) == points(table)
    assert len(ax.get_legend().get_texts()) == 4
    if isinstance(changed, pd.DataFrame):
        text = format_table(changed, "latex")
        assert r"\caption{Each row is the logistic Elo of the weights without" in text
        assert text.count("\ngap & ") == 1


def test_a_part_says_its_own_conditions(table):
    part = table.query("game == '5x4k4' and depth == 2")[["family", "elo"]]
    assert "game: 5x4k4; limit: depth 2" in " ".join(format_table(part).split())
    means = table.groupby("family").elo.mean()
    assert drawn(plots.ablation(means)) == sorted(means.items())


def test_a_transfer_shows_each_rows_depth():
    text = format_table(tuning.transfer("untuned", depths=[1, 2], pairs=2), "markdown")
    assert (text.count("| depth 1 |"), text.count("| depth 2 |")) == (1, 1)


def test_panels_that_share_their_rows_have_true_labels(table):
    first = table.head(3)
    parts = first, first.assign(elo=-first.elo).tail(2)
    panels = pyplot.subplots(1, 2, sharey=True)[1]
    for part, ax in zip(parts, panels, strict=True):
        plots.ablation(part, ax)
    assert list(map(drawn, panels)) == list(map(points, parts))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["--retune", "--shapley", "--add=runs"])
def test_the_command_foretells_its_time_and_resumes(ck, runs, kind, caplog, monkeypatch):
    shutil.copytree(runs[2].path, "run")
    command = ["ablate", "run", kind, "--game", GAMES[0], "--game", GAMES[1], "--depth", 1]
    command += ["--games", 100, "--repeats", 2, "--pairs", 20]
    monkeypatch.setattr("tuning.analysis.measuring._FEWEST_FORETOLD", 0)
    first = ck.json(*command)
    rows = first.get("shares") or first["ablations"]
    assert [(row["game"], row["depth"]) for row in rows] == [(game, 1) for game in GAMES]
    assert "games, in about" in caplog.text
    monkeypatch.setattr("tuning.analysis.measuring._FEWEST_FORETOLD", 10**9)
    monkeypatch.delattr(Batch, "play")
    assert ck.json(*command) == first


@pytest.mark.slow
def test_a_users_own_families_are_ranked_by_what_they_add(ck):
    Path("ideas.py").write_text(OWN_FAMILIES)
    options = "--games", 600, "--repeats", 3, "--pairs", 100, "--depth", 2
    parity, useless = ck.json("ablate", "winpaths", "--add", "ideas.py", *options)["ablations"]
    assert (parity["family"], useless["family"]) == ("parity", "useless")
    assert parity["elo_low"] > 0 == useless["elo"]
    assert parity["log_loss_saved"] > 0.01 > abs(useless["log_loss_saved"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--family", "prospects"], "give it to --add"),
        (["--family", "paths+prospects", "--retune"], "give it to --add"),
        (["--add", "paths"], "already uses"),
        (["--add", "prospect"], "did you mean"),
        (["--add", "tuples"], "optimizer td"),
        (["--add", "gap", "--alone"], "cannot be combined"),
    ],
)
def test_only_what_is_there_is_removed_and_only_what_is_not_is_added(ck, options, message):
    assert message in ck.refuses("ablate", "winpaths", *options)


def test_only_seeds_are_averaged_and_other_runs_stand_side_by_side(runs):
    a, _, b = runs
    table = tuning.weight_table(runs)
    weights = table.set_index(["source", "feature"]).weight
    name = "paths.missing2"
    assert weights["a", name] == pytest.approx((a.weights[name] + runs[1].weights[name]) / 2)
    assert weights["b", name] == b.weights[name]
    assert "| Feature | a | b |" in format_table(table, "markdown")
    for given in ({"one": a, "two": b}, {"one": tuning.weight_table(a), "two": b}):
        assert {(name, run.weights[name]) for run in (a, b)} <= set(drawn(plots.weights(given)))


def test_runs_play_at_the_limit_that_they_share(runs):
    a, _, b = runs
    match = tuning.play_match(a, b.path, pairs=1)
    assert (match.a.count("depth 2"), match.b.count("depth 2")) == (1, 1)
    assert "depth 2" in tuning.find_mistakes(a, games=1).player
    assert (
        "depth 2" in tuning.play_tournament({"a": a, "b": "winpaths"}, pairs=1).matches["a", "b"].b
    )
    assert "depth 4" in tuning.play_match(a, b, "6x4k4", pairs=1).a


def test_examples_keep_their_labels_and_their_game():
    Path("games.txt").write_text("4455667\t1-0")
    data = tuning.examples("games.txt")
    twice = pd.concat([data, data])
    for changed in (twice, twice.reset_index(), twice.reset_index().set_index("ply", drop=False)):
        assert changed.labels.tolist() == 2 * data.labels.tolist()
        assert changed.features.shape == (2 * len(data), len(data.names))
        assert changed.to_weights({"paths.empty": 2})["paths.empty"] == 2
    with pytest.raises(InputError, match="was in the index"):
        twice.reset_index(drop=True).split()
