"""Turning what users name as a player into one."""

import logging
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from ck_engine import Game, InputError, Limit, Weights
from ck_engine.errors import located, quoted, unknown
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
    stored_weights,
)
from tuning.journal.run import RECORD_NAME, RunJournal
from tuning.journal.values import PARAMETERS_NAME, read_parameters
from tuning.players.drivers import DRIVERS
from tuning.players.function import MoveFunction, function_player
from tuning.players.heuristic import (
    HEURISTIC_FORM,
    Heuristic,
    HeuristicPlayer,
    heuristic_player,
    parse_heuristic,
    with_options,
)
from tuning.players.outside import FORM, outside_player
from tuning.players.sameness import change_in

DEFAULT_GAME = "connect4"

log = logging.getLogger(__name__)


@runtime_checkable
class Playable(Protocol):
    """A run, which this layer cannot import."""

    @property
    def game(self) -> Game: ...

    @property
    def journal(self) -> RunJournal: ...

    def player(self, game: Game, limit: Limit) -> Player: ...


PlayerLike: TypeAlias = str | Path | Weights | Playable | Player | Heuristic | MoveFunction


def default_limit(game: Game) -> Limit:
    """The depth at which a game takes about a millisecond or a few."""
    if not game.gravity:
        return Limit(depth=4 if game.area <= 16 else 2)
    return Limit(depth=4 if game.width * (1 + game.neutral) <= 12 else 3)


def one_limit(
    game: Game,
    depth: int | str | None,
    nodes: int | str | None,
    time: float | str | None,
    *players: PlayerLike,
) -> Limit:
    """The limit given; or else the one that the runs among `players` share; or else the default."""
    if sum(value is not None for value in (depth, nodes, time)) > 1:
        raise InputError("give only one of depth, nodes and time")
    if given := parse_limit(depth, nodes, time):
        return given
    tuned_at = {limit for player in players if (limit := _tuned_at(player, game))}
    return tuned_at.pop() if len(tuned_at) == 1 else default_limit(game)


def _tuned_at(player: PlayerLike, game: Game) -> Limit | None:
    """The limit of a run that was tuned on this board, unless its name gives it another."""
    journal = player.journal if isinstance(player, Playable) else None
    if isinstance(player, str | os.PathLike):
        name, _, options = str(player).rpartition("@")
        has_own = re.search(r"(?i)\b(depth|nodes|time)\s*=", options)
        journal = journal_of(str(player)) or (journal_of(name) if name and not has_own else None)
    if not journal or game not in (games := list(map(Game.parse, journal.header.study["game"]))):
        return None
    limit = parse_limit(*map(journal.header.study.get, ("depth", "nodes", "time")))
    return limit or default_limit(games[0])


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
        if HEURISTIC_FORM.fullmatch(text):
            return parse_heuristic(text, limit, folder)
        if path := _parameters_file(text):
            return _tuned_engine(path, text, game, limit)
        return built_in_player(parse_spec(text), game, limit, weights_of)
    if isinstance(player, Weights):
        name = marked("weights", player.source)
        return SearchPlayer(name, limit, carried_over("weights", player, game))
    if isinstance(player, Heuristic):
        return player.as_player(limit)
    if callable(player):
        return function_player(player, limit)
    if isinstance(player, Playable):
        return player.player(game, limit)
    raise InputError(f"{quoted(player)} is not a player string, weights, a run or a function")


def weights_of(name: str, game: Game) -> Weights:
    """The weights of a built-in, a file or a run. A run's are those that its journal gives."""
    if journal := journal_of(name):
        weights = journal.weights({"unconfirmed": journal.confirmation is None}, game)
        return carried_over(name, weights, game)
    return stored_weights(name, game)


def journal_of(name: str) -> RunJournal | None:
    """The journal of the run that a player's name stands for, if it stands for one."""
    folder = os.path.expanduser(name)
    if built_in_name(name) or not os.path.isfile(os.path.join(folder, RECORD_NAME)):
        return None
    journal = RunJournal(Path(folder))
    return None if journal.is_empty else journal


def _own_game(player: PlayerLike) -> Game | str | None:
    if isinstance(player, str | os.PathLike):
        if outside := FORM.fullmatch(str(player)):
            return DRIVERS[outside[1].lower()].usual_game
        if HEURISTIC_FORM.fullmatch(str(player)):
            return None
        if (kind := re.match(r"\s*(\w{2,})\s*:", str(player))) and not os.path.exists(player):
            raise unknown("kind of player", kind[1], [*DRIVERS, "heuristic"])
        if path := _parameters_file(str(player)):
            return read_parameters(path)["game"]
        spec = parse_spec(str(player))
        journal = journal_of(spec.name)
        return journal.header.study["game"][0] if journal else own_game(spec)
    return player.game if isinstance(player, Weights | Playable) else None


def _parameters_file(text: str) -> Path | None:
    """The result of tuning an engine or a heuristic, if `text` names it or its run's folder."""
    for name in (text, text.rpartition("@")[0]):
        if name and not built_in_name(name):
            path = os.path.expanduser(name)
            if os.path.basename(path) != PARAMETERS_NAME:
                path = os.path.join(path, PARAMETERS_NAME)
            if os.path.isfile(path):
                return Path(path)
    return None


def _tuned_engine(path: Path, text: str, game: Game, limit: Limit) -> Player:
    stored = read_parameters(path)
    named, _, options = (
        (text, "", "") if os.path.exists(os.path.expanduser(text)) else text.rpartition("@")
    )
    if journal := journal_of(named):
        journal.check_result_file()
        stored["parameters"] = journal.result()
        stored["source"] = {"unconfirmed": journal.confirmation is None}
    name = marked(path.resolve().parent.name, stored.get("source") or {})
    with located(path):
        if stored.get("heuristic"):
            heuristic = replace(heuristic_player(str(stored["heuristic"]), limit), name=name)
            if journal:
                _check_unchanged(heuristic, journal)
            return with_options(heuristic.with_values(stored["parameters"]), options)
        if not FORM.fullmatch(str(stored.get("engine"))):
            raise InputError("its engine was a Python function, so only Python can play it")
        if options:
            raise InputError(
                "a tuned engine takes no options; give --time, or edit the engine command in a "
                "copy of its file"
            )
        folder = Path(stored["dir"]) if stored.get("dir") else None
        limit = Limit(time=limit.time or stored.get("time"))
        player = outside_player(stored["engine"], game, limit, folder)
    return replace(player.with_values(stored["parameters"]), name=name)


def _check_unchanged(player: HeuristicPlayer, journal: RunJournal) -> None:
    """A run of version 0.2.0 has only the files' dates to go by, which are too little to refuse."""
    study, record = journal.header.study, journal.record_of("engine")
    player = replace(player, limit=parse_limit(*map(study.get, ("depth", "nodes", "time"))))
    start, game = player.with_values(journal.start()), Game.parse(study["game"][0])
    if change := change_in(start, game, record | {"games": []}, player.with_values):
        message = f"{study['heuristic']} has changed since {player.name} tuned it: {change}"
        if "dated" not in record:
            raise InputError(f"{message}; undo that, or tune it again")
        log.warning("Warning: %s.", message)
