"""Whatever a study's settings, its verdict is the match that the user would play to check it."""

import random
import shlex
from pathlib import Path

import pytest
import tomli_w
from simulated import study_run

import tuning
from ck_engine import Game, Limit, weights_for
from ck_engine.search import Stop
from tuning import Study, play_match
from tuning.arena.arena import Arena
from tuning.players import make_player

PAIRS = 30


class Remembering(Arena):
    def __init__(self):
        super().__init__(progress=False)
        self.batches = []

    def play(self, batches, *arguments, **options):
        self.batches += batches
        return super().play(batches, *arguments, **options)


def drawn_study(chance):
    """Settings that can go together."""
    games = chance.choice([["5x4k4"], ["6x5k4"], ["5x5k4", "6x5k4"], ["6x6k5", "5x4k4"]])
    settings = {"game": games, "seed": chance.randrange(9), "confirmation_games": 2 * PAIRS}
    settings |= chance.choice([{"depth": 1}, {"depth": 2}, {"nodes": 40}])
    if start := chance.choice([None, "minimax", "in-a-row", "untuned", "tuned", "own.json"]):
        settings["start"] = start
    learners = ["auto", "spsa", "cma", "regression", "optuna"]
    stages = [
        {"optimizer": chance.choice(learners), "games": 200} for _ in range(chance.choice([1, 2]))
    ]
    if len(games) == 1 and chance.random() < 0.5:
        stages[-1] = {"optimizer": "td", "games": 1500, "tuple_shapes": ["2x2"]}
        settings["families"] = ["all", "tuples"]
    elif chance.random() < 0.3:
        settings["families"] = ["paths", "runs"]
    settings |= {"stages": stages} if len(games) == 1 and chance.random() < 0.6 else stages[-1]
    if chance.random() < 0.3:
        settings["bounds"] = {"paths.missing1": [2, 30]}
    if chance.random() < 0.4:
        settings["searcher"] = chance.choice([{"reduction": 0}, {"quiescence": False}])
    is_by_matches = settings.get("optimizer") in ("spsa", "cma", "optuna")
    if is_by_matches and "nodes" in settings:
        settings["searcher"] = {"lateness": {"start": 2, "min": 0, "max": 4}}
    if is_by_matches and chance.random() < 0.5:
        settings["opponents"] = ["self", "start", "tuned"]
    return settings


