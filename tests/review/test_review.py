"""Reviews, mistakes, and the comparison of a file's scores with the solver's."""

import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import random_tuples

import tuning
from ck_engine import FeatureSet, Limit, Position, Searcher, Solver, features, weights_for
from tuning.review import explain
from tuning.review.shares import difference

FILES = Path(__file__).parents[1] / "fixtures" / "files"
SMALL = "5x4k4"
RANK = {"win": 1, "draw": 0, "loss": -1}


def game_with_one_error(solver, seed):
    """Perfect play after three random moves, but for one move that worsens the outcome."""
    generator, position, error = random.Random(seed), Position(solver.game), None
    while not position.is_over:
        solution = solver.solve(position)
        move = solution.move if position.count >= 3 else generator.choice(position.legal_moves())
        if error is None and position.count >= 6:
            worse = [
                other
                for other in position.legal_moves()
                if -RANK[solver.solve(position.play(other)).outcome] < RANK[solution.outcome]
            ]
            if worse:
                move, error = generator.choice(worse), position.count + 1
        position = position.play(move)
    return position, error


def test_a_review_names_the_one_error(ck):
    solver = Solver(SMALL, 4)
    games = [game for seed in range(8) if (game := game_with_one_error(solver, seed))[1]]
    Path("games").write_text("\n".join(end.moves for end, _ in games))
    found = ck.json("review", "games", "--game", SMALL, "--player", "winpaths")
    assert [game["decisive"] for game in found["games"]] == [error for _, error in games] != []
    for (end, error), game in zip(games, found["games"], strict=True):
        assert [move["move"] for move in game["moves"]] == end.moves.split()
        assert all(move["best"] == move["move"] for move in game["moves"][error:])
        wrong = game["moves"][error - 1]
        better = solver.solve(end.history[error - 1].play(wrong["best"]))
        assert RANK[wrong["best_outcome"]] == -RANK[better.outcome] > RANK[wrong["outcome"]]


def test_a_review_by_search(ck):
    (game,) = ck.json("review", FILES / "game.psq", "--depth", 2)["games"]
    wrong = game["moves"][7]
    assert (game["decisive"], wrong["best"], wrong["exact"]) == (8, "f7", False)
    assert (wrong["outcome"], wrong["plies"], wrong["tactic"]) == ("loss", 2, "allows a win in one")
    assert all(move["score"] <= move["best_score"] for move in game["moves"])


def test_perfect_play_has_no_decisive_move(ck):
    command = ("review", "--game", "tictactoe", "--moves", "b2 a1 a3 c1 b1 b3 a2 c2 c3")
    assert ck.json(*command)["games"][0]["decisive"] is None
    assert "No move changed the outcome" in ck(*command).out


def test_a_review_from_a_board_and_of_no_moves(ck):
    start = ("review", "--game", "tictactoe", "--board", ".../.x./...", "--out", "page.html")
    assert ck.json(*start, "--moves", "a2")["games"][0]["decisive"] == 1
    assert ck.json(*start, "--moves", "")["games"][0]["moves"] == []
    assert "no moves to review" in ck.refuses("review", FILES / "connect-4.data")


def test_the_page_keeps_names_as_text(ck):
    Path("game").write_text("# 3x3k3-nogravity\nb2 a2 a1\t1-0\t<script>a against b\n")
    assert ck("review", "game", "--out", "page.html").status == 0
    for page in (Path("page.html").read_text(), tuning.review_games("game")._repr_html_()):
        assert "<script>a" not in page
        assert "&lt;script&gt;a (x)" in page
        assert 'data-step="2"' in page


@pytest.mark.parametrize("has_tuples", [False, True])
def test_differences_add_up_to_the_difference_in_score(has_tuples):
    weights = random_tuples(SMALL, True) if has_tuples else weights_for("tuned", SMALL)
    one, other = Position(SMALL, "3324"), Position(SMALL, "3321")
    found = difference(weights, one, other, 1)
    scores = weights @ features([one, other], 1, weights.feature_set(SMALL))
    assert sum(found.values()) == pytest.approx(scores[0] - scores[1])
    assert ("tuples" in found) == has_tuples
    assert len(found) < 200


def test_features_that_cancel_leave_no_rounding_dust(ck):
    command = ("review", "--game", "gomoku", "--moves", "h8 i9", "--solve-time", "1ms")
    (game,) = ck.json(*command)["games"]
    assert any(move["best"] != move["move"] for move in game["moves"])
    assert all(abs(gain) > 1e-9 for move in game["moves"] for gain in move["features"].values())


def test_mistakes_are_real_and_worst_first(ck):
    player = ("winpaths@depth=1", "--game", "4x4k3")
    found = ck.json("mistakes", *player, "--games", 30, "--out", "out.txt")["mistakes"]
    drops = []
    for mistake in found:
        position = Position("4x4k3", mistake["moves"])
        played, best = (
            -RANK[Solver("4x4k3", 1).solve(position.play(mistake[key])).outcome]
            for key in ("played", "best")
        )
        assert (played, best) == (RANK[mistake["outcome_after"]], RANK[mistake["outcome"]])
        assert set(mistake["families"]) <= {"paths"}
        drops.append(best - played)
    assert drops == sorted(drops, reverse=True)
    assert drops[-1] > 0
    assert any(mistake["families"] for mistake in found)
    again = ck.json("accuracy", "out.txt", "--player", *player)
    assert (again["positions"], again["good"], again["disagreements"]) == (len(found), 0, 0)


