"""A Python function that scores boards, as a player: `heuristic:FILE.py:FUNCTION[@key=value]`."""

import ast
import inspect
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ck_engine import Game, InputError, Limit, Position
from ck_engine.errors import located, quoted, unknown
from ck_engine.players import Mover, Reply, parse_limit
from ck_engine.text import TRUTH, split_options
from tuning.heuristics.literals import Literal
from tuning.players.alpha_beta import MOST, OWN, AlphaBeta, Board, board_of
from tuning.players.code import Code
from tuning.players.drivers.kaggle_host import Struct
from tuning.players.probes import Probe, keeping_generators, probes, seed_generators
from tuning.players.rival import PythonPlayer
from tuning.players.timeout import Overdue, Timeout
from tuning.players.user_code import definition_of, failure, name_of, place_of

HEURISTIC_FORM = re.compile(r"\s*heuristic\s*:(.*?)(?:@([^@/\\]*))?", re.IGNORECASE | re.DOTALL)
USUAL_LIMIT = Limit(depth=2)
_SUPPLIED = ("board", "position", "seat", "to_move")
_KAGGLE = ("mark", "config")  # these are supplied if they have no default
_OWN_KEYS = ("depth", "nodes", "time", "name")
_BURST_SECONDS = 0.002

Value = bool | int | float | str


class Heuristic:
    """A player that searches with `evaluate(board, **values)`.

    docs/tuning-your-code.md describes `board`. If the player has no search limit of its own, it
    uses the limit of the match.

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
class HeuristicPlayer(PythonPlayer):
    values: Mapping[str, Value] = field(default_factory=dict, hash=False)
    # The values that a study may try, with which its tables are verified.
    trials: Sequence[Mapping[str, Value]] = field(default=(), hash=False)
    has_old_ties: bool = False  # it breaks them as version 0.2.0 did, to go on with its games

    @property
    def is_like_engine(self) -> bool:
        """Nodes and seconds buy the engine another search than they buy Python."""
        return not (self.limit.nodes or self.limit.time or self.has_old_ties)

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        scorer = _Scorer(self, game)

        def move(position: Position, seconds: float | None, stop: threading.Event) -> Reply:
            seat = position.turn
            search = AlphaBeta(position, lambda end: scorer.score(seat, board_of(end, seat), end))
            with scorer.calling():
                search.run(self._limit_within(seconds), stop, self.is_like_engine and not seconds)
            return search.reply

        yield move

    def scores(self, game: Game, boards: Iterable[Probe]) -> Iterator[float]:
        """The function's own scores, without a search."""
        scorer, left = _Scorer(self, game), enumerate(boards)
        for first in left:  # a few at a time, since entering a project costs more than most scores
            scores, end = [], time.monotonic() + _BURST_SECONDS
            with keeping_generators(), scorer.calling():
                for number, (seat, board, position) in chain([first], left):
                    seed_generators(number)
                    scores.append(scorer.score(seat, board.copy(), position))
                    if time.monotonic() > end:
                        break
            yield from (min(max(score, -MOST), MOST) for score in scores)

    def scores_in(self, game: Game) -> Iterator[float]:
        return self.scores(game, probes(game))

    @cached_property
    def supplied(self) -> list[str]:
        """The arguments that the toolkit gives by name. A board that comes first has any name."""
        return [
            one.name
            for place, one in enumerate(self.code.parameters)
            if (one.name in _SUPPLIED or (one.name in _KAGGLE and one.default is one.empty))
            and one.name not in self.values
            and (place or one.name in ("position", "seat"))
        ]

    @property
    def keywords(self) -> dict[str, inspect.Parameter]:
        """The arguments that can be given values."""
        return {
            one.name: one
            for one in self.code.parameters[1:]
            if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
            and one.name not in self.supplied
        }

    @property
    def side(self) -> str | None:
        """The first argument that has no value. It is given the searching player's piece."""
        required = (name for name, one in self.keywords.items() if one.default is one.empty)
        return next((name for name in required if name not in self.values), None)

    def with_values(self, values: Mapping[str, Value]) -> "HeuristicPlayer":
        """A value is for a keyword argument, or else for one of the `literals`."""
        new = values.keys() - self.values.keys()
        if new and not any(one.kind is one.VAR_KEYWORD for one in self.code.parameters):
            for name in new - self.keywords.keys():
                if name not in self.literals:
                    known = [*self.keywords, *self.literals]
                    raise unknown("parameter", name, known) if known else _takes_no(name)
        return replace(self, values={**self.values, **values})

    @property
    def literals(self) -> dict[str, Literal]:
        """The numbers that the function reaches in the user's files, apart from its defaults."""
        taken = {one.name for one in self.code.parameters}
        return {name: one for name, one in self.code.sources.literals.items() if name not in taken}

    def _definition(self) -> object:
        return sorted(
            (name, value if isinstance(value, str) else float(value))
            for name, value in self.values.items()
        )