def assert_true(run, start, study):
    """On each board, the run's match against its start is that of `ck match RUN START`."""
    limit = {key: value for key, value in vars(study.limit).items() if value}
    stored = [match for label, match in run.confirmations.items() if label.startswith("start")]
    for place, game in enumerate(study.game):
        match = play_match(run.path, start, game, pairs=PAIRS, seed=study.seed, **limit)
        moves = match.played.moves.tolist()
        if run.verdict.startswith("Unchanged"):
            assert moves[0::2] == moves[1::2]
            continue
        for key in ("game", "pentanomial", "distinct_games", "nodes_by_side", "moves_by_side"):
            assert getattr(stored[place], key) == getattr(match, key)
        yield game, match.played.moves


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 9))]
)
def test_any_study_is_measured_against_the_player_that_it_names(seed, ck, monkeypatch):
    chance = random.Random(seed)
    settings = drawn_study(chance)
    Path("study.toml").write_text(tomli_w.dumps(settings))
    own = weights_for("in-a-row", settings["game"][0]).with_tuples(["lines"])
    own.replace({own.names[-7]: 3}).with_searcher({"razoring": 2}).save("own.json")
    study, start = Study.load("study.toml"), settings.get("start", "winpaths")
    if chance.random() < 0.5:
        tuning.tune(study, "run", callback=lambda run: run.games > study.games / 2)
    if chance.random() < 0.4:
        study_run(study)
        study = study.replace(games=study.games + 200)
    arena = Remembering()
    run = study_run(study, arena=arena)
    for game, moves in assert_true(run, start, study):
        named = make_player(start, Game.parse(game), study.limit).identity
        confirmed = [
            batch
            for batch in arena.batches
            if (str(batch.game), batch.b.identity, len(batch)) == (game, named, 2 * PAIRS)
            and batch.openings.description.startswith("held-out")
        ]
        for batch in confirmed:  # none, if an earlier call played that match
            assert batch.play(Stop()).moves.tolist() == moves.tolist()

    found = ck.json("tune", "run/study.toml", "--out", "run")
    assert found["verdict"] == run.verdict
    words = shlex.split(found["next"])[1:]
    if "--minutes" in words:
        words[-1] = "0.05"
        monkeypatch.setattr("tuning.study.minutes._OVERRUN_SECONDS", 1e9)
    result = ck(*words, *["--check", "0"] * (words[0] == "export"))
    assert result.status == 0, result.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {
            "start": "champion",
            "optimizer": "td",
            "families": ["all", "tuples"],
            "tuple_shapes": ["lines", "2x2"],
            "games": 2000,
        },
        {"game": ["7x7k5", "7x6k4"], "start": "tuned"},
        {"game": ["7x6k4", "6x5k3"], "start": "champion"},
        {"start": "tuned", "nodes": 200, "searcher": {"reduction": 0}},
    ],
)
def test_a_start_that_does_not_fit_the_study_is_still_what_it_has_to_beat(settings):
    study = Study(games=200, depth=2, confirmation_games=2 * PAIRS).replace(**settings)
    arena = Remembering()
    run = study_run(study, arena=arena)
    list(assert_true(run, study.start, study))
    checks = [batch for batch in arena.batches if batch.a.name == "candidate" == batch.b.name]
    first = {}
    for batch in checks:
        if batch.openings.description.startswith("selection"):
            first.setdefault(batch.game, batch.b.identity)
    named = {game: make_player(study.start, game, study.limit).identity for game in first}
    assert (first, len(first)) == (named, len(study.game))
    again = study_run(Study.load("run/study.toml"), "again")
    assert (again.verdict, again.weights) == (run.verdict, run.weights)


def test_an_opponent_plays_each_board_with_that_boards_weights():
    arena = Remembering()
    study = Study(game=["7x6k4", "8x8k4"], optimizer="spsa", opponents=["tuned"], games=100)
    study_run(study.replace(depth=1, confirmation_games=0), arena=arena)
    met = {(batch.game, batch.b.identity) for batch in arena.batches}
    assert met == {
        (game, make_player("tuned", game, Limit(depth=1)).identity)
        for game in map(Game.parse, study.game)
    }


@pytest.mark.slow
def test_a_regression_allows_for_the_tuples_that_it_holds():
    study = Study(start="champion", optimizer="regression", games=2000, depth=2)
    run = study_run(study.replace(confirmation_games=0))
    # A fit that ignores the tuples loses about 90 Elo here.
    assert play_match(run.journal.tuned, "champion", pairs=500, depth=2).elo > -65


@pytest.mark.slow
@pytest.mark.parametrize(("families", "is_advised"), [(None, True), ([], False)])
def test_tuples_are_advised_only_after_a_study_of_weights(families, is_advised):
    searcher = {"lateness": {"start": 0.3, "min": 0, "max": 1}}
    study = Study(start="champion", optimizer="spsa", games=100, nodes=40, confirmation_games=0)
    run = study_run(study.replace(families=families, searcher=searcher))
    assert run.journal.is_unchanged
    assert ("relies on its tuples" in str(run)) == is_advised


def test_a_start_that_names_no_game_brings_its_own():
    weights = weights_for("in-a-row", "6x5k4").with_tuples(["lines"])
    weights.save("start-6x5.json")
    run = study_run(Study(start="start-6x5.json", games=100, depth=1, confirmation_games=0))
    assert (run.study.game, run.journal.tuned.tuples) == (("6x5k4",), ("lines",))
    assert (
        study_run(Study(start="run", games=100, depth=1, confirmation_games=0), "next").game
        == weights.game
    )


def test_a_run_gives_examples_without_its_random_openings():
    run = study_run(Study(game="6x5k4", optimizer="regression", games=100, depth=1, openings=5))
    assert tuning.examples(run).plies.min() == 5
