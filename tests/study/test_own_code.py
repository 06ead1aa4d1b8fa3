"""Studies of users' code: the trial, edits, moved projects, and what version 0.2.0 stored."""

import os
import shutil
from pathlib import Path

import pytest

import tuning
from ck_engine import InputError

OLD = Path(__file__).parents[1] / "fixtures" / "format-3"
QUICK = {"game": "5x4k4", "games": 100, "depth": 1, "confirmation_games": 0}
IDEAS = """from columns import MIDDLE
def evaluate(board, center=-1.0, low=0.0):
    return center * board[:, MIDDLE].sum() + low * board[-1].sum()
"""


def tune(ck, heuristic, *options):
    result = ck("tune", "small.toml", "--heuristic", heuristic, "--workers", 1, *options)
    assert result.status == 0, result.err
    return tuning.Run(max(Path("runs").iterdir(), key=os.path.getmtime))


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("heuristic", "tuned"),
    [
        ("side_keyword.py:score", ["middle", "outer"]),
        ("needs_piece.py:rate_board", ["middle"]),
        ("method.py:Bot.rate", ["middle", "edge"]),
        ("module_constants.py:evaluate", ["MIDDLE_BONUS", "EDGE_COST"]),
        ("fourgame/scoring.py:evaluate", ["middle", "low"]),
    ],
)
def test_users_heuristics_are_tuned_as_they_are(ck, samples, caplog, heuristic, tuned):
    run = tune(ck, heuristic)
    assert [one.name for one in run.declared if one.axes] == tuned
    assert run.parameters.get("side", 1) == 1
    assert ("side names the side to score, so it is held at 1" in caplog.text) == (
        "side" in heuristic
    )
    ck.json("export", run.path, "--out", "tuned.py")


def test_a_blind_opponent_stops_a_study(samples):
    study = tuning.Study(opponents=["self", "heuristic:codes_one_two.py:rate"], **QUICK)
    with pytest.raises(InputError, match="never sees its opponent"):
        tuning.tune(study, "run", workers=1)


def test_any_keyword_is_a_name():
    def evaluate(board, W=1.0, w=2.0, α=3.0):
        return W * board[:, 0].sum() + w * board[:, 1].sum() + α * board[:, 2].sum()

    run = tuning.tune(tuning.Study(heuristic=evaluate, **QUICK), "run", workers=1)
    assert list(run.parameters) == ["W", "w", "\N{GREEK SMALL LETTER ALPHA}"]


def test_a_parameter_that_changes_nothing_is_named_and_held(caplog, monkeypatch):
    monkeypatch.setattr("tuning.arena.trial._SECONDS", 1e9)  # however busy the machine

    def evaluate(board, center=-1.0, unused=2.0, on=False, hidden=1.0):
        return center * board[:, 2].sum() + on * hidden * board[-1].sum()

    study = tuning.Study(heuristic=evaluate, optimizer="spsa", **QUICK)
    tuning.tune(study, "run", workers=1, callback=lambda run: run.games > 0)
    assert "so they are not tuned: unused." in caplog.text
    run = tuning.tune(study.replace(games=200), "run", workers=1)
    sides = [side for step in run.journal.steps for one in step.outcomes for side in one.sides]
    assert [len({side[place] for side in sides}) > 1 for place in range(4)] == [1, 0, 1, 1]


@pytest.mark.slow
def test_an_engine_that_ignores_its_values_is_stopped(ck, samples):
    line = ck.refuses("tune", "deaf.toml", "--out", "run")
    assert "no value of the parameters changed any" in line
    assert ("must read CK_PARAM_FAVOURITE" in line, Path("run").exists()) == (True, False)


def test_a_long_study_says_how_long_before_it_starts(caplog, monkeypatch):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("tuning.study.loop.without_idle", stop)
    study = tuning.Study(heuristic=lambda board, a=1.0: a * board[:, 2].sum() ** 3, **QUICK)
    with pytest.raises(KeyboardInterrupt):
        tuning.tune(study.replace(games=10**7), "run", workers=1)
    assert "so expect this study to take about" in caplog.text


@pytest.fixture
def project(samples, monkeypatch):
    Path("first").mkdir()
    Path("first/ideas.py").write_text(IDEAS)
    Path("first/columns.py").write_text("MIDDLE = 3\n")
    shutil.copy("small.toml", "first")
    monkeypatch.chdir("first")


@pytest.mark.parametrize("change", [("columns.py", "3", "2"), ("ideas.py", "[-1]", "[0]")])
def test_an_edited_heuristic_never_gets_the_old_result(ck, project, change):
    run = tune(ck, "ideas.py:evaluate")
    edit("ideas.py", "def", "# a comment\ndef")
    assert tune(ck, "ideas.py:evaluate").path == run.path
    edit(*change)
    again = "tune", "small.toml", "--heuristic", "ideas.py:evaluate", "--out", run.path
    for command in (again, ("export", run.path, "--out", "t.py"), ("match", run.path, "random")):
        assert "has changed" in ck.refuses(*command)
    assert tune(ck, "ideas.py:evaluate").name == f"{run.name}-2"