def heuristic_player(function: Callable[..., Any] | str, limit: Limit) -> HeuristicPlayer:
    """`function` may be text like `mine.py:evaluate`."""
    code = Code(function)
    return HeuristicPlayer(name_of(code.function), limit or USUAL_LIMIT, code)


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
    defaults = {key: one.value for key, one in player.literals.items()} if given else {}
    defaults |= {key: one.default for key, one in player.keywords.items()}
    values = {key: _parse_value(key, text, defaults.get(key)) for key, text in given.items()}
    limit = parse_limit(depth, nodes, seconds) or player.limit
    return replace(player.with_values(values), name=name or player.name, limit=limit)


class _Scorer:
    """Calls the function. Any fault is an InputError with the file and line, and ends the work."""

    def __init__(self, player: HeuristicPlayer, game: Game) -> None:
        self._values = player.values
        literals = player.literals if self._values.keys() - player.keywords.keys() else {}
        numbers = {name: value for name, value in self._values.items() if name in literals}
        self._keywords = {name: self._values[name] for name in self._values if name not in numbers}
        try:
            self._code = player.code.with_numbers(numbers)
        except InputError as error:
            raise self._fault(error) from None
        self._function = self._code.function
        self._file, self._line = definition_of(self._function)
        self._named, self._side, self._timeout = player.supplied, player.side, Timeout()
        self._takes_board = not any(one.name in self._named for one in player.code.parameters[:1])
        self._config = Struct(rows=game.height, columns=game.width, inarow=game.k)

    @contextmanager
    def calling(self) -> Iterator[None]:
        self._timeout.since = time.monotonic()
        try:
            with self._code.entered(), self._timeout:
                yield
        except Overdue as error:
            where, name = place_of(error, self._file, self._line), name_of(self._function)
            cause = f"{where}: {name} did not return within {self._timeout.seconds:g} s"
            raise self._fault(cause) from None
        except (Exception, SystemExit) as error:
            raise self._fault(failure(error, self._file, self._line)) from None

    def score(self, seat: int, board: Board, position: Position | None) -> float:
        arguments: Mapping[str, Any] = self._keywords
        if self._named or self._side:
            piece = OWN
            if "mark" in self._named:  # the first player's pieces are 1, and the other's are 2
                piece, board = seat + 1, np.array([0, seat + 1, 3, 2 - seat])[board]
            facts: dict[str, Any] = {"board": board, "position": position, "seat": seat}
            facts |= {"mark": piece, "config": self._config}
            facts["to_move"] = int(np.count_nonzero(board)) % 2 == seat
            arguments = {**arguments, **{name: facts[name] for name in self._named}}
            arguments |= {self._side: piece} if self._side else {}
        self._timeout.since = time.monotonic()
        answer = self._function(*(board,) * self._takes_board, **arguments)
        number = answer if isinstance(answer, float) else _as_number(answer)
        if number is None or number != number:
            shape = getattr(answer, "shape", None) if number is None else None
            shown = f"an array of shape {tuple(shape)}" if shape else repr(answer)[:60]
            shown = shown if number is None else "NaN"
            raise InputError(f"{name_of(self._function)} returned {shown}, not one number")
        return float(number)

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
