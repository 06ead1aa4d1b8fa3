"""Plots fit a paper's column, and tables compile."""

import io
import itertools
import os
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.text import Text

import tuning
from ck_engine import FeatureSet, weights_for
from tuning import Estimate, plots
from tuning.table import Table

FAMILIES = [*FeatureSet("connect4").families]
LONGEST = sorted((feature.name for feature in FeatureSet("connect4").base), key=len)[-60:]
PLAYERS = ["tuned", "runs/7x6k4-auto-7b550e@depth=6,quiescence=off", "$x$", "winpaths", "_mine"]


def elo_table(key, labels, title, **conditions):
    elos = np.random.default_rng(0).normal(0, 60, len(labels))
    rows = [
        {key: label, **Estimate.around(elo, 25).row()}
        for label, elo in zip(labels, elos, strict=True)
    ]
    return Table.of(rows, title, game="9x7k5-nogravity", limit="depth 4", **conditions)


def pair_table(names):
    pairs = [" & ".join(pair) for pair in itertools.combinations(names, 2)]
    title = "What two families gain together, beyond their gains apart"
    return elo_table("family", pairs, title)


def cross_table(names):
    shares = np.random.default_rng(0).random((len(names), len(names)))
    np.fill_diagonal(shares, np.nan)
    return SimpleNamespace(cross_table=pd.DataFrame(shares, names, names))


