from pathlib import Path

import pytest

import tuning
from ck_engine import Weights


def test_planted_weights_come_back_as_whole_numbers():
    planted = {"paths.missing2": 0.3, "odd_even.opener.hot.odd": 0.9, "runs.length2": 0.1}
    table = tuning.simplify(Weights("connect4", planted), 3, games=1200, pairs=20, depth=1)
    assert table.weights[0].nonzero() == {
        name: round(10 * value) for name, value in planted.items()
    }


def test_the_few_weights_keep_the_search_settings_of_the_full_ones():
    full = Weights("5x4k4", {"paths.missing2": 1}).with_searcher({"reduction": 1})
    table = tuning.simplify(full, 1, games=200, pairs=2, nodes=20)
    assert table.weights[0].searcher == full.searcher


@pytest.mark.slow
def test_the_command_writes_weights_that_measure_as_it_says(ck):
    options = ("--depth", 1, "--pairs", 100)
    found = ck.json("simplify", "tuned", "--size", 12, "--size", 2, "--games", 600, *options)
    two, twelve = found["sizes"]
    assert two["elo"] < twelve["elo"] < 0
    assert len(Weights.load(twelve["weights"]).nonzero()) == 12
    assert ck.json("match", twelve["weights"], "tuned", *options)["elo"] == twelve["elo"]
    assert Path("simplified/weights-12.csv").read_text().count("\n") == 13
    assert Path(found["plot"]).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tuned", "--size", 0], "a size is from 1"),
        (["tuned", "--size", 5000], "a size is from 1"),
        (["tuned", "--family", "nothing"], "nothing"),
        (["tuned", "--family", "defense"], "cannot use defense"),
        (["tuned", "--family", "paths", "--size", 9], "from 1 to 8"),
        (["minimax"], "no weights"),
        (["tuned", "--games", 5], "games must be"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(ck, arguments, message):
    assert message in ck.refuses("simplify", *arguments)
    assert not Path("simplified").exists()


def test_only_the_named_families_are_chosen():
    table = tuning.simplify(
        "untuned", families="runs.length2+paths.missing2", games=200, pairs=10, depth=1
    )
    assert table["size"].tolist() == [2]
    assert table.weights[0].nonzero().keys() <= {"runs.length2", "paths.missing2"}
