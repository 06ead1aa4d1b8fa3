"""Tables, plots, pages and small weights replace only files that we wrote."""

from pathlib import Path

import pytest
from matplotlib.figure import Figure

import tuning
from ck_engine import InputError
from tuning.cli.files import check_outputs
from tuning.cli.tables import write_plot
from tuning.table import SUFFIXES, Table

RUN = Path(__file__).parents[1] / "fixtures" / "run-finished"
TABLE = Table.of([{"family": "gap", "elo": -153.0}], "Removed", ["A note."], game="7x6k4")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("match tuned winpaths --table", "paper.tex"),
        ("tournament tuned winpaths --table", "notes.md"),
        ("tournament tuned winpaths --plot", "paper.pdf"),
        ("race --table", "data.csv"),
        ("race --plot", "photo.png"),
        ("ablate tuned --table", "notes.txt"),
        ("ablate tuned --plot", "drawing.svg"),
        ("ablate tuned --shapley --interactions", "paper.pdf"),
        ("simplify tuned --table", "notes.md"),
        ("features --table", "notes.md"),
        ("accuracy solved.txt --table", "notes.md"),
        ("mistakes tuned --table", "notes.md"),
        (f"report {RUN} --out", "mine.py"),
        (f"report {RUN} --out", "record.jsonl"),
    ],
)
def test_a_users_file_is_refused_before_any_work(ck, command, name):
    Path(name).write_text("mine\n")
    assert "--force" in ck.refuses(*command.split(), name)
    assert Path(name).read_text() == "mine\n"


@pytest.mark.parametrize(
    "name",
    [
        "weights-3.json",
        "weights-3.md",
        "weights-3-definitions.txt",
        "weights-3-tests.csv",
        "sizes.png",
    ],
)
def test_simplify_keeps_a_users_files(ck, name):
    Path("small").mkdir()
    Path("small", name).write_text("{}")
    assert name in ck.refuses("simplify", "tuned", "--size", 3, "--out", "small")


def test_force_replaces_a_file_and_then_it_is_ours(ck):
    Path("notes.md").write_text("mine\n")
    ck("features", "paths", "--brief", "--table", "notes.md", "--force")
    ck("features", "gap", "--brief", "--table", "notes.md")
    assert "gap." in Path("notes.md").read_text()


@pytest.mark.slow
def test_a_report_replaces_a_report(ck):
    for _ in range(2):
        ck("report", RUN, "--out", "page.html")
    assert "tuning report" in Path("page.html").read_text()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_document_that_includes_our_table_is_not_ours(suffix):
    for table in (TABLE.head(0), TABLE):
        path = tuning.write_table(table, f"table{suffix}")
        check_outputs([path], [], force=False)
    path.write_text(f"My results\n\n{path.read_text()}")
    with pytest.raises(InputError, match="--force"):
        check_outputs([path], [], force=False)


def test_a_list_of_versions_is_not_ours():
    Path("data.csv").write_text("package,version\nnumpy,0.2.0\n")
    with pytest.raises(InputError, match="--force"):
        check_outputs([Path("data.csv")], [], force=False)


@pytest.mark.parametrize("name", ["plot.png", "plot.SVG", "plot.pdf"])
def test_our_plots_are_told_from_other_matplotlib_pictures(name):
    path = Path(name)
    write_plot(lambda: Figure((1, 1)).subplots(), path)
    check_outputs([path], [], force=False)
    Figure().savefig(path)
    with pytest.raises(InputError, match="--force"):
        check_outputs([path], [], force=False)
