"""Turning what users name as a player into one."""

import hashlib
import json
import marshal
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import located, quoted
from ck_engine.players import (
    Player,
    SearchPlayer,
    built_in_name,
    built_in_player,
    carried_over,
    marked,
    own_game,
    parse_limit,
    parse_spec,
)
from ck_engine.text import read_text
from tuning.players.drivers import DRIVERS
from tuning.players.function import FunctionPlayer, MoveFunction, function_player
from tuning.players.outside import FORM, OutsidePlayer, outside_player

DEFAULT_GAME = "connect4"
PARAMETERS_NAME = "parameters.json"


@runtime_checkable
class Playable(Protocol):
    """A run, which this layer cannot import."""

    @property
    def game(self) -> Game: ...

    def player(self, game: Game, limit: Limit) -> Player: ...


PlayerLike: TypeAlias = str | Path | Weights | Playable | Player | MoveFunction


def default_limit(game: Game) -> Limit:
    """The depth at which a game takes about a millisecond or a few."""
    if not game.gravity:
        return Limit(depth=4 if game.area <= 16 else 2)
    return Limit(depth=4 if game.width * (1 + game.neutral) <= 12 else 3)


def one_limit(
    game: Game, depth: int | str | None, nodes: int | str | None, time: float | str | None
) -> Limit:
    if sum(value is not None for value in (depth, nodes, time)) > 1:
        raise InputError("give only one of depth, nodes and time")
    return parse_limit(depth, nodes, time) or default_limit(game)


def game_for(game: Game | str | None, *players: PlayerLike) -> Game:
    """The game given; or else that of the first player that has one; or else Connect Four."""
    if game is None:
        game = next(filter(None, map(_own_game, players)), DEFAULT_GAME)
    return Game.parse(game)


def make_player(player: PlayerLike, game: Game, limit: Limit, folder: Path | None = None) -> Player:
    """`limit` is for a player that names none. An outside engine runs in `folder`."""
    if isinstance(player, Player):
        return player
    if isinstance(player, str | os.PathLike):
        text = str(player)
        if FORM.fullmatch(text):
            return outside_player(text, game, limit, folder)
        if path := _parameters_file(text):
            return _tuned_engine(path, text, game, limit)
        return built_in_player(parse_spec(text), game, limit)
    if isinstance(player, Weights):
        name = marked("weights", player.source)
        return SearchPlayer(name, limit, carried_over("weights", player, game))
    if callable(player):
        return function_player(player, limit)
    if isinstance(player, Playable):
        return player.player(game, limit)
    raise InputError(f"{quoted(player)} is not a player string, weights, a run or a function")


def fingerprint(player: Player) -> str:
    """Text that differs if the player does, for refusing to resume with another one."""
    if isinstance(player, SearchPlayer):
        content = repr((player.weights.nonzero(), player.weights.custom.digest)).encode()
        return f"{player} {_digest(content)}"
    if isinstance(player, OutsidePlayer):
        return f"{player.description} {_digest(player.files[0].read_bytes())}"
    if isinstance(player, FunctionPlayer) and (code := getattr(player.function, "__code__", None)):
        # Not its file or its line numbers, which change whenever a notebook's cell is run.
        constants = [value for value in code.co_consts if isinstance(value, int | float | str)]
        return f"{player} {_digest(marshal.dumps((code.co_code, code.co_names, constants), 0))}"
    return str(player)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _own_game(player: PlayerLike) -> Game | str | None:
    if isinstance(player, str | os.PathLike):
        if outside := FORM.fullmatch(str(player)):
            return DRIVERS[outside[1].lower()].usual_game
        if path := _parameters_file(str(player)):
            return _read_parameters(path)["game"]
        return own_game(parse_spec(str(player)))
    return player.game if isinstance(player, Weights | Playable) else None


def _parameters_file(text: str) -> Path | None:
    """The result of tuning an outside engine, if `text` names it or its run's folder."""
    for name in (text, text.rpartition("@")[0]):
        if name and not built_in_name(name):
            path = os.path.expanduser(name)
            if os.path.basename(path) != PARAMETERS_NAME:
                path = os.path.join(path, PARAMETERS_NAME)
            if os.path.isfile(path):
                return Path(path)
    return None


def _read_parameters(path: Path) -> dict[str, Any]:
    kinds = {"game": str, "dir": str | None, "time": int | float | None}
    kinds |= {"parameters": dict, "source": dict | None}
    try:
        stored = json.loads(read_text(path, megabytes=1))
        whole = stored["format"] == 1 and all(
            isinstance(stored.get(key), kind) for key, kind in kinds.items()
        )
    except (json.JSONDecodeError, KeyError, TypeError, RecursionError):
        whole = False
    if not whole:
        raise InputError(f"{path}: damaged, or not in format 1")
    return stored


def _tuned_engine(path: Path, text: str, game: Game, limit: Limit) -> OutsidePlayer:
    stored = _read_parameters(path)
    with located(path):
        if not FORM.fullmatch(str(stored.get("engine"))):
            raise InputError("its engine was a Python function, so only Python can play it")
        if not os.path.exists(os.path.expanduser(text)):
            raise InputError("a tuned engine takes no options; give --time, or edit its engine")
        folder = Path(stored["dir"]) if stored.get("dir") else None
        limit = Limit(time=limit.time or stored.get("time"))
        player = outside_player(stored["engine"], game, limit, folder)
    name = marked(path.resolve().parent.name, stored.get("source") or {})
    return replace(player.with_values(stored["parameters"]), name=name)
