"""Kaggle: an episode of ConnectX or of the Game Arena, and solved boards as JSON lines."""

import math
import re
from collections.abc import Iterator
from typing import Any

from ck_engine import Game, InputError
from ck_engine.errors import located, quoted
from ck_engine.text import parse_json
from tuning.data.formats.base import (
    LONGEST_LINE,
    Format,
    Source,
    move_at,
    numbered_lines,
    one_record_a_line,
    starts_like,
    whole_number,
)
from tuning.data.formats.boards import flat_board
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, WIN_OF_SEAT, Record

# A parsed value takes some 100 bytes. A full game on the largest board has a sixth of these.
MAX_EPISODE_VALUES = 1_000_000
_ARENA_DEFAULTS = {"columns": 7, "rows": 6, "x_in_row": 4}
_NO_OBJECT = re.compile(r"\s*(#|```|$)")
_FAILURES = ("INVALID", "TIMEOUT", "ERROR")
_STATUSES = ("ACTIVE", "INACTIVE", "DONE", *_FAILURES)


def _read_episode(source: Source) -> Iterator[Record]:
    if sum(map(source.text.count, ",[{")) > MAX_EPISODE_VALUES:
        raise InputError(f"holds more than an episode's limit of {MAX_EPISODE_VALUES:,} values")
    episode = parse_json(source.text)
    try:
        yield _episode(episode)
    except KeyError as error:
        raise InputError(f"is not a ConnectX episode: it lacks {error}") from None
    except (TypeError, AttributeError, IndexError):
        raise InputError("is not a ConnectX episode: its steps are not pairs of agents") from None


def _episode(episode: dict[str, Any]) -> Record:
    game, steps, result = _game(episode["configuration"]), episode["steps"], None
    moves: list[str] = []
    for number in range(1, len(steps)):
        with located(f"step {number}"):
            before, after = _statuses(steps[number - 1]), _statuses(steps[number])
            if before.count("ACTIVE") != 1 or before.index("ACTIVE") != len(moves) % 2:
                raise InputError("the players do not take turns")
            seat = len(moves) % 2
            if after[seat] in _FAILURES:  # that action was not played
                result = WIN_OF_SEAT[1 - seat]
                break
            action = steps[number][seat]["action"]
            is_arena = isinstance(action, dict)
            column = whole_number(action["submission"] if is_arena else action, "an action")
            if not (is_arena and column == -1):  # which is no move
                moves.append(str(move_at(game, column)))
    last = steps[-1]
    if not result and "ACTIVE" not in _statuses(last):
        result = _result(episode.get("rewards") or [agent["reward"] for agent in last])
    names = (episode.get("info") or {}).get("teamnames") or ()
    players = tuple(map(str, names)) if len(names) == 2 else ()
    return Record(game, 1, " ".join(moves), result=result, is_forfeit=True, players=players)


def _game(settings: dict[str, Any]) -> Game:
    keys = ["columns", "rows", "inarow"]
    if name := settings.get("openspielgamename"):
        if name.strip().lower() != "connect_four":
            raise InputError(f"is an episode of {quoted(name)}, not of connect_four")
        settings = _ARENA_DEFAULTS | (settings.get("openspielgameparameters") or {})
        keys = list(_ARENA_DEFAULTS)
    width, height, k = (whole_number(settings[key], key) for key in keys)
    return Game(width, height, k)


def _statuses(step: list[dict[str, Any]]) -> list[str]:
    statuses = [step[seat]["status"].strip().upper() for seat in (0, 1)]
    for status in statuses:
        if status not in _STATUSES:
            raise InputError(f"{quoted(status)} is not an agent's status")
    return statuses


def _result(rewards: list[float | None]) -> str:
    """Old and new replays use different scales, and an agent that failed has no reward."""
    try:
        first, second = (-math.inf if reward is None else float(reward) for reward in rewards)
    except (ValueError, OverflowError):
        raise InputError(f"the rewards must be two numbers, not {quoted(rewards)}") from None
    if first == second:
        return DRAW
    return FIRST_WINS if first > second else SECOND_WINS


def _read_lines(source: Source) -> Iterator[Record]:
    text, game = source.text, source.game
    if not game.gravity or game.neutral:
        raise InputError(f"Kaggle's format is for Connect-K with gravity, not {game}")
    if re.match(r"\s*\[", text):
        raise InputError("is one JSON array; write each board's object on a line of its own")
    lines = (pair for pair in numbered_lines(text) if not _NO_OBJECT.match(pair[1]))
    return one_record_a_line(source, _fill_in_board, lines)


def _fill_in_board(record: Record, line: str) -> None:
    if len(line) > LONGEST_LINE:
        raise InputError("is too long to be a position")
    game, entry = record.game, parse_json(line)
    if not isinstance(entry, dict) or not isinstance(entry.get("board"), list):
        raise InputError(f'"board" must list {game.area} cells, each 0, 1 or 2')
    record.board = flat_board(entry["board"], game)
    if entry.get("score") is not None:
        record.score = whole_number(entry["score"], '"score"')
    if (scores := entry.get("move score")) is not None:
        is_row = isinstance(scores, list) and len(scores) == game.width
        if not (is_row and {int, float} >= set(map(type, scores)) and sum(map(abs, scores)) < 1e9):
            raise InputError(f'"move score" must list {game.width} numbers')
        record.move_scores = tuple(scores)


# An episode has boards too, but only deep inside.
LINES = Format(starts_like(r'\A(?:[ \t]*[#/`].*\n|[\s\[])*\{[^{]*"board *"'), _read_lines)
EPISODE = Format(starts_like(r"^[ \t]*\{"), _read_episode)
