"""The outcomes of a step, as the journal stores them."""

import numpy as np

from ck_engine import Game, InputError
from ck_engine.game import NO_MOVE, check_games
from tuning.journal import Entry
from tuning.optimizers.objective import Outcome, Question


def encode_outcome(outcome: Outcome, question: Question) -> dict[str, object]:
    stored: dict[str, object] = {"points": "".join(map(str, outcome.points.tolist()))}
    if outcome.moves is not None:
        lengths = (outcome.moves != NO_MOVE).sum(axis=1)
        stored["moves"] = [
            row[:length].astype(">u2").tobytes().hex()
            for row, length in zip(outcome.moves, lengths, strict=True)
        ]
    if isinstance(question.player, dict):  # an engine's values, for their importances
        sides = question.player, question.opponent
        stored["sides"] = [[*side.values()] if isinstance(side, dict) else None for side in sides]
    return stored


def decode_outcome(stored: Entry, question: Question, games: tuple[Game, ...]) -> Outcome:
    moves = np.full((question.openings, max(game.area for game in games)), NO_MOVE, np.uint16)
    try:
        points = np.array(["012".index(digit) for digit in stored["points"]], np.int8)
        if question.paired:
            return Outcome(points)
        for row, text in zip(moves, stored["moves"], strict=True):
            row[: len(text) // 4] = np.frombuffer(bytes.fromhex(text), ">u2")
    except (KeyError, TypeError, ValueError):
        raise InputError("a step's outcomes are damaged") from None
    for number, game in enumerate(games):
        check_games(game, moves[(number - question.first) % len(games) :: len(games)])
    return Outcome(points, moves)
