"""Player strings: `NAME[@key=value,...]`."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from ck_engine.errors import InputError, located, quoted, unknown
from ck_engine.evaluation.presets import PRESETS, preset
from ck_engine.evaluation.search_settings import SETTINGS, checked_settings
from ck_engine.evaluation.weights import Weights
from ck_engine.game.rules import Game
from ck_engine.players.perfect import USUAL_SECONDS, SolverPlayer
from ck_engine.players.player import GradSpPlayer, Player, RandomPlayer, SearchPlayer
from ck_engine.search.limits import Limit, Switches
from ck_engine.text import TRUTH, lowercase_keys, parse_count, parse_seconds, split_options

BUILT_INS = ("random", *PRESETS, "grad-sp", "solver")
GRAD_SP_DEPTHS = (3, 5, 7)
_SWITCHES = tuple(field.name for field in fields(Switches))
_KEYS = tuple(dict.fromkeys(("depth", "nodes", "time", *_SWITCHES, *SETTINGS)))

log = logging.getLogger(__name__)


class Spec(NamedTuple):
    """A player string taken apart."""

    name: str
    limit: Limit
    switches: dict[str, Any]  # and search settings


def parse_spec(text: str) -> Spec:
    name, at, options = text.rpartition("@")
    # An @ may also be part of a path or a command.
    if not at or os.path.exists(text) or re.search(r"[/\\'\"]|\.json\s*$", options):
        name, options = text, ""
    with located(f"player {quoted(text)}"):
        if not name.strip():
            raise InputError("has no name")
        given = lowercase_keys(split_options(options.lower()))
        for key in given:
            if key not in _KEYS:
                raise unknown("key", key, _KEYS)
        switches = {key: _value(key, given[key]) for key in _KEYS[3:] if key in given}
        limit = parse_limit(given.get("depth"), given.get("nodes"), given.get("time"))
    return Spec(name.strip(), limit, switches)


def _value(key: str, text: str) -> float:
    """Of a switch or a search setting."""
    if key in _SWITCHES or isinstance(SETTINGS[key].plain, bool):
        if text not in TRUTH:
            raise InputError(f"{key} must be on or off, not {quoted(text)}")
        return TRUTH[text]
    try:
        value: Any = float(text)
    except ValueError:
        value = text
    return checked_settings({key: value})[key]


def parse_limit(
    depth: str | int | None, nodes: str | int | None, time: str | float | None
) -> Limit:
    return Limit(
        None if depth is None else parse_count(depth, "depth"),
        None if nodes is None else parse_count(nodes, "nodes"),
        None if time is None else parse_seconds(time),
    )


def built_in_name(name: str) -> str | None:
    """The built-in that `name` means. To mean a file or folder of that name, write ./name."""
    plain = re.sub(r"[\s_-]", "", name.lower())
    return next((known for known in BUILT_INS if known.replace("-", "") == plain), None)


def own_game(spec: Spec) -> Game | None:
    """The game that a player is made for, if its name tells."""
    if built_in := built_in_name(spec.name):
        return Game.parse("2c2") if built_in == "grad-sp" else None
    return _read(spec.name).game


def weights_for(name: str, game: Game | str | None = None) -> Weights:
    """The weights of a built-in, a weights file or a run folder, as they play `game`.

    The game defaults to a file's own, and for a built-in to Connect Four.

    >>> weights_for("winpaths", "9x7k5").families
    ['paths']
    """
    if game is None and not built_in_name(str(name)):
        return _read(str(name))
    game = Game.parse(game or "connect4")
    return stored_weights(name, game).for_game(game)


def stored_weights(name: str, game: Game) -> Weights:
    """The weights that `name` plays `game` with. They still name the game they were made for."""
    built_in = built_in_name(str(name))
    if built_in and built_in not in PRESETS:
        raise InputError(f"{built_in} has no weights")
    weights = preset(built_in, game) if built_in else _read(str(name))
    return carried_over(name, weights, game)


def carried_over(name: str, weights: Weights, game: Game) -> Weights:
    """Refuses weights for other rules, and gives notice of those for another size or K."""
    with located(name):
        weights.check_rules(game)
    if game not in weights.games:
        lost = dict.fromkeys(table.name for table in weights.custom)
        without = f", without the custom families ({', '.join(lost)})" if lost else ""
        if weights.tuples and not weights.tuples_fit(game):
            without += ", without the tuples"
        log.warning(
            "%s: weights for %s carry over to %s by feature name%s",
            name,
            weights.game,
            game,
            without,
        )
    return weights


def built_in_player(
    spec: Spec, game: Game, limit: Limit, read: Callable[[str, Game], Weights] = stored_weights
) -> Player:
    """The player that `spec` names. Its own limit, if it has one, replaces `limit`."""
    built_in = built_in_name(spec.name)
    if built_in in ("random", "grad-sp") and spec.switches:
        raise InputError(f"{built_in} has no {' or '.join(spec.switches)} switch")
    if built_in == "random":
        return RandomPlayer(built_in, Limit())
    if built_in == "grad-sp":
        return GradSpPlayer(built_in, _grad_sp_limit(spec, game, limit))
    if built_in == "solver":
        if spec.limit.depth or spec.limit.nodes or spec.switches.keys() - {"vary"}:
            raise InputError("solver takes only the options time and vary")
        seconds = spec.limit.time or limit.time or USUAL_SECONDS
        return SolverPlayer(built_in, Limit(time=seconds), spec.switches.get("vary", False))
    weights = read(spec.name, game)
    name = marked(built_in or spec.name, weights.source)
    switches = {key: on for key, on in spec.switches.items() if key in _SWITCHES}
    # `quiescence` is a switch, which must also override what the weights have stored.
    settings = {
        key: value
        for key, value in spec.switches.items()
        if key not in switches or key in weights.searcher
    }
    if settings:
        weights = weights.with_searcher(settings)
    return SearchPlayer(name, spec.limit or limit, weights, Switches(**switches))


def marked(name: str, source: Mapping[str, object]) -> str:
    """A player's name, which says so if it comes from a study that has not finished."""
    return f"{name}, unconfirmed" if source.get("unconfirmed") else name


def _grad_sp_limit(spec: Spec, game: Game, limit: Limit) -> Limit:
    if not game.neutral:
        raise InputError(f"grad-sp plays only 2-Connect-2, not {game}; add --game 2c2")
    if spec.limit and spec.limit not in [Limit(depth=depth) for depth in GRAD_SP_DEPTHS]:
        raise InputError(f"grad-sp searches to depth 3, 5 or 7, not to {spec.limit}")
    asked = spec.limit.depth or limit.depth or GRAD_SP_DEPTHS[-1]
    return Limit(depth=max((depth for depth in GRAD_SP_DEPTHS if depth <= asked), default=3))


def _read(name: str) -> Weights:
    path = os.path.expanduser(name)
    if not os.path.exists(path) and (kind := re.match(r"\s*(\w{2,})\s*:", name)):
        raise InputError(
            f"{quoted(name)} has no weights: this needs a built-in, a weights file or a run, not "
            f"a {kind[1]}: player"
        )
    if not os.path.exists(path) and not re.search(r"[/\\.]", name):
        raise unknown("player", name, BUILT_INS)
    return Weights.load(Path(path))