@pytest.mark.parametrize("transfer", [shutil.copytree, shutil.move])
def test_a_run_finds_its_files_in_a_project_that_was_copied_or_moved(ck, project, transfer):
    folder = tune(ck, "ideas.py:evaluate").path
    os.chdir("..")
    for old, new, games in (("first", "second", 200), ("second", "deep/third", 300)):
        Path("deep").mkdir(exist_ok=True)
        transfer(old, new)
        edit(f"{new}/ideas.py", "def", f"# {new}\ndef")
        run = Path(new, folder)
        ck.json("export", run, "--out", "tuned.py")
        assert f"# {new}" in Path("tuned.py").read_text()
        ck.json("tune", run / "study.toml", "--out", run, "--games", games, "--workers", 1)
        assert f"{new}/ideas.py" in (run / "study.toml").read_text()


@pytest.mark.slow
def test_an_engines_run_plays_after_its_project_is_moved(ck):
    Path("first").mkdir()
    shutil.copy(OLD / "engine.py", "first")
    shutil.copytree(OLD.with_name("format-2") / "engine", "first/runs/old")
    study = tuning.Study.load("first/runs/old/study.toml")
    assert study.engine_dir == str(Path("first").absolute())
    tuning.tune(study, "first/runs/old")
    shutil.move("first", "second")
    assert ck.json("match", "second/runs/old", "random", "--pairs", 1)["forfeits"] == 0


def test_a_run_that_is_moved_alone_keeps_its_files(ck, project):
    shutil.move(tune(ck, "ideas.py:evaluate").path, "../elsewhere")
    ck.json("export", "../elsewhere", "--out", "tuned.py")


def test_what_libraries_do_to_an_optimizers_points(ck, samples):
    options = "tune", "paths.toml", "--workers", 1, "--optimizer"
    line = ck.refuses(*options, "columns_first.py:search")
    assert "expected a point of 8 numbers, not the shape (8, 16)" in line
    assert ck.json(*options, "returns_pair.py:search")["games"] == 160


def test_an_optimizer_has_its_own_modules_and_may_be_edited_where_that_changes_nothing(ck, samples):
    source = "def search(objective):\n import settings\n objective(objective.start, 10)\n"
    source += " return objective.start + settings.CENTER * objective.scales\n"
    points = []
    for name in ("new", "old", "old"):
        path = Path("versions", name, "mine.py")
        path.write_text(source + "def another(): pass\n" * len(points))
        ck.json("tune", "paths.toml", "--optimizer", f"{path}:search", "--out", name)
        points.append(tuning.Run(name).journal.tuned)
    assert points[0] != points[1] == points[2]
    edit("versions/old/settings.py", "-1", "-2")
    line = ck.refuses("tune", "paths.toml", "--optimizer", f"{path}:search", "--out", "old")
    assert "its optimizer's code changed" in line


@pytest.fixture
def old():
    """Puts one of the folders of version 0.2.0 at ./run, in its project."""

    def copy(name):
        for file in OLD.glob("*.py"):
            shutil.copy(file, ".")
        shutil.copytree(OLD / name, "run", copy_function=shutil.copy)

    return copy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("heuristic", ("columns.py", "2", "1")),
        ("heuristic-stopped", ("columns.py", "2", "1")),
        ("rival", ("engine.py", "pull * ", "-pull * ")),
        ("rival-stopped", ("engine.py", "pull * ", "-pull * ")),
    ],
)
def test_an_old_run_resumes_unless_its_code_plays_differently(old, name, change):
    old(name)
    study, before = tuning.Study.load("run/study.toml"), Path("run/record.jsonl").read_text()
    edit(*change)
    with pytest.raises(InputError, match="changed"):
        tuning.tune(study, "run", workers=1)
    Path(change[0]).write_text((OLD / change[0]).read_text() + "\nLATER = 1\n")
    later = Path(change[0]).stat().st_mtime + 60
    os.utime(change[0], (later, later))
    for games in (study.games, study.games + 100):
        run = tuning.tune(study.replace(games=games), "run", workers=1)
        assert (run.is_finished, games - 20 < run.games <= games) == (True, True)
    assert Path("run/record.jsonl").read_text().startswith(before)


def test_an_old_run_of_a_heuristic_is_exported_only_as_it_was(ck, old):
    old("heuristic")
    ck.json("export", "run", "--out", "tuned.py")
    edit("columns.py", "2", "1")
    assert "its heuristic has changed" in ck.refuses("export", "run", "--out", "tuned.py")


@pytest.mark.parametrize(
    ("name", "player", "change"),
    [
        ("match-heuristic", "heuristic:ideas.py:evaluate@center=2", ("columns.py", "2", "1")),
        pytest.param(
            *("match-engine", "connectk:python3 engine.py@option.pull=1"),
            ("engine.py", "pull * ", "-pull * "),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_an_old_match_resumes_unless_its_rival_plays_differently(old, name, player, change):
    old(name)
    options = {"game": "5x4k4", "depth": 2, "pairs": 14, "out": "run", "workers": 1}
    before = Path("run/games.txt").read_text()
    edit(*change)
    with pytest.raises(InputError, match="plays differently"):
        tuning.play_match(player, "winpaths", **options)
    shutil.copy(OLD / change[0], ".")
    assert tuning.play_match(player, "winpaths", **options).games == 28
    assert Path("run/games.txt").read_text().startswith(before)
