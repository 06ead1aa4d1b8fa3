import naive
import pytest

from ck_engine import FeatureSet, Position, Weights


@pytest.mark.parametrize(
    ("game", "families"),
    [("connect4", ["gap", "double_threats"]), ("2c2", ["blocking"]), ("9x7k5-nogravity", ["runs"])],
)
def test_each_board_shows_its_feature_by_the_slow_count(ck, game, families):
    for feature in ck.json("features", "--game", game, *families)["features"]:
        example = feature["example"]
        counts = naive.terms(Position(game, example["moves"]), example["seat"])
        assert counts[feature["name"]] == example["count"] != 0
        assert example["marked"]


def test_a_board_marks_the_line_and_its_words_are_defined(ck):
    text = ck("features", "shapes.opener.row1.xx_x").out
    assert "X * X X" in text or "X X * X" in text
    assert all(f"\n{word} " in text for word in ("line", "live line", "opener"))
    assert "zugzwang" not in text


@pytest.mark.parametrize("game", ["connect4", "2c2", "gomoku"])
def test_no_two_features_of_a_family_have_one_meaning(game):
    base = FeatureSet(game).base
    assert len({(feature.family, feature.meaning) for feature in base}) == len(base)


def test_counts_agree(ck, small_run):
    assert ck.json("features", "--brief")["count"] == 564
    assert "has 564 features" in ck("features", "--brief").out
    assert "564 weights" in (small_run.path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_weights_choose_the_features_and_tuples_are_little_boards(ck):
    values = {"paths.missing2": 3, "tuples.2x2.c1._-/x_.first": -2}
    Weights("connect4", values).save("few.json")
    text = ck("features", "--weights", "few.json", "--table", "few.md").out
    assert "paths.missing2 = 3" in text
    assert "paths.missing3" not in text
    assert "first = -2\n  _ .  " in text
    assert len(ck("features", "tuples").out.splitlines()) < 1000


def test_a_place_lists_its_arrangements_however_many(ck, monkeypatch):
    monkeypatch.setattr("tuning.report.feature_list.MOST_TUPLES", 1)
    values = {"tuples.2x2.c1._-/x_.first": -2, "tuples.2x2.c1._-/o_.first": 1}
    Weights("connect4", values).save("few.json")
    lines = ck("features", "--weights", "few.json").out.splitlines()
    assert {f"{name} = {value}" for name, value in values.items()} <= set(lines)
