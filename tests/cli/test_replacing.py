"""Commands and their Python twins replace only files that we wrote and nobody has edited."""

import shutil
from pathlib import Path

import pytest
from matplotlib.figure import Figure

import tuning
from ck_engine import InputError, Position
from tuning.cli.tables import write_plot
from tuning.ownership import write_files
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


def test_a_note_that_names_a_version_is_kept(ck):
    Path("notes.txt").write_text("My setup\nPython version: 3.11.4\n")
    assert "--force" in ck.refuses("features", "paths", "--brief", "--table", "notes.txt")
    assert Path("notes.txt").read_text() == "My setup\nPython version: 3.11.4\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_our_table_is_kept_once_it_has_notes_added(ck, suffix):
    path = tuning.write_table(TABLE, f"table{suffix}")
    path.write_text(path.read_text(), newline="\r\n")  # as version control may do
    command = "features", "paths", "--brief", "--table", path
    assert ck(*command).status == 0
    edited = path.read_text() + "This took all night.\n"
    path.write_text(edited)
    assert "--force" in ck.refuses(*command)
    assert path.read_text() == edited


@pytest.mark.parametrize("name", ["plot.png", "plot.SVG", "plot.pdf"])
def test_our_plots_are_told_from_other_matplotlib_pictures(name):
    def plot(inches):
        write_plot(lambda: Figure((inches, 1)).subplots(), Path(name), force=False)
        return Path(name).read_bytes()

    assert plot(1) != plot(2)
    Figure((6.4, 3.8)).savefig(name, dpi=200)
    with pytest.raises(InputError, match="--force"):
        plot(1)


QUICK = {"pairs": 2, "depth": 1, "progress": False}
SOLVING = {"depth": 1, "solve_time": 0.001}
WRITERS = {
    "write_table": lambda path, **force: tuning.write_table(TABLE, path, **force),
    "write_report": lambda path, **force: tuning.write_report(RUN, path, **force),
    "match": lambda path, **force: tuning.play_match("tuned", "random", **QUICK).save_games(
        path, **force
    ),
    "tournament": lambda path, **force: tuning.play_tournament(
        ["tuned", "random"], **QUICK
    ).save_games(path, **force),
    "review": lambda path, **force: tuning.review_games(
        Position("tictactoe", "a1 b2"), "winpaths", **SOLVING
    ).save(path, **force),
    "mistakes": lambda path, **force: tuning.find_mistakes(
        "winpaths", game="tictactoe", games=2, **SOLVING
    ).save(path, **force),
    "simplify": lambda path, **force: tuning.simplify(
        "untuned", 1, path.parent, games=100, **QUICK, **force
    ),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_python_keeps_a_users_file_unless_forced(writer):
    path = Path("weights-1.json" if writer == "simplify" else "mine.md")
    path.write_text("mine\n")
    with pytest.raises(InputError, match="force=True"):
        WRITERS[writer](path)
    assert path.read_text() == "mine\n"
    WRITERS[writer](path, force=True)
    assert path.read_text() != "mine\n"
    write_files({path: "replaced without force"}, force=False)


def test_the_own_files_of_older_runs_and_matches_are_rewritten(ck):
    run = shutil.copytree(RUN, Path("run"))
    for out in ([], ["--out", run / "report.html"]):
        (run / "report.html").write_text("an older page")
        assert ck("report", run, *out).status == 0
        assert "tuning report" in (run / "report.html").read_text()
    tuning.play_match("tuned", "random", out="match", **QUICK)
    Path("match/games.txt").write_text("older games")
    match = tuning.play_match("tuned", "random", out="match", **QUICK)
    assert Path("match/games.txt").read_text() == match.games_as_text()
