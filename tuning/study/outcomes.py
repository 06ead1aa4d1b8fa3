"""The outcomes of a step, as the journal stores them."""

import numpy as np
from numpy.typing import NDArray

from ck_engine import Game, InputError
from ck_engine.game import check_games, padded, unpadded
from tuning.arena.openings import Moves
from tuning.journal.events import Answer
from tuning.optimizers.budget import Outcome, Question


def encode_outcome(outcome: Outcome, question: Question) -> Answer:
    stored = Answer("".join(map(str, outcome.points.tolist())))
    if outcome.moves is not None and outcome.opening_lengths is not None:
        stored.moves = [np.array(row, ">u2").tobytes().hex() for row in unpadded(outcome.moves)]
        stored.openings = outcome.opening_lengths.tolist()
    if isinstance(question.player, dict):  # an engine's values, for their importances
        sides = question.player, question.opponent
        stored.sides = [[*side.values()] if isinstance(side, dict) else None for side in sides]
    return stored


def decode_outcome(stored: Answer, question: Question, games: tuple[Game, ...]) -> Outcome:
    try:
        points = np.array(["012".index(digit) for digit in stored.points], np.int8)
        if question.paired:
            return Outcome(points)
        rows = [np.frombuffer(bytes.fromhex(text), ">u2").tolist() for text in stored.moves or ()]
        moves = padded(rows, max(game.area for game in games)).reshape(question.openings, -1)
    except ValueError:
        raise InputError("a step's outcomes are damaged") from None
    for number, game in enumerate(games):
        check_games(game, moves[(number - question.first) % len(games) :: len(games)])
    return Outcome(points, moves)


def self_played(stored: Answer, game: Game) -> tuple[NDArray[np.int8], Moves]:
    """The first player's half points and the moves, in an outcome of self-play on one board."""
    question = Question(None, None, 0, len(stored.points), paired=False)
    points, moves, _ = decode_outcome(stored, question, (game,))
    assert moves is not None
    return points, moves
