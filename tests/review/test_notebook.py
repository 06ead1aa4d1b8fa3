"""What notebooks show."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

import ck_engine
import tuning
from ck_engine import InputError, Limit, Position, Searcher, Solver, features, weights_for
from ck_engine.search import Stop
from tuning.fit.positions import self_play
from tuning.players import make_player
from tuning.review.chances import fit_chances
from tuning.review.judging import Value

# Users make or raise these, and no call returns them as its result.
NOT_RESULTS = {"Family", "FeatureSet", "Game", "Limit", "Objective", "Searcher", "Solver", "Sprt"}
NOT_RESULTS |= {"Heuristic", "Study", "Switches", "View"}


def parts(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from parts(child)


def control(board, name):
    return next(
        part
        for part in parts(board)
        if name in (getattr(part, "description", None), getattr(part, "tooltip", None))
    )


def shown(board):
    return " ".join(str(getattr(part, "value", "")) for part in parts(board))


def test_a_game_is_played_by_clicks_and_taken_back():
    board = tuning.play("4x4k3", lambda position: position.legal_moves()[-1])
    control(board, "1").click()
    assert "<title>4x4k3 1 4</title>" in shown(board)
    assert all(word in shown(board) for word in ("Best moves for x", "Family", "logistic fit"))
    control(board, "2").click()
    control(board, "← Back").click()
    for _ in range(2):
        control(board, "1").click()
    assert "<title>4x4k3 1 4 1 4 1</title>" in shown(board)
    assert "The first player (x) wins." in shown(board)
    control(board, "2").click()
    assert "The first player (x) wins." in shown(board)


@pytest.mark.parametrize(("first", "side", "start"), [(True, "x", ""), (False, "o", "7 ")])
def test_the_user_keeps_one_side_and_a_double_click_is_one_move(first, side, start):
    board = tuning.play("connect4", lambda position: position.legal_moves()[-1], first=first)
    control(board, "Show values").value = False
    button = control(board, "1")
    button.click()
    button.click()
    assert f"<title>7x6k4 {start}1 7</title>" in shown(board)
    board.children[0].value -= 1  # the opponent is to move there
    control(board, "2").click()
    assert f"<title>7x6k4 {start}1</title>" in shown(board)
    control(board, "Next →").click()
    for _ in range(2):
        control(board, "← Back").click()
    control(board, "3").click()
    assert f"<title>7x6k4 {start}3 7</title>" in shown(board)
    assert f"You play {side}." in shown(board)


def test_the_board_allows_the_widgets_of_colab():
    project = (Path(__file__).parents[2] / "pyproject.toml").read_text()
    assert 'notebooks = ["ipywidgets>=7.7"' in project


@pytest.mark.parametrize(
    ("position", "square", "moves"),
    [
        (Position("tictactoe", "b2 a1"), "c3", "b2 c3"),
        (Position("2c2", "4 5"), "3", "4 3g"),
        (Position("connect4", "4 5", players=3), "3", "4 3"),
    ],
)
def test_a_move_on_an_earlier_board_replaces_the_later_ones(position, square, moves):
    board = tuning.step_through(position)
    board.children[0].value = 1
    if position.game.neutral:
        control(board, "Drop a neutral piece").value = True
    control(board, square).click()
    assert f"{position.game} {moves}</title>" in shown(board)


def test_analyze_is_the_command(ck):
    printed = ck.json("analyze", "--moves", "4453", "--depth", 4, "--tree", 1, "--no-table")
    found = tuning.analyze("4453", depth=4, tree=1, without=["table"]).to_dict()
    assert found | {"seconds": 0} == printed | {"seconds": 0}
    with pytest.raises(InputError, match="did you mean 'table'"):
        tuning.analyze(without="tabel")


@pytest.mark.slow
def test_chances_foretell_the_results_of_other_games():
    game, limit = ck_engine.Game.parse("connect4"), Limit(depth=4)
    player = make_player("tuned", game, limit)
    chances, searcher = fit_chances(player, game), Searcher(game)
    played, rows = self_play(player.weights, limit, 2000, 1).play(Stop()), []
    for number, (moves, points) in enumerate(zip(played.moves, played.points, strict=True)):
        positions = ck_engine.game.replay(game, moves).history[:-1]
        position = positions[number % len(positions)]
        chance = chances.of(Value.of(searcher.search(position, limit).score), position.turn)
        rows.append((chance, abs(position.turn - points / 2)))
    quarters = np.array([part.mean(axis=0) for part in np.array_split(np.array(sorted(rows)), 4)])
    assert quarters[:, 0] == pytest.approx(quarters[:, 1], abs=0.06)


@pytest.mark.slow
def test_every_public_result_is_readable(small_run):
    Path("games.txt").write_text("4455667\t1-0")
    position, quick = Position("connect4", "4453"), {"pairs": 5, "depth": 1}
    search = Searcher("connect4").search(position, Limit(depth=4), every_move=True)
    match = tuning.play_match("winpaths", "random", **quick)
    review = tuning.review_games(Position("tictactoe", "b2 a2 a1"))
    mistakes = tuning.find_mistakes("winpaths@depth=1", game="5x4k4", games=10)
    Path("endings.txt").write_text("121212")
    results = [
        *(position, position.legal_moves(), search, search.move, search.score, search.values),
        *(search.iterations, Solver("connect4").solve(Position("connect4", "121212"))),
        *(weights_for("tuned"), features(position, 0), tuning.analyze(position, depth=2)),
        *(match, match.stats, match.estimate, tuning.Trinomial(3, 1, 2), small_run),
        *(review, review.games[0], review.games[0].moves, mistakes, mistakes[0]),
        tuning.play_tournament(["winpaths", "random"], **quick),
        tuning.accuracy("endings.txt", "winpaths"),
        tuning.examples("games.txt"),
        tuning.read_positions("games.txt"),
        tuning.ablate("tuned", ["gap"], **quick),
        tuning.shapley("tuned", ["gap", "odd_even"], games=100, repeats=2, **quick),
        tuning.race(tuning.Study(games=100, depth=1), ["spsa"], seeds=1, pairs=5),
    ]
    for result in results:
        forms = DisplayFormatter().format(result)[0]
        text = forms.get("text/html") or forms.get("image/svg+xml") or forms["text/plain"]
        text = re.sub(r"(?s)<(script|style)>.*?</\1>|</?[a-z][^>]*>", " ", text)
        assert not re.search(r"\b[A-Z]\w+\(|column=|\.\d{8}", text), text
    assert DisplayFormatter().format(position.legal_moves()[:2])[0]["text/plain"] == "[1, 2]"
    public = {
        name
        for package in (ck_engine, tuning)
        for name in package.__all__
        if inspect.isclass(kind := getattr(package, name)) and not issubclass(kind, BaseException)
    }
    assert public - NOT_RESULTS - {type(result).__name__ for result in results} == set()