def test_mistakes_in_boards_with_scores_for_every_move(ck):
    board = [0] * 21 + [1, 2, 0, 0, 0, 0, 0] * 3
    Path("lines").write_text(f'{{"board": {board}, "move score": [-3, 5, 0, 0, 0, 0, 0]}}')
    (mistake,) = ck.json("mistakes", "winpaths", "lines")["mistakes"]
    assert (mistake["moves"], mistake["played"], mistake["best"]) == ("1 2 1 2 1 2", "1", "2")


def test_a_saved_game_can_be_scored(ck):
    Path("games").write_text("# 3x3k3-nogravity\nb2 a2 a1 c3 c1 b1 a3\t1-0\tA moved first\n")
    found = ck.json("accuracy", "games", "--player", "minimax", "--depth", 9)
    assert (found["positions"], found["perfect"]) == (7, 1)


def test_a_score_that_disagrees_is_reported(ck, caplog):
    Path("line").write_text("11223 -7\n")
    command = ("solve", "--game", SMALL, "--positions", "line")
    assert "our score 0 disagrees with the file's -7" in ck(*command).out
    assert "1 of 1 scores disagree" in caplog.text
    (row,) = ck.json(*command, "--input-format", "pons0")
    assert (row["outcome"], row["score"], row["agrees"]) == ("loss", -7, True)
    assert ck.json("accuracy", "line", "--game", SMALL)["disagreements"] == 1
    caplog.clear()
    assert ck("review", "line", "--game", SMALL, "--input-format", "pons").status == 0
    assert "the file says -7, but the solver finds 0" in caplog.text


def test_the_samples_scores_agree_and_so_do_outcomes(ck):
    for name in ("pons_from0.txt", "scores.csv"):
        assert [row["agrees"] for row in ck.json("solve", "--positions", FILES / name)] == [
            True
        ] * 4
    Path("boards").write_text(".../.x./...\t1/2-1/2\n.../ox./...\t0-1\n")
    rows = ck.json("solve", "--game", "tictactoe", "--positions", "boards")
    assert [row["agrees"] for row in rows] == [True, False]


def test_analyze_shares_its_time_between_its_searches(ck, monkeypatch):
    asked = []

    class Instant(Searcher):
        def search(self, position, limit, **options):
            asked.append(limit.time)
            return replace(super().search(position, Limit(depth=2), **options), seconds=limit.time)

    monkeypatch.setattr(explain, "Searcher", Instant)
    assert len(ck.json("analyze", "--time", 2)["moves"]) == 7
    assert sum(asked) == pytest.approx(2)


def test_analyze_gives_the_score_of_a_heuristic():
    middle = tuning.Heuristic(lambda board: 3 * board[:, 3].sum())
    result = tuning.analyze("1", middle, depth=1).result
    assert (str(result.move), result.score.value, result.depth) == ("4", pytest.approx(3), 1)


def test_analyze_makes_up_no_score_for_a_player_that_gives_none(ck):
    assert ck.json("analyze", "--player", "random")["score"] is None
    assert "(no score; " in ck("analyze", "--player", "random").out


def chances_on_page(review):
    """For each move: its player's chance, and that of the better move if there is one."""
    rows = re.findall(r"<td>(\d+)%[^<]*</td><td>(?:\w+ \((\d+)%)?", review._repr_html_())
    assert len(rows) == len(review.games[0].moves)
    return [(int(played), int(better or played)) for played, better in rows]


@pytest.mark.slow
def test_hindsight_is_not_set_against_a_search():
    moves = "4 4 4 4 4 3 4 7 3 3 3 7 7 1 1 7 3 1 5 5 5 5 5 7 1 5 1 1 3 7 2 2"
    review = tuning.review_games(Position("connect4", moves))
    twelfth = review.games[0].moves[11]
    assert (twelfth.value.outcome, twelfth.best) == ("loss", twelfth.move)
    assert all(played <= better for played, better in chances_on_page(review))


@pytest.mark.slow
def test_the_chances_of_a_well_played_game_are_steady():
    moves = "h8 g7 h6 h9 g9 i7 h7 g8 g6 i8 i6 f6 h5 h4 j7 k8 j6 k6 j5 j4"
    chances = chances_on_page(tuning.review_games(Position("gomoku", moves), solve_time=0.001))
    for_x = [abs(100 * (number % 2) - own) for number, (own, _) in enumerate(chances)]
    assert abs(np.mean(for_x[0::2]) - np.mean(for_x[1::2])) < 4
    assert np.abs(np.diff(for_x)).mean() < 7


@pytest.mark.parametrize("rules", ["connect4", "8x7k4"])  # the solver knows only the first
def test_a_missed_win_decides_nothing_and_differences_are_in_words(rules):
    (game,) = tuning.review_games(Position(rules, "44551"), depth=4, solve_time=0.01).games
    assert game.decisive is None
    assert game.verdict.startswith("Move 5 missed a win")
    move = next(move for move in game.moves if move.features)
    name = next(iter(move.features))
    meanings = {feature.name: feature.meaning for feature in FeatureSet(rules).base}
    assert move.reason.startswith(meanings[name])
    assert name not in move.reason