RETUNED = "Removed, against the full weights; both retuned for 10,000 games, 5 seeds"
SHARES = elo_table("family", FAMILIES, "", measure="fair share")
GRID = [{"game": game, "limit": f"depth {n}"} for game in ("7x6k4", "9x7k5") for n in (2, 4)]
CASES = {
    "ablation": lambda run: elo_table("family", FAMILIES, RETUNED),
    "ablation-of-features": lambda run: elo_table("family", LONGEST, RETUNED),
    "ablation-of-four": lambda run: pd.concat(SHARES.head(5).assign(**at) for at in GRID),
    "shares": lambda run: SHARES,
    "interactions": lambda run: pair_table(FAMILIES),
    "interactions-of-24": lambda run: pair_table(LONGEST[:24]),
    "size_curve": lambda run: elo_table("size", [5, 10, 11, 12, 50, 450, 500], "Few weights"),
    "sweep": lambda run: elo_table("value", [0, 0.5, 1, 2], f"factor on {LONGEST[-1]}"),
    "race": lambda run: pd.concat(
        elo_table("budget", [2500, 10_000], "").assign(optimizer=name) for name in ("spsa", "cma")
    ),
    "cross_table": lambda run: cross_table(PLAYERS),
    "cross_table-of-64": lambda run: cross_table([f"player {number}" for number in range(64)]),
    "correlations": tuning.correlations,
    "weights": tuning.weight_table,
    "learning_curve": lambda run: run,
    "learning_curve-of-a-race": lambda run: {name: [run, run] for name in [*PLAYERS, "spsa"]},
    "weight_history": lambda run: run,
    "gap_curve": lambda run: weights_for("tuned"),
    "hot_squares": lambda run: [weights_for("tuned"), run.weights],
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def drawn_texts(figure, monkeypatch):
    """Each text that is really drawn, with its box."""
    boxes, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            boxes[text] = text.get_window_extent(renderer)

    monkeypatch.setattr(Text, "draw", record)
    figure.canvas.draw()
    return boxes


def test_every_plot_has_a_case():
    assert {case.split("-")[0] for case in CASES} == set(plots.__all__)


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_a_plot_fits_a_column(case, small_run, monkeypatch):
    shown, draw = CASES[case](small_run), getattr(plots, case.split("-")[0])
    for given in (None, pyplot.subplots(figsize=(3.3, 2.5))[1]):
        ax = draw(shown, given)
        figure, boxes = ax.figure, drawn_texts(ax.figure, monkeypatch)
        assert figure.get_figwidth() == 3.3
        assert min(ax.bbox.size) / figure.dpi > 0.7
        for text, box in boxes.items():
            assert text.get_fontsize() >= 5, text
            assert all(figure.bbox.padded(0.5).contains(*corner) for corner in box.corners()), text
        for (text, box), (other, other_box) in itertools.combinations(boxes.items(), 2):
            assert not box.padded(-0.5).overlaps(other_box.padded(-0.5)), (text, other)


def test_a_pdf_that_the_user_saves_has_truetype_fonts():
    with matplotlib.rc_context({"pdf.fonttype": 3, "ps.fonttype": 3}):
        before, file = dict(matplotlib.rcParams), io.BytesIO()
        ax = plots.shares(SHARES)
        ax.figure.savefig(file, format="pdf")
        changed = {key for key, value in before.items() if matplotlib.rcParams[key] != value}
    assert changed == {"pdf.fonttype", "ps.fonttype"}
    assert b"/FontFile2" in file.getvalue()
    assert b"/Type3" not in file.getvalue()
    assert "Shapley" in ax.get_xlabel()


def test_margins_that_the_user_chose_stay():
    figure, ax = pyplot.subplots()
    figure.subplots_adjust(left=0.4)
    plots.shares(SHARES, ax)
    assert figure.get_layout_engine() is None


def test_the_interactions_have_no_empty_row_or_column():
    table = pair_table(["a", "b", "c"])
    ax = plots.interactions(table)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "c"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b"]
    numbers = {text.get_position(): float(text.get_text()) for text in ax.texts}
    assert numbers == dict(zip([(0, 0), (0, 1), (1, 1)], table.elo.round(), strict=True))


def test_a_table_has_its_plots_order_unless_it_was_sorted():
    table = tuning.ablate("untuned", ["odd_even", "paths", "gap"], pairs=20, depth=1)

    def order(table):
        return sorted(
            table.family,
            key=lambda name: tuning.format_table(table, "markdown").index(f"| {name} "),
        )

    plotted = [label.get_text() for label in plots.ablation(table).get_yticklabels()]
    assert order(table) == plotted != list(table.family)
    assert order(table.sort_values("elo", ascending=False, ignore_index=True)) == plotted[::-1]


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("pdflatex") or os.getenv("CI")), reason="needs pdflatex")
def test_every_kind_of_table_compiles(ck, small_run):
    quick = {"pairs": 5, "depth": 1}
    shapley = tuning.shapley("untuned", ["gap", "odd_even"], games=100, repeats=2, **quick)
    Path("solved.txt").write_text("226744515337 7")
    awkward = "=a|b_ *c* <i>$d$ \\input{e} 5% [f] #1 ^~ -- & \N{LATIN SMALL LETTER E WITH ACUTE}"
    tables = [
        shapley.shares,
        shapley.interactions,
        tuning.ablate("untuned", ["gap"], **quick),
        tuning.sweep("untuned", "odd_even", [0, 2], **quick),
        tuning.transfer("untuned", depths=[1], pairs=5),
        tuning.simplify("untuned", 2, games=100, **quick).drop(columns="weights"),
        tuning.weight_table("untuned"),
        tuning.correlations("untuned"),
        tuning.play_match("tuned", "random", **quick).table(),
        tuning.play_tournament(["tuned", "random", "minimax"], **quick).table(),
        tuning.accuracy("solved.txt", depth=1).table(),
        tuning.find_mistakes("random", "solved.txt").table(),
        small_run.results(),
        small_run.learning_curve(),
        elo_table("family", [awkward] * 50, awkward, source=awkward),
    ]
    for number, table in enumerate(tables):
        tuning.write_table(table, f"table{number}.tex", seeds=True)
    assert ck("features", "odd_even", "--brief", "--table", "table-features.tex").status == 0
    assert ck("features", "--moves", 44, "--table", "table-values.tex").status == 0
    body = "".join(
        rf"\input{{{file}}}\ref{{tab:{file.stem}}}\clearpage" for file in Path().glob("*.tex")
    )
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    Path("paper.tex").write_text(rf"{start}{body}\end{{document}}")
    for _ in range(2):  # the second pass resolves the references
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
        result = subprocess.run(command, capture_output=True, errors="replace", timeout=120)
        assert result.returncode == 0, result.stdout[-2000:]
    assert "undefined" not in result.stdout
    assert "multiply" not in result.stdout
