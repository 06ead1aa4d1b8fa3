import random
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from simulated import study_run

import tuning
from ck_engine import InputError, Weights
from ck_engine.evaluation import tuples_of
from tuning import Study
from tuning.report import pictures
from tuning.table import Table


def text_of(run):
    return re.sub('src="[^"]*"', "", tuning.write_report(run).read_text(encoding="utf-8"))


def engine(values):
    def move(position):
        noise = random.Random(position.moves)
        return min(
            position.legal_moves(),
            key=lambda move: values["center"] * abs(move.column - 3) + noise.random(),
        )

    return move


def test_a_match_is_shown_once_and_says_who_searched_how_deep(small_run):
    text = (small_run.path / "report.html").read_text(encoding="utf-8")
    assert text.count(">against winpaths, both at depth 4</td>") == 1
    assert ">against winpaths, both at depth 6</td>" in text
    assert ">against the starting weights" not in text


def test_an_engines_parameters_are_reported_and_swept():
    parameters = {"center": {"start": 0, "min": -2, "max": 2, "integer": True}}
    study = Study(engine=engine, parameters=parameters, games=100, confirmation_games=20)
    run = tuning.tune(study, "mine")
    page = Path("mine/report.html").read_text(encoding="utf-8")
    assert page.index(">center</td>") < page.index("s a move")
    assert "0.000 s" not in page
    assert run.importances().to_dict() == {"center": 1}
    table = tuning.sweep(run, "center", [run.parameters["center"], -2], pairs=15)
    assert table.elo[0] == 0 > table.elo[1]
    with pytest.raises(InputError, match="did you mean 'center'"):
        tuning.sweep(run, "centre", [1])
    with pytest.raises(InputError, match="not weights"):
        tuning.ablate(run)


@pytest.mark.parametrize("measure", ["removed", "fair share"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_stored_table_is_ordered_by_its_measure_whatever_its_sum(monkeypatch, measure, sign):
    monkeypatch.setattr(pictures, "_picture", lambda *_: None)
    table = Table.of({"family": ["gap", "paths"], "elo": [sign * 9, sign * 4]}, "", measure=measure)
    ((_, rows),) = pictures.analyses([Table.restored(table.records(), table.about())])
    assert rows.elo.is_monotonic_decreasing == (measure == "fair share")


@pytest.mark.slow
def test_the_tables_of_the_last_release_reach_the_report_with_sound_errors():
    run = tuning.Run(
        shutil.copytree(Path(__file__).parents[1] / "fixtures/format-2/weights", "run")
    )
    tables = run.ablations().values()
    for table in tables:
        assert table.elo_error.equals((table.elo_high - table.elo_low) / 2)
    assert [table.measure[0] for table in tables] == [
        "removed",
        "removed and retuned",
        "fair share",
        "interaction",
    ]
    assert text_of(run).count("could make these intervals too narrow") == 2


@pytest.mark.slow
def test_an_unfinished_run_is_analyzed_as_unconfirmed(small_run):
    record = Path(shutil.copytree(small_run.path, "run"), "record.jsonl")
    record.write_text(before := "".join(record.read_text().splitlines(True)[:8]))
    assert "unconfirmed" in tuning.format_table(tuning.ablate("run", ["gap"], pairs=5))
    assert "unconfirmed" in text_of("run")
    assert record.read_text() == before


@pytest.mark.slow
def test_one_runs_errors_foretell_the_spread_between_seeds():
    families = ["paths", "gap", "double_threats"]
    study = Study(
        optimizer="regression", families=families, games=1500, depth=1, confirmation_games=0
    )
    runs = [study_run(study.replace(seed=seed), None) for seed in range(4)]
    tables = [tuning.weight_table(run).set_index("feature") for run in runs]
    names = tables[0].index[:30]
    spread = np.std([table.weight[names] for table in tables], axis=0, ddof=1)
    ratios = spread / (tables[0].weight_error[names] / 1.96)
    assert 0.6 < np.sqrt(np.mean(ratios**2)) < 1.5


def test_tuples_are_one_family_to_every_analysis():
    blank = Weights("connect4", {"paths.missing2": 1}, tuples=["2x2"])
    noise = np.random.default_rng(0).normal(size=len(tuples_of(blank)))
    weights = blank.with_array(np.append(blank.array[: -len(noise)], 5 * noise))
    options = {"pairs": 60, "depth": 1}
    assert tuning.ablate(weights, **options).set_index("family").elo_low["tuples"] > 0
    assert tuning.sweep(weights, "tuples", [1, 0], **options).elo.tolist()[0] == 0
    assert list(tuning.correlations(weights)) == ["paths", "tuples"]
    assert list(tuning.ablate(weights, by="feature", **options).family) == ["paths.missing2"]
