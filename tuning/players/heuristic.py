"""A Python function that scores boards, as a player: `heuristic:FILE.py:FUNCTION[@key=value]`."""

import ast
import inspect
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Limit, Position
from ck_engine.errors import located, quoted, unknown
from ck_engine.players import Mover, Player, Reply, parse_limit
from ck_engine.text import TRUTH, split_options
from tuning.players import hangs
from tuning.players.alpha_beta import AlphaBeta, Board, board_of
from tuning.players.callables import identity_of
from tuning.players.portable import Portable
from tuning.players.user_code import (
    definition_of,
    failure,
    load_function,
    name_of,
    place,
    running_at,
)

HEURISTIC_FORM = re.compile(r"\s*heuristic\s*:(.*?)(?:@([^@/\\]*))?", re.IGNORECASE | re.DOTALL)
USUAL_LIMIT = Limit(depth=2)
_SUPPLIED = ("board", "position", "seat")
_OWN_KEYS = ("depth", "nodes", "time", "name")
# An annotation may name what is imported only under TYPE_CHECKING. 4 is annotationlib's STRING.
_AS_TEXT: dict[str, Any] = {"annotation_format": 4} if sys.version_info >= (3, 14) else {}

Value = bool | int | float | str


class Heuristic:
    """A player that searches with `evaluate(board, **values)`. docs/engines.md describes `board`.

    If the player has no search limit of its own, it uses the limit of the match.

    >>> def evaluate(board, center=3):
    ...     return center * board[:, 3].sum()
    >>> play_match(Heuristic(evaluate, depth=2, center=1), "random", pairs=2, workers=1).games
    4
    """

    def __init__(
        self,
        evaluate: Callable[..., Any],
        /,
        depth: int | None = None,
        nodes: int | None = None,
        time: float | str | None = None,
        name: str | None = None,
        **values: Any,
    ) -> None:
        if not callable(evaluate):
            raise InputError(f"a heuristic is a function of a board, not {quoted(evaluate)}")
        self.evaluate, self.name, self.values = evaluate, name or name_of(evaluate), values
        self.limit = parse_limit(depth, nodes, time)

    def __repr__(self) -> str:
        return f"<Heuristic {self.name}>"

    def as_player(self, limit: Limit) -> "HeuristicPlayer":
        plain = {key: _plain(value) for key, value in self.values.items() if _is_plain(value)}
        # Such a value may be a large model, so it travels with the function.
        others = {key: value for key, value in self.values.items() if key not in plain}
        function = partial(self.evaluate, **others) if others else self.evaluate
        player = heuristic_player(function, self.limit or limit).with_values(plain)
        return replace(player, name=self.name)


@dataclass(frozen=True)
class HeuristicPlayer(Player):
    code: Portable
    values: Mapping[str, Value] = field(default_factory=dict, hash=False)

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        scorer = _Scorer(self)

        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            evaluate = partial(scorer.score, position.turn)
            search = AlphaBeta(position, evaluate, "position" in scorer.named)
            hangs.watch(lambda: search.run(self._limit_within(seconds), stop), stop)
            return search.reply

        yield move

    def scores(self, positions: Sequence[Position]) -> list[float]:
        """For the side to move, without a search."""
        scorer = _Scorer(self)
        calls = ((one.turn, board_of(one, one.turn), one) for one in positions)
        return hangs.watch(lambda: [scorer.score(*call) for call in calls], threading.Event()) or []

    def with_values(self, values: Mapping[str, Value]) -> "HeuristicPlayer":
        parameters = _parameters(self.code.function)
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            known = list(keywords_of(self.code.function))
            for name in values.keys() - known:
                raise unknown("parameter", name, known) if known else _takes_no(name)
        return replace(self, values={**self.values, **values})

    def _definition(self) -> object:
        """A value counts the same whether it is a default or was given."""
        keywords = keywords_of(self.code.function).items()
        values = {name: _plain(one.default) for name, one in keywords if _is_plain(one.default)}
        values |= self.values
        texts = {
            name: value if isinstance(value, str) else float(value)
            for name, value in values.items()
        }
        return identity_of(self.code.function, without_defaults=values), sorted(texts.items())


def heuristic_player(function: Callable[..., Any] | str, limit: Limit) -> HeuristicPlayer:
    """`function` may be text like `mine.py:evaluate`."""
    loaded = load_function(function) if isinstance(function, str) else function
    return HeuristicPlayer(name_of(loaded), limit or USUAL_LIMIT, Portable(loaded))


def parse_heuristic(text: str, limit: Limit, folder: Path | None = None) -> HeuristicPlayer:
    """Read a string that fits HEURISTIC_FORM. Its file counts from `folder`."""
    found = HEURISTIC_FORM.fullmatch(text)
    assert found
    source = os.path.join(folder or "", os.path.expanduser(found[1].strip()))
    player = heuristic_player(source, limit)
    name = f"{Path(source.rpartition(':')[0]).stem}:{source.rpartition(':')[2].strip()}"
    with located(f"player {quoted(text)}"):
        return with_options(replace(player, name=name), found[2] or "")


def with_options(player: HeuristicPlayer, options: str) -> HeuristicPlayer:
    """Options like `depth=3,center=2.5`. The function's own keywords keep their letter case."""
    given: dict[str, str] = {}
    for key, value in split_options(options):
        key = key.lower() if key.lower() in _OWN_KEYS else key
        if key in given or not value:
            raise InputError(f"{quoted(key)} {'is given twice' if value else 'needs a value'}")
        given[key] = value
    depth, nodes, seconds, name = (given.pop(key, None) for key in _OWN_KEYS)
    keywords = keywords_of(player.code.function)
    values = {
        key: _parse_value(key, text, keywords[key].default if key in keywords else None)
        for key, text in given.items()
    }
    limit = parse_limit(depth, nodes, seconds) or player.limit
    return replace(player.with_values(values), name=name or player.name, limit=limit)


def keywords_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The parameters that can be given values: all but the board, the position and the seat."""
    return {
        parameter.name: parameter
        for parameter in _parameters(function)[1:]
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        and parameter.name not in _SUPPLIED
    }


class _Scorer:
    """Calls the function. Any fault is an InputError with the file and line, and ends the work."""

    def __init__(self, player: HeuristicPlayer) -> None:
        self._function, self._values = player.code.function, player.values
        self._file, self._line = definition_of(self._function)
        names = [parameter.name for parameter in _parameters(self._function)] or ["board"]
        self._board_first = names[0] not in ("position", "seat")
        self.named = [name for name in names[self._board_first :] if name in _SUPPLIED]

    def score(self, seat: int, board: Board, position: Position | None) -> float:
        arguments: Mapping[str, Any] = self._values
        if self.named:
            supplied = {"board": board, "position": position, "seat": seat}
            arguments = {**arguments, **{name: supplied[name] for name in self.named}}
        thread = hangs.current()
        thread.call = time.monotonic(), self._hung
        try:
            answer = self._function(*(board,) * self._board_first, **arguments)
        except (Exception, SystemExit) as error:
            raise self._fault(failure(error, self._file, self._line)) from None
        finally:
            thread.call = None
        number = answer if isinstance(answer, float) else _as_number(answer)
        if number is None or number != number:
            shape = getattr(answer, "shape", None) if number is None else None
            shown = f"an array of shape {tuple(shape)}" if shape else repr(answer)[:60]
            shown = shown if number is None else "NaN"
            where = place(self._file, self._line)
            raise self._fault(f"{where}: {self._name} returned {shown}, not one number")
        return float(number)

    def _hung(self, frame: FrameType | None) -> InputError:
        where, seconds = running_at(frame, self._file, self._line), hangs.HANG_SECONDS
        return self._fault(f"{where}: {self._name} did not return within {seconds:g} s")

    @property
    def _name(self) -> str:
        return name_of(self._function)

    def _fault(self, cause: object) -> InputError:
        values = ", ".join(
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self._values.items()
        )
        return InputError(f"{cause} (with {values})" if values else str(cause))


def _as_number(answer: Any) -> float | None:
    """A model's `predict` gives an array or a tensor with one item."""
    with suppress(ValueError, RuntimeError, OverflowError, TypeError):
        answer = answer.item() if hasattr(answer, "item") else answer
        return float(answer) if isinstance(answer, int | Real) else None
    return None


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function, **_AS_TEXT).parameters.values())
    except ValueError:  # some built-in functions tell nothing
        return []


def _takes_no(name: str) -> InputError:
    return InputError(f"unknown parameter {quoted(name)}; the function has no keyword arguments")


def _is_plain(value: object) -> bool:
    return isinstance(_plain(value), Value)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _parse_value(key: str, text: str, default: object) -> Value:
    """The kind of the default, if there is one, says how to read the text."""
    default = _plain(default)
    if isinstance(default, str):
        return text
    if isinstance(default, bool):
        if text.lower() not in TRUTH:
            raise InputError(f"{key} must be true or false, not {quoted(text)}")
        return TRUTH[text.lower()]
    with suppress(ValueError, SyntaxError, TypeError):
        if isinstance(number := ast.literal_eval(text), int | float):
            return number
    if isinstance(default, int | float):
        raise InputError(f"{key} must be a number, not {quoted(text)}")
    return TRUTH.get(text.lower(), text)
